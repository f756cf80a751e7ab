//! The constraints of an AIR, weighted and summed on the domain of its quotient.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::{CoordinatesMut, M31};
use limbwise_runtime::{Launch, Program, Result, View, kernels, source};
use stwo::core::fields::qm31::SecureField;

use super::THREADS;
use super::code::{self, ColumnTable, WordTable};
use super::compiled::Parts;
use super::graph::{ColumnId, Graph, Id};
use crate::Gpu;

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

pub(super) fn parts(gpu: &Gpu, graph: &Graph, constraints: &[Id]) -> Result<Parts<Kernels>> {
    gpu.0
        .airs
        .constraints
        .parts(graph, constraints, |text| Kernels::load(gpu.device(), &program(text)))
}

/// Adds all constraints to `sums`, whose four columns have the same power of two of rows, four at least.
/// There is a weight for each constraint, and an inverse of the vanishing polynomial for each half
/// of the rows.
pub(super) fn add<'a>(
    gpu: &Gpu,
    mut sums: CoordinatesMut,
    (graph, constraints): (&Graph, &[Id]),
    column: impl Fn(ColumnId) -> Result<View<'a, M31>>,
    weights: &[SecureField],
    [first_inverse, second_inverse]: [M31; 2],
) -> Result<()> {
    let rows = sums[0].len();
    for (part, kernels) in &*parts(gpu, graph, constraints)? {
        let columns = part.views(rows, &column)?;
        // SAFETY: the text names only the part's columns, constants and constraints, and it reads
        // each column at one of `rows` rows.
        unsafe {
            kernels.add_constraints(
                Launch::covering(gpu.device(), rows, THREADS),
                sums.each_mut().map(Into::into),
                &columns[..],
                &part.words(graph, weights)[..],
                first_inverse,
                second_inverse,
                rows.ilog2(),
            )?;
        }
    }
    Ok(())
}
