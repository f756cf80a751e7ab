//! A batch of confidential swaps against a liquidity pool. Traders' amounts and limits are
//! encrypted, and the pool's reserves are public. All orders of a batch get the price that the pool
//! has at its start, so their order gives no one an edge, and only the totals reach the pool.

mod parties;

use anyhow::Result;
use clap::Parser;
use limbwise_fhe_pbs::Encrypted;

use crate::parties::Parties;

/// The pool keeps 3 in 1,000 of what is sold to it.
const FEE_PER_MILLE: u64 = 3;

#[derive(Parser)]
struct Options {
    /// The amounts that traders sell, each from a balance of 10,000 and at a limit of 2 for 1
    #[arg(required = true)]
    amounts: Vec<u32>,
}

struct Pool {
    sold_reserve: u64,
    bought_reserve: u64,
}

impl Pool {
    /// Returns the traders' balances of the sold token, what each receives, and the totals that enter
    /// and leave the pool. An order is dropped if it exceeds its balance or would miss its limit.
    fn swap(&self, [balance, amount, least]: &[Encrypted; 3]) -> [Encrypted; 4] {
        let (left, is_short) = balance.overflowing_sub(amount);
        let quote = amount.fused_scalar_mul_scalar_div(
            self.bought_reserve * (1000 - FEE_PER_MILLE),
            self.sold_reserve * 1000,
        );
        let fills = !is_short & quote.ge(least);
        let (sold, bought) = (fills.if_then_zero(amount), fills.if_then_zero(quote));
        [fills.select(left, balance), bought.clone(), sold.sum(), bought.sum()]
    }
}

/// Settles orders, each of which is a balance, an amount to sell, and the least to get for it.
fn settle(parties: &Parties, orders: &[[u64; 3]]) -> Result<Vec<Vec<u64>>> {
    let pool = Pool { sold_reserve: 4_000_000, bought_reserve: 9_000_000 };
    let orders = [0, 1, 2].map(|column| parties.send(orders.iter().map(|order| order[column])));
    let results = parties.server.run(pool.swap(&orders))?;
    results.iter().map(|result| parties.receive(result)).collect()
}

fn main() -> Result<()> {
    let amounts = Options::parse().amounts.into_iter().map(u64::from);
    let orders = Vec::from_iter(amounts.map(|amount| [10_000, amount, 2 * amount]));
    let results = settle(&Parties::new()?, &orders)?;
    for (name, values) in
        ["balances", "bought", "into the pool", "out of the pool"].iter().zip(results)
    {
        println!("{name}: {values:?}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Settles three orders `times` over. The first fills, the second misses its limit by one, and the
    /// third exceeds its balance by one.
    fn check(parties: &Parties, times: usize) -> Result<()> {
        let orders = [[5000, 1000, 2243], [5000, 1000, 2244], [999, 1000, 0]].repeat(times);
        let (balances, bought) = ([4000, 5000, 999].repeat(times), [2243, 0, 0].repeat(times));
        let [into_pool, out_of_pool] = [1000, 2243].map(|each| vec![each * times as u64]);
        assert_eq!(settle(parties, &orders)?, [balances, bought, into_pool, out_of_pool]);
        Ok(())
    }

    #[test]
    fn an_order_fills_only_within_its_balance_and_its_limit() -> Result<()> {
        check(&Parties::toy()?, 1)
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_large_batch_settles_with_full_size_keys() -> Result<()> {
        check(&Parties::new()?, 33)
    }
}
