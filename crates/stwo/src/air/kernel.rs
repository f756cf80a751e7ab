//! Compiles and launches the parts of an AIR.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::{CoordinatesMut, Element, M31, QM31};
use limbwise_runtime::{Device, Error, Launch, Program, Result, Variant, View, kernels, source};
use rayon::prelude::*;

use super::code::Part;
use super::graph::ColumnId;

const THREADS: usize = 256;

kernels! {
    struct Kernels {
        fn add_constraints(
            sums: [*mut M31; 4],
            columns: *const *const M31,
            constants: *const QM31,
            weights: *const QM31,
            first_inverse: M31,
            second_inverse: M31,
            log_size: u32,
        );
    }
}

fn program(constraints: &str) -> Program {
    let program = Program::new(source!("constraints.cu")).with(M31::headers());
    program.define("THREADS", THREADS).define("CONSTRAINTS", constraints)
}

/// The program of this crate, for tools that compile it ahead of time. Its constraints come from an
/// AIR at run time, so here it has one of each field.
pub fn registry() -> Vec<Variant> {
    let sample = "r.constrain(0, r.cell(0) * r.base_constant(0)); \
                  r.constrain(1, r.cell(1, 1) * r.constant(1));";
    vec![Kernels::variant("stwo", program(sample))]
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
    let loaded = parts.par_iter().map(|part| Kernels::load(device, &program(&part.text)));
    for (part, kernels) in parts.iter().zip(loaded.collect::<Result<Vec<_>>>()?) {
        let columns = part.columns.iter().map(|&id| column(id)).collect::<Result<Vec<_>>>()?;
        columns
            .iter()
            .try_for_each(|column| Error::check_len("column of a component", rows, column.len()))?;
        // SAFETY: the text names only the part's columns, constants and constraints, and it reads
        // each column at one of `rows` rows.
        unsafe {
            kernels.add_constraints(
                Launch::covering(device, rows, THREADS),
                sums.each_mut().map(Into::into),
                &columns[..],
                &part.constants[..],
                &weights[part.constraints.clone()],
                first_inverse,
                second_inverse,
                rows.ilog2(),
            )?;
        }
    }
    Ok(())
}
