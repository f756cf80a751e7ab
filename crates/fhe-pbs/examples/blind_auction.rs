//! A sealed-bid second-price auction. The highest bidder wins, and pays the second-highest bid. Only
//! the winner's number and the price are ever decrypted.

mod parties;

use anyhow::Result;
use clap::Parser;
use limbwise_fhe_pbs::Encrypted;

use crate::parties::Parties;

#[derive(Parser)]
struct Options {
    /// One bid for each bidder
    #[arg(required = true)]
    bids: Vec<u64>,
}

/// Returns the number of the winner, who is the earliest of those with the highest bid, and the price.
fn auction(bids: &Encrypted) -> Result<[Encrypted; 2]> {
    let count = bids.len()? as u64;
    let numbers = Encrypted::concat((0..count).map(Encrypted::encrypt_trivial));

    let is_highest = bids.eq(bids.reduce_max());
    let winner = is_highest.select(&numbers, count).reduce_min();
    let price = winner.ne(&numbers).if_then_zero(bids).reduce_max();
    Ok([winner, price])
}

fn settle(parties: &Parties, bids: &[u64]) -> Result<[u64; 2]> {
    let [winner, price] = parties.server.run(auction(&parties.send(bids.iter().copied()))?)?;
    Ok([parties.receive(&winner)?[0], parties.receive(&price)?[0]])
}

fn main() -> Result<()> {
    let Options { bids } = Options::parse();
    let [winner, price] = settle(&Parties::new()?, &bids)?;
    println!("bidder {winner} wins, and pays {price}");
    Ok(())
}

#[test]
fn the_earliest_highest_bidder_pays_the_next_bid() -> Result<()> {
    let parties = Parties::toy()?;
    assert_eq!(settle(&parties, &[70, 1 << 40, 900])?, [1, 900]);
    assert_eq!(settle(&parties, &[5, 5])?, [0, 5]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_large_auction_settles_with_full_size_keys() -> Result<()> {
    let (parties, mut bids) = (Parties::new()?, limbwise_fixtures::torus_words(1, 200, 63));
    (bids[41], bids[170]) = (u64::MAX - 1, u64::MAX);
    assert_eq!(settle(&parties, &bids)?, [170, u64::MAX - 1]);
    bids[199] = u64::MAX;
    assert_eq!(settle(&parties, &bids)?, [170, u64::MAX]);
    Ok(())
}
