//! The logup fractions of an AIR, summed along each row.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::M31;
use limbwise_runtime::{Error, Launch, Program, Result, View, ViewMut, kernels, source};

use super::THREADS;
use super::code::{self, ColumnTable, WordTable};
use super::compiled::Parts;
use super::graph::{ColumnId, Graph, Id};
use crate::Gpu;

/// The fractions of a statement, which share an inversion.
const AT_ONCE: usize = 4;

kernels! {
    pub(super) struct Kernels {
        fn add_fractions(
            sums: *mut M31,
            met_zero: *mut M31,
            columns: ColumnTable,
            constants: WordTable,
            first: u32,
            log_size: u32,
        );
    }
}

pub(super) fn program(statements: &str) -> Program {
    code::program(source!("fractions.cu"), statements)
}

pub(super) fn parts(gpu: &Gpu, graph: &Graph, fractions: &[[Id; 2]]) -> Result<Parts<Kernels>> {
    let statements = Vec::from_iter(fractions.chunks(AT_ONCE));
    gpu.0
        .airs
        .fractions
        .parts(graph, &statements, |text| Kernels::load(gpu.device(), &program(text)))
}

/// Fills `sums` with four columns for each fraction, and sets the one word of
/// `met_zero` if a denominator is zero.
pub(super) fn add<'a>(
    gpu: &Gpu,
    mut sums: ViewMut<M31>,
    mut met_zero: ViewMut<M31>,
    log_size: u32,
    (graph, fractions): (&Graph, &[[Id; 2]]),
    column: impl Fn(ColumnId) -> Result<View<'a, M31>>,
) -> Result<()> {
    let (device, rows) = (sums.device(), 1 << log_size);
    Error::check_len("interaction trace", 4 * fractions.len() * rows, sums.len())?;
    Error::check_len("flag", 1, met_zero.len())?;
    for (part, kernels) in &*parts(gpu, graph, fractions)? {
        let columns = part.views(rows, &column)?;
        // SAFETY: the text names only the part's columns, constants and fractions, and it reads and
        // writes each column at one of `rows` rows.
        unsafe {
            kernels.add_fractions(
                Launch::covering(device, rows, THREADS),
                &mut sums,
                &mut met_zero,
                &columns[..],
                &part.words(graph, &[])[..],
                (AT_ONCE * part.first) as u32,
                log_size,
            )?;
        }
    }
    Ok(())
}
