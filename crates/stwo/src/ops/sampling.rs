//! Polynomials at a point. stwo asks column by column, so the first call samples the whole slab.

use limbwise_field_cuda::{CirclePoint, QM31};
use limbwise_prover::stark::{Form, Polynomials};
use limbwise_runtime::Error;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use stwo::core::fields::m31::BaseField;
use stwo::core::fields::qm31::SecureField;
use stwo::prover::backend::Column;

use crate::column::{Origin, Place};
use crate::{Gpu, GpuColumn, convert};

/// The columns of a batch. Its transfers stay too small for rayon, whose tasks must not run under
/// the lock.
const BATCH: usize = 1 << 14;
/// A slab that outlives its proofs forgets its samples when they take so many bytes.
const MOST_BYTES: usize = 16 << 20;

/// The samples of a slab's columns so far.
#[derive(Debug, Default)]
pub(crate) struct Samples(Mutex<Kept>);

#[derive(Debug, Default)]
struct Kept {
    batches: FxHashMap<Batch, Vec<QM31>>,
    bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Batch {
    form: Form,
    point: CirclePoint<QM31>,
    rows: usize,
    start: usize,
}

pub(super) fn from_values(
    column: &GpuColumn<BaseField>,
    weights: &GpuColumn<SecureField>,
) -> SecureField {
    match weights.origin() {
        Origin::Weights(point) if weights.len() == column.len() => {
            batched(column, Form::Values, *point)
        }
        _ => convert::secure_field(Gpu::near(column.gpu(), |gpu| {
            Error::check_len("barycentric weights", column.len(), weights.len())?;
            Ok(gpu.0.sampler.inner_products(&[column.view(gpu)?], weights.view(gpu)?)?[0])
        })),
    }
}

pub(super) fn batched(
    column: &GpuColumn<BaseField>,
    form: Form,
    point: CirclePoint<QM31>,
) -> SecureField {
    convert::secure_field(Gpu::near(column.gpu(), |gpu| {
        let (Place { slab, start }, rows) = (column.place(gpu)?, column.len());
        let index = start / rows % BATCH;
        let batch = Batch { form, point, rows, start: start - index * rows };
        let mut kept = slab.samples.0.lock();
        if let Some(values) = kept.batches.get(&batch) {
            return Ok(values[index]);
        }
        let count = BATCH.min((slab.words.len() - batch.start) / rows);
        let columns =
            slab.words.slice(batch.start..batch.start + count * rows)?.cast()?.chunks(rows)?;
        // Not `gpu`: a worker of rayon's may be in the middle of another proof's `run`.
        let values =
            slab.gpu.0.sampler.evaluate(&[Polynomials { form, columns: &columns, point }])?;
        let value = values[index];
        kept.insert(batch, values);
        Ok(value)
    }))
}

impl Kept {
    fn insert(&mut self, batch: Batch, values: Vec<QM31>) {
        if self.bytes > MOST_BYTES {
            *self = Self::default();
        }
        self.bytes += size_of::<Batch>() + size_of_val(&values[..]);
        self.batches.insert(batch, values);
    }
}
