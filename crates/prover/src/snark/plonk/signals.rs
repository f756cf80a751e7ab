//! Computes the values of the wires a, b and c from a batch of witnesses.
#![expect(unsafe_code, reason = "kernel launches")]

use std::ops::Range;
use std::sync::Arc;

use limbwise_circom::plonk::{KeyParts, ProvingKey};
use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Launch, Program, Result, kernels, source};

use crate::snark::budget::Budget;
use crate::snark::shards::{Page, Pager, Run, Sharded, Shards};
use crate::snark::{Curve, THREADS, witnesses};

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn add_signals(
            signals: *mut F,
            indices: *const [u32; 3],
            factors: *const [F; 2],
            count: u32,
            len: u64,
        );
        fn gather_wire(wire: *mut F, signals: *const F, indices: *const u32, count: u32, len: u64);
    }
}

pub(crate) fn program<F: Field>() -> Program {
    crate::snark::program::<F>(source!("snark/signals.cu"))
}

/// A key's additions and wire maps on the devices. A gate may use any signal, so every device
/// computes all signals.
#[derive(Debug)]
pub(super) struct Wiring<F> {
    signals: usize,
    rows: usize,
    /// The range of additions at each depth of the dependency graph. Each range is one launch.
    levels: Vec<Range<usize>>,
    shares: Vec<Share<F>>,
}

#[derive(Debug)]
struct Share<F> {
    kernels: Kernels<F>,
    /// The result and the two operands of each addition, sorted by depth.
    indices: Page<[u32; 3]>,
    factors: Page<[F; 2]>,
    /// The signals on the wires a, b and c of this shard's rows.
    wires: Vec<Buffer<u32>>,
}

impl<F: Field> Wiring<F> {
    pub(super) fn budget<'a, E: Curve<ScalarField = F>>(
        budget: Budget<'a>,
        key: &KeyParts<E>,
    ) -> Budget<'a> {
        let wires = (size_of::<[u32; 3]>() << key.verification_key.log_size) / budget.shards();
        let signals = (key.witness_len + key.additions.len()) * size_of::<F>();
        budget
            .resident_bytes(wires + signals)
            .pageable_bytes(key.additions.len() * size_of::<([u32; 3], [F; 2])>())
    }

    pub(super) fn new<E: Curve<ScalarField = F>>(
        shards: &Shards<F>,
        key: &ProvingKey<E>,
    ) -> Result<Self> {
        let key = key.parts();
        let (first, rows) = (key.witness_len, 1 << key.verification_key.log_size);

        let mut depths = Vec::with_capacity(key.additions.len());
        for addition in &key.additions {
            let depth = |signal: u32| (signal as usize).checked_sub(first).map_or(0, |i| depths[i]);
            let [left, right]: [u32; 2] = addition.signals.map(depth);
            depths.push(left.max(right) + 1);
        }
        let mut order: Vec<usize> = (0..depths.len()).collect();
        order.sort_by_key(|&index| depths[index]);
        let in_order = |&index: &usize| {
            let addition = key.additions[index];
            ([(first + index) as u32, addition.signals[0], addition.signals[1]], addition.factors)
        };
        let (indices, factors): (Vec<_>, Vec<_>) = order.iter().map(in_order).unzip();

        let mut end = 0;
        let level = |level: &[usize]| {
            end += level.len();
            end - level.len()..end
        };
        let levels = order.chunk_by(|&a, &b| depths[a] == depths[b]).map(level).collect();

        let share = |(run, pager): (Run, &Arc<Pager>)| {
            let own = |wires: &Vec<u32>| {
                let signal = |row| wires.get(row).copied().unwrap_or(0);
                pager.device().upload(&run.global.clone().map(signal).collect::<Vec<_>>())
            };
            Ok(Share {
                kernels: Kernels::load(pager.device(), &program::<F>())?,
                wires: key.wires.iter().map(own).collect::<Result<_>>()?,
                indices: pager.table(&indices)?,
                factors: pager.table(&factors)?,
            })
        };
        let shares =
            shards.layout.runs(0..rows).zip(&shards.pagers).map(share).collect::<Result<_>>()?;
        Ok(Self { signals: first + key.additions.len(), rows, levels, shares })
    }

    /// Returns the values of the wires a, b and c. The witnesses must have the key's length.
    pub(super) fn wire_values(
        &self,
        shards: &Shards<F>,
        batch: &[&[F]],
    ) -> Result<Vec<Sharded<F>>> {
        let count = batch.len();
        let signals = shards.each(|shard, device| {
            let mut signals = device.alloc(self.signals * count)?;
            self.compute_signals(&mut signals, &self.shares[shard], batch).map(|()| signals)
        })?;
        let wire = |wire: usize| {
            let mut values = shards.alloc(self.rows * count)?;
            for ((values, signals), share) in values.iter_mut().zip(&signals).zip(&self.shares) {
                let (indices, len) = (&share.wires[wire], values.len());
                let launch = Launch::covering(signals.device(), len, THREADS);
                // SAFETY: there is an index for each of the shard's rows, and a checked key names only
                // its own signals.
                unsafe {
                    share.kernels.gather_wire(
                        launch,
                        values,
                        signals,
                        indices,
                        count as u32,
                        len as u64,
                    )?
                };
            }
            Ok(shards.keep(values))
        };
        (0..3).map(wire).collect()
    }

    fn compute_signals(
        &self,
        signals: &mut Buffer<F>,
        share: &Share<F>,
        batch: &[&[F]],
    ) -> Result<()> {
        let (count, additions) = (batch.len(), share.indices.read().len());
        witnesses::write(signals.slice_mut(..(self.signals - additions) * count)?, batch)?;
        // snarkjs keeps constants in the selectors, and uses signal 0 for an unused wire.
        signals.slice_mut(..count)?.zero()?;

        let (indices, factors) = (share.indices.read(), share.factors.read());
        self.levels.iter().try_for_each(|level| {
            let len = level.len() * count;
            let launch = Launch::covering(indices.device(), len, THREADS);
            let (indices, factors) = (indices.slice(level.clone())?, factors.slice(level.clone())?);
            // SAFETY: both views have an entry for each addition of the level, and a checked key names
            // only its own signals.
            unsafe {
                share.kernels.add_signals(
                    launch,
                    &mut *signals,
                    indices,
                    factors,
                    count as u32,
                    len as u64,
                )
            }
        })
    }
}
