//! Confidential token transfers between pairs of accounts, with encrypted balances and amounts. A
//! transfer that exceeds its sender's balance moves nothing, and the server cannot tell whether
//! that happened.

mod parties;

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use limbwise_fhe_pbs::{Encrypted, Fewest};
use rand::Rng;

use crate::parties::Parties;

#[derive(Parser)]
struct Options {
    /// The number of transfers, each between its own pair of accounts
    #[arg(default_value_t = 500)]
    transfers: usize,
}

/// Returns the new balances of the senders and of the receivers.
fn transfer(from: &Encrypted, to: &Encrypted, amount: &Encrypted) -> [Encrypted; 2] {
    let moved = from.ge(amount).select(amount, 0);
    [from - &moved, to + &moved]
}

/// Settles transfers, each of which is the sender's balance, the receiver's balance and the amount.
fn settle(parties: &Parties, transfers: &[[u64; 3]]) -> Result<[Vec<u64>; 2]> {
    let [from, to, amount] =
        [0, 1, 2].map(|column| parties.send(transfers.iter().map(|row| row[column])));

    let start = Instant::now();
    // Hundreds of transfers fill the GPU even in the narrow waves of a ripple-carry adder.
    let key = parties.server.with_fewest(Fewest::Bootstraps);
    let [from, to] = key.run(transfer(&from, &to, &amount))?;
    let balances = [parties.receive(&from)?, parties.receive(&to)?];
    println!("{} transfers settled and decrypted in {:.1?}", transfers.len(), start.elapsed());
    Ok(balances)
}

fn settle_and_check(count: usize, mut rng: impl Rng) -> Result<()> {
    let transfers = Vec::from_iter((0..count).map(|_| [(); 3].map(|()| rng.gen_range(0..1000))));
    let [senders, receivers] = settle(&Parties::new()?, &transfers)?;
    for (&[from, to, amount], after) in transfers.iter().zip(senders.into_iter().zip(receivers)) {
        println!("{from:3} and {to:3}, asked for {amount:3}: {:3} and {:4}", after.0, after.1);
        let moved = if amount <= from { amount } else { 0 };
        ensure!(after == (from - moved, to + moved), "the new balances are wrong");
    }
    Ok(())
}

fn main() -> Result<()> {
    settle_and_check(Options::parse().transfers, rand::thread_rng())
}

#[test]
fn a_transfer_above_the_balance_moves_nothing() -> Result<()> {
    let balances = settle(&Parties::toy()?, &[[1 << 40, 7, 1], [500, 0, 500], [500, 9, 501]])?;
    assert_eq!(balances, [[(1 << 40) - 1, 0, 500], [8, 500, 9]]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_large_batch_settles_with_full_size_keys() -> Result<()> {
    settle_and_check(500, limbwise_fixtures::rng(1))
}
