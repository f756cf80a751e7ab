//! A token transfer on integers that are on the GPU.

use std::thread;

use tfhe::core_crypto::gpu::CudaStreams;
use tfhe::integer::gpu::CudaServerKey;
use tfhe::integer::gpu::ciphertext::CudaUnsignedRadixCiphertext as OnGpu;

use crate::BLOCKS;

/// The ways to write a transfer, as in TFHE-rs' own ERC-20 benchmark.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Select,
    Multiply,
    Overflow,
}

impl Form {
    pub const ALL: [Self; 3] = [Self::Select, Self::Multiply, Self::Overflow];

    /// Updates and exports the two balances at once, each on its own stream.
    pub fn transfer<Balance: Send>(
        self,
        key: &CudaServerKey,
        [from, to, amount]: [&OnGpu; 3],
        streams: &[CudaStreams],
        export: impl Fn(OnGpu, &CudaStreams) -> Balance + Sync,
    ) -> [Balance; 2] {
        let [first, second] = [&streams[0], &streams[1]];
        let times = |truth, streams| {
            key.mul(amount, &key.cast_to_unsigned::<OnGpu>(truth, BLOCKS, streams), streams)
        };
        let both = |debit: &(dyn Fn() -> OnGpu + Sync), credit: &dyn Fn() -> OnGpu| {
            thread::scope(|scope| {
                let from = scope.spawn(|| export(debit(), second));
                let to = export(credit(), first);
                [from.join().expect("no panic"), to]
            })
        };
        let moved = match self {
            Self::Select => {
                let zero = key.create_trivial_zero_radix(BLOCKS, first);
                key.if_then_else(&key.ge(from, amount, first), amount, &zero, first)
            }
            Self::Multiply => times(key.ge(from, amount, first).0, first),
            Self::Overflow => {
                let (rest, lacks) = key.unsigned_overflowing_sub(from, amount, first);
                return both(&|| key.if_then_else(&lacks, from, &rest, second), &|| {
                    key.add(to, &times(key.boolean_bitnot(&lacks, first).0, first), first)
                });
            }
        };
        both(&|| key.sub(from, &moved, second), &|| key.add(to, &moved, first))
    }
}

/// Returns the two new balances for each three values: two balances and an amount.
pub fn expected_balances(values: &[u64]) -> Vec<u64> {
    Vec::from_iter(values.chunks(3).flat_map(|item| {
        let moved = if item[0] >= item[2] { item[2] } else { 0 };
        [item[0] - moved, item[1].wrapping_add(moved)]
    }))
}
