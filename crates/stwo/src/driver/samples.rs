//! Every column at each point of its mask, in one transfer.

use std::cmp::Reverse;

use limbwise_field_cuda::M31;
use limbwise_prover::stark::{Form, Polynomials};
use limbwise_runtime::{Error, Result, View};
use rustc_hash::FxHashMap;
use stwo::core::circle::CirclePoint;
use stwo::core::fields::qm31::SecureField;
use stwo::core::pcs::TreeVec;
use stwo::core::pcs::quotients::PointSample;
use stwo::prover::Poly;
use tracing::debug_span;

use crate::{Gpu, GpuBackend, convert};

type Point = CirclePoint<SecureField>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    form: Form,
    rows: usize,
    /// How often the column is lifted, and so the point doubled.
    doublings: u32,
    point: Point,
}

#[derive(Default)]
struct Batch<'a> {
    columns: Vec<View<'a, M31>>,
    values: Vec<&'a mut SecureField>,
}

/// The points are those of columns that are lifted to `2^log_size` rows.
pub(super) fn take(
    gpu: &Gpu,
    polys: &TreeVec<Vec<&Poly<GpuBackend>>>,
    masks: TreeVec<Vec<Vec<Point>>>,
    log_size: u32,
) -> Result<TreeVec<Vec<Vec<PointSample>>>> {
    let _span = debug_span!("samples").entered();
    let (committed, read) = (polys.as_ref().map(Vec::len).0, masks.as_ref().map(Vec::len).0);
    if committed != read {
        let expected = format_args!("the components' {read:?}");
        return Err(Error::invalid(
            "columns in each tree",
            expected,
            format_args!("{committed:?}"),
        ));
    }
    let unknown = |point| PointSample { point, value: SecureField::default() };
    let mut samples: TreeVec<Vec<Vec<_>>> =
        masks.map_cols(|mask| mask.into_iter().map(unknown).collect());

    let mut batches = FxHashMap::<Kind, Batch>::default();
    for (poly, samples) in polys.iter().flatten().zip(samples.iter_mut().flatten()) {
        let (form, column) = match &poly.coeffs {
            Some(stored) => (Form::Coefficients, stored.coeffs.view(gpu)?),
            None => (Form::Values, poly.evals.view(gpu)?),
        };
        let own = poly.evals.domain.log_size();
        for PointSample { point, value } in samples {
            let too_long = || {
                Error::invalid(
                    "log size of a sampled column",
                    format_args!("at most {log_size}"),
                    own,
                )
            };
            let doublings = log_size.checked_sub(own).ok_or_else(too_long)?;
            let batch = batches
                .entry(Kind { form, rows: column.len(), doublings, point: *point })
                .or_default();
            batch.columns.push(column);
            batch.values.push(value);
        }
    }

    // While the device has the long ones, the host prepares the others.
    let mut batches = Vec::from_iter(batches);
    batches.sort_by_key(|(kind, batch)| Reverse(kind.rows * batch.columns.len()));
    let polynomials = batches.iter().map(|(kind, Batch { columns, .. })| Polynomials {
        form: kind.form,
        columns,
        point: convert::point(kind.point.repeated_double(kind.doublings)),
    });
    let values = gpu.0.sampler.evaluate(&Vec::from_iter(polynomials))?;
    for (place, value) in batches.into_iter().flat_map(|(_, batch)| batch.values).zip(values) {
        *place = convert::secure_field(value);
    }
    Ok(samples)
}
