//! The NTT and the bit reversal of a vector that has one block on each of k devices.
//!
//! This is the decomposition of Bailey, "FFTs in External or Hierarchical Memory" (1990), with an
//! all-to-all exchange for each transposition. With n = k m, coefficient `a m + b` contributes to
//! the value at `g ω^(c + k d)` with the factor `(g^m ω^(m c))^a (g ω^c ω^(k d))^b`.
//!
//! So the first step is an NTT of size k over a, across the blocks. The second, on device c, is an
//! NTT of size m over b, on the coset of `g ω^c`. Device c then holds every k-th value, and a last
//! exchange restores the blocks.

use limbwise_field_cuda::Field;
use limbwise_ntt::{Batch, Ntt, Order, bit_reverse};
use limbwise_runtime::{Buffer, Result};

use super::kernels::transpose;
use super::layout::redistribute;
use super::{Shards, Shares, up_to};

const NATURAL: Order = Order::NaturalToNatural;

/// The plans of the NTT between coefficients and the values at `shift * root^i`, both in natural
/// order.
#[derive(Debug)]
pub(crate) struct Transform<F> {
    pub(crate) root: F,
    pub(crate) shift: F,
    /// Each shard's plan of size k, across the blocks. The list is empty on one device.
    across: Vec<Ntt<F>>,
    /// Each shard's plan of size m, within a block.
    within: Vec<Ntt<F>>,
}

impl<F: Field> Transform<F> {
    pub(crate) fn new(shards: &Shards<F>, log_size: u32, root: F) -> Result<Self> {
        let (count, log_count) = (shards.layout.shards, shards.layout.shards.ilog2());
        let plans = |log_size, power| {
            shards.each(|_, device| Ntt::with_root(device, log_size, root.pow([power])))
        };
        let within = plans(log_size - log_count, count as u64)?;
        let across =
            if count == 1 { Vec::new() } else { plans(log_count, within[0].size() as u64)? };
        Self { root, shift: F::ONE, across, within }.coset(F::ONE)
    }

    /// Returns the transform on another coset, which shares this one's twiddles.
    pub(crate) fn coset(&self, shift: F) -> Result<Self> {
        let block_shift = shift.pow([self.within[0].size() as u64]);
        let across = |ntt: &Ntt<F>| ntt.coset(block_shift);
        let within = |(ntt, shard): (&Ntt<F>, u64)| ntt.coset(shift * self.root.pow([shard]));
        Ok(Self {
            root: self.root,
            shift,
            across: self.across.iter().map(across).collect::<Result<_>>()?,
            within: self.within.iter().zip(0..).map(within).collect::<Result<_>>()?,
        })
    }

    pub(crate) fn forward(&self, shards: &Shards<F>, mut shares: Shares<F>) -> Result<Shares<F>> {
        let forward =
            |ntt: &Ntt<F>, share: &mut Buffer<F>| covering(ntt, share).forward(share, NATURAL);
        if self.across.is_empty() {
            return apply(&self.within, shares, forward);
        }
        for plans in [&self.across, &self.within] {
            shares = apply(plans, shards.all_to_all(shares)?, forward)?;
        }
        shards.interleave(shares)
    }

    pub(crate) fn inverse(&self, shards: &Shards<F>, mut shares: Shares<F>) -> Result<Shares<F>> {
        let inverse =
            |ntt: &Ntt<F>, share: &mut Buffer<F>| covering(ntt, share).inverse(share, NATURAL);
        if self.across.is_empty() {
            return apply(&self.within, shares, inverse);
        }
        shares = transposed(shares, shards.layout.finer().block())?;
        for plans in [&self.within, &self.across] {
            shares = apply(plans, shards.all_to_all(shares)?, inverse)?;
        }
        shards.all_to_all(shares)
    }

    /// Converts the values on this coset to the values on another.
    pub(crate) fn onto(
        &self,
        other: &Self,
        shards: &Shards<F>,
        mut shares: Shares<F>,
    ) -> Result<Shares<F>> {
        let [share] = &mut shares[..] else {
            return other.forward(shards, self.inverse(shards, shares)?);
        };
        covering(&self.within[0], share).inverse(&mut *share, Order::NaturalToReversed)?;
        covering(&other.within[0], share).forward(share, Order::ReversedToNatural)?;
        Ok(shares)
    }
}

impl<F: Field> Shards<F> {
    /// Permutes a vector into bit-reversed order. The vector must have the size of the domain.
    pub(crate) fn bit_reverse(&self, mut shares: Shares<F>) -> Result<Shares<F>> {
        let log_len = shares[0].len().ilog2();
        shares.iter_mut().try_for_each(|share| bit_reverse(share, log_len, Batch::Rows))?;
        if shares.len() == 1 {
            return Ok(shares);
        }
        // A shard's index is the top bits of the old position, so it becomes the low bits of the
        // new one.
        let mut numbered: Vec<_> = shares.into_iter().enumerate().collect();
        numbered.sort_by_key(|(shard, _)| shard.reverse_bits());
        self.interleave(numbered.into_iter().map(|(_, share)| share).collect())
    }

    /// Exchanges pieces so that piece j of share i becomes piece i of share j.
    fn all_to_all(&self, shares: Shares<F>) -> Result<Shares<F>> {
        let len = self.layout.shards * self.layout.block();
        let (source, mut received) =
            (Vec::from_iter(shares.iter().map(Buffer::view)), self.alloc(len)?);
        let target = (self.layout.finer(), received.iter_mut().map(Buffer::view_mut).collect());
        redistribute((self.layout, &source), &[up_to(len)], target)?;
        Ok(received)
    }

    /// Returns the vector whose element `c + k d` is element d of share c.
    fn interleave(&self, shares: Shares<F>) -> Result<Shares<F>> {
        transposed(self.all_to_all(shares)?, self.layout.shards)
    }
}

/// Returns the plan for all of `values`. Several polynomials in one buffer are always interleaved.
fn covering<F: Field>(ntt: &Ntt<F>, values: &Buffer<F>) -> Ntt<F> {
    ntt.with_batch(if values.len() > ntt.size() { Batch::Columns } else { Batch::Rows })
}

fn apply<F: Field>(
    plans: &[Ntt<F>],
    mut shares: Shares<F>,
    transform: impl Fn(&Ntt<F>, &mut Buffer<F>) -> Result<()>,
) -> Result<Shares<F>> {
    plans.iter().zip(&mut shares).try_for_each(|(ntt, share)| transform(ntt, share))?;
    Ok(shares)
}

fn transposed<F: Field>(shares: Shares<F>, rows: usize) -> Result<Shares<F>> {
    shares.into_iter().map(|share| transpose(share, rows)).collect()
}
