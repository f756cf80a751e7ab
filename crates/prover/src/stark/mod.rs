//! The steps of a STARK prover between its transforms and its Merkle trees.
//!
//! This module knows no transcript and no proof format. A prover draws its own challenges, and
//! passes them in. `limbwise-stwo` and `limbwise-plonky3` build whole proofs from these steps.
//!
//! | Step | Any [`Extension`] field | Two-adic cosets, as in Plonky3 | Circle STARKs over M31, as in stwo |
//! |---|---|---|---|
//! | Evaluate columns at an out-of-domain point | [`Deep::evaluations`] | [`Cosets::sample`] | [`Sampler`] |
//! | Build the DEEP quotient | [`Deep::combine`], for its numerator | [`Cosets::add_quotients`] | [`Quotients`] |
//! | Fold a FRI layer | [`Folder`] | [`TwoAdicFri`] | [`Fri`] |
//! | Answer the queries | [`Openings`] | [`Lifting::Rows`] | [`Lifting::Pairs`] |
//! | Run GKR's layers and sumcheck rounds | | | [`Multilinear`] |
//!
//! The types of the last two columns are thin layers that run the generic kernels, and add the points
//! of their domain.
//!
//! # Data layout
//!
//! A trace is a list of base-field columns, which may lie anywhere on the device. A column of
//! extension values is a [`Matrix`](limbwise_field_cuda::Matrix) with one column for each
//! coordinate, because that is what transforms and hashes take. Evaluations are in bit-reversed
//! order, so the rows that a fold combines are adjacent. A column has at most 2^30 rows.
//!
//! # Streams
//!
//! An operation is queued on the stream of the column that it writes. If it writes no column of the
//! caller's, it is queued on the stream that its handle was created with. Only the operations that
//! return values to the host wait for the GPU, and each of them makes a single transfer.
//!
//! # Errors
//!
//! Bad input gives [`Error::Invalid`](limbwise_runtime::Error::Invalid), and each method lists its
//! rules. Any method may also return [`Error::OutOfMemory`](limbwise_runtime::Error::OutOfMemory),
//! or [`Error::Faulted`](limbwise_runtime::Error::Faulted) once the GPU has failed.
#![expect(unsafe_code, reason = "kernel launches")]

mod circle;
mod cosets;
mod deep;
mod fold;
mod multilinear;
mod openings;
mod tensor;
mod totals;
mod two_adic;
mod words;

pub use circle::{Form, Fri, Numerator, Polynomials, Quotients, Sample, Sampler};
pub use cosets::{Cosets, OpenedAt, PointValues};
pub use deep::{Deep, Evaluations};
pub use fold::Folder;
use limbwise_field_cuda::{Extension, Goldilocks2, KoalaBear4, MAX_LOG_ROWS, QM31};
pub use limbwise_merkle::Gather;
use limbwise_runtime::{Device, Launch, Program, Source, Variant, source};
pub use multilinear::{Layer, Multilinear, Values};
pub use openings::{Indexed, Lifting, Opened, Openings, Ticket};
pub use two_adic::TwoAdicFri;

const THREADS: usize = 256;

fn program<E: Extension>(source: Source) -> Program {
    let headers = E::headers().include([source!("stark/tensor.cuh"), source!("stark/totals.cuh")]);
    Program::new(source)
        .with(headers)
        .define("THREADS", THREADS)
        .define("DIGIT_BITS", tensor::DIGIT_BITS)
}

/// A launch with one thread for each of `items`.
fn thread_each(device: &Device, items: usize) -> Launch<'_> {
    Launch::covering(device, items, THREADS)
}

/// Lists this module's programs, for tools that compile them ahead of time. The generic programs
/// are listed for a 31-bit and for a 64-bit field.
pub fn registry() -> Vec<Variant> {
    let gkr = vec![multilinear::Kernels::variant("qm31", multilinear::program())];
    let koala_bear = two_adic_programs::<KoalaBear4>("koalabear4");
    [circle_programs(), gkr, koala_bear, two_adic_programs::<Goldilocks2>("goldilocks2")].concat()
}

/// Returns the programs of [`Fri`], [`Quotients`] and [`Sampler`], for [`Device::load_all`].
pub fn circle_programs() -> Vec<Variant> {
    vec![
        fold::Kernels::<QM31, u32>::variant("qm31", circle::fold_program()),
        circle::Kernels::variant("qm31", circle::program()),
        deep::Kernels::<QM31>::variant("qm31", deep::program::<QM31>()),
        tensor::Kernels::<QM31>::variant("qm31", tensor::program::<QM31>()),
    ]
}

/// Returns the programs of [`Cosets`] and [`TwoAdicFri`], under the name `label`.
pub fn two_adic_programs<E: Extension>(label: &str) -> Vec<Variant> {
    vec![
        cosets::Kernels::<E>::variant(label, cosets::program::<E>()),
        deep::Kernels::<E>::variant(label, deep::program::<E>()),
        fold::Kernels::<E, E::Base>::variant(label, fold::own_table_program::<E>()),
        two_adic::Kernels::<E>::variant(label, two_adic::program::<E>()),
    ]
}
