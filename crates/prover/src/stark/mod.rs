//! The steps of a circle STARK that lie between its FFTs and its trees, as stwo defines them.
//!
//! Columns are in the order of a [`CircleDomain`](limbwise_field_cuda::CircleDomain)'s rows. Work
//! is queued on the stream of the column that it writes, or else on the one its handle was made with.
#![expect(unsafe_code, reason = "kernel launches")]

mod fri;
mod multilinear;
mod quotients;
mod sampling;
mod tensor;
mod total;

use ark_ff::Field;
pub use fri::Fri;
use limbwise_field_cuda::{CirclePoint, Columns, Coordinates, CoordinatesMut, QM31};
use limbwise_ntt::Twiddles;
use limbwise_runtime::{Device, Error, Launch, Program, Result, Source, Variant, ViewMut, source};
pub use multilinear::{Layer, Multilinear, Values};
pub use quotients::{Numerator, Quotients, Sample};
pub use sampling::{Form, Polynomials, Sampler};

const THREADS: usize = 256;

fn check_rows(what: &'static str, expected: usize, column: Coordinates) -> Result<()> {
    Error::check_len(what, expected, Columns::rows(column)?)
}

fn check_on_circle(CirclePoint { x, y }: CirclePoint<QM31>) -> Result<()> {
    match x.square() + y.square() {
        norm if norm == QM31::ONE => Ok(()),
        norm => Err(Error::invalid("x² + y² of a sampled point", 1, norm)),
    }
}

fn rows_to_write(column: &CoordinatesMut) -> Result<usize> {
    Columns::rows(column.each_ref().map(ViewMut::view))
}

fn program(source: Source) -> Program {
    let headers =
        Twiddles::headers().include([source!("stark/tensor.cuh"), source!("stark/total.cuh")]);
    Program::new(source)
        .with(headers)
        .define("THREADS", THREADS)
        .define("DIGIT_BITS", tensor::DIGIT_BITS)
}

fn thread_each(device: &Device, items: usize) -> Launch<'_> {
    Launch::covering(device, items, THREADS)
}

/// Every program, for tools that compile them ahead of time.
#[doc(hidden)]
pub fn registry() -> Vec<Variant> {
    vec![
        fri::Kernels::variant("m31", fri::program()),
        multilinear::Kernels::variant("m31", multilinear::program()),
        quotients::Kernels::variant("m31", quotients::program()),
        sampling::Kernels::variant("m31", sampling::program()),
        tensor::Kernels::variant("m31", tensor::program()),
    ]
}
