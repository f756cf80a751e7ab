//! The constraints of an AIR, weighted and summed on the domain of its quotient.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::{CoordinatesMut, M31, QM31};
use limbwise_runtime::{Device, Launch, Program, Result, View, kernels, source};
use rayon::prelude::*;

use super::THREADS;
use super::code::{self, ColumnTable, Part, WordTable};
use super::graph::ColumnId;

kernels! {
    pub(super) struct Kernels {
        fn add_constraints(
            sums: [*mut M31; 4],
            columns: ColumnTable,
            constants: WordTable,
            first_inverse: M31,
            second_inverse: M31,
            log_size: u32,
        );
    }
}

pub(super) fn program(statements: &str) -> Program {
    code::program(source!("constraints.cu"), statements)
}

pub(super) fn load(device: &Device, parts: &[Part]) -> Result<Vec<Kernels>> {
    parts.par_iter().map(|part| Kernels::load(device, &program(&part.text))).collect()
}

/// Adds all parts to `sums`, whose four columns have the same power of two of rows, four at least.
/// There is a weight for each constraint, and an inverse of the vanishing polynomial for each half
/// of the rows.
pub(super) fn add_parts<'a>(
    device: &Device,
    mut sums: CoordinatesMut,
    parts: &[Part],
    column: impl Fn(ColumnId) -> Result<View<'a, M31>>,
    weights: &[QM31],
    [first_inverse, second_inverse]: [M31; 2],
) -> Result<()> {
    let rows = sums[0].len();
    for (part, kernels) in parts.iter().zip(load(device, parts)?) {
        let columns = part.views(rows, &column)?;
        // SAFETY: the text names only the part's columns, constants and constraints, and it reads
        // each column at one of `rows` rows.
        unsafe {
            kernels.add_constraints(
                Launch::covering(device, rows, THREADS),
                sums.each_mut().map(Into::into),
                &columns[..],
                &part.weighted_constants(weights)[..],
                first_inverse,
                second_inverse,
                rows.ilog2(),
            )?;
        }
    }
    Ok(())
}
