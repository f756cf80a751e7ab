//! Launches the fused kernels that evaluate PLONK's constraints over the store's polynomials.
#![expect(unsafe_code, reason = "kernel launches")]

use std::array;

use limbwise_field_cuda::Field;
use limbwise_runtime::{Error, Program, Result, View, kernels, source};

use super::names::{FIRST_ROW, NEXT_Z, PUBLIC, SELECTORS, SIGMAS, WIRES, X, Z};
use crate::snark::shards::{Sharded, Shards};
use crate::snark::store::Rows;
use crate::snark::{Form, PolynomialStore};

const GATES: &[&[&str]] = &[&WIRES, &[PUBLIC], &SELECTORS];
const COPIES: &[&[&str]] = &[&WIRES, &SIGMAS, &[X]];
const PRODUCT: &[&[&str]] = &[&[Z, NEXT_Z, FIRST_ROW]];

/// The challenges β, β k1, β k2 and γ, in the layout of `Challenges` in `constraints.cu`.
pub(super) type Challenges<F> = [F; 4];

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn find_failing_gates(firsts: *mut u32, gates: [*const F; 9], count: u32, len: u64);
        fn copy_ratios(
            numerators: *mut F,
            denominators: *mut F,
            copies: [*const F; 7],
            challenges: *const Challenges<F>,
            count: u32,
            len: u64,
        );
        fn quotient(
            values: *mut F,
            gates: [*const F; 9],
            copies: [*const F; 7],
            product: [*const F; 3],
            challenges: *const Challenges<F>,
            alphas: *const F,
            inverse_vanishing: F,
            count: u32,
            len: u64,
        );
    }
}

pub(crate) fn program<F: Field>() -> Program {
    crate::snark::program::<F>(source!("snark/constraints.cu"))
}

/// The loaded kernels of each shard.
#[derive(Debug)]
pub(super) struct Constraints<F>(Vec<Kernels<F>>);

impl<F: Field> Constraints<F> {
    pub(super) fn new(shards: &Shards<F>) -> Result<Self> {
        shards.each(|_, device| Kernels::load(device, &program::<F>())).map(Self)
    }

    /// Returns for each proof the first row whose gate does not hold. It waits for the GPU.
    pub(super) fn failing_gates(&self, store: &PolynomialStore<F>) -> Result<Vec<Option<usize>>> {
        store.find_rows(GATES, |rows, firsts| {
            // SAFETY: the proofs' columns have `len` values, and the key's one for each row.
            unsafe {
                self.0[rows.shard].find_failing_gates(
                    rows.launch,
                    firsts,
                    rows.columns,
                    rows.count,
                    rows.len,
                )
            }
        })
    }

    /// Computes the numerators and the denominators of the permutation's grand product.
    pub(super) fn ratios(
        &self,
        store: &PolynomialStore<F>,
        challenges: &[Challenges<F>],
    ) -> Result<[Sharded<F>; 2]> {
        Error::check_len("challenges", store.count(), challenges.len())?;
        store.compute(COPIES, Form::Values, |rows, [own, permuted]| {
            let Rows { shard, launch, columns, count, len } = rows;
            // SAFETY: both outputs and the proofs' columns have `len` values, and the key's one for each
            // row. Each proof has its challenges.
            unsafe {
                self.0[shard].copy_ratios(launch, own, permuted, columns, challenges, count, len)
            }
        })
    }

    /// Computes the values of the quotient polynomial on one coset.
    pub(super) fn quotient_on(
        &self,
        store: &PolynomialStore<F>,
        coset: Form,
        challenges: &[Challenges<F>],
        alphas: &[F],
    ) -> Result<Sharded<F>> {
        Error::check_len("challenges", store.count(), challenges.len().min(alphas.len()))?;
        let scale = F::ONE / (store.first_point(coset)?.pow([store.size() as u64]) - F::ONE);
        let names = [GATES, COPIES, PRODUCT].concat();
        let [values] = store.compute(&names, coset, |rows: Rows<F, 19>, [values]| {
            let Rows { shard, launch, columns, count, len } = rows;
            let (gates, copies, product) =
                (from(&columns, 0), from(&columns, 9), from(&columns, 16));
            // SAFETY: as in `ratios`.
            unsafe {
                self.0[shard].quotient(
                    launch, values, gates, copies, product, challenges, alphas, scale, count, len,
                )
            }
        })?;
        Ok(values)
    }
}

fn from<'a, F: Field, const N: usize>(columns: &[View<'a, F>], first: usize) -> [View<'a, F>; N] {
    array::from_fn(|index| columns[first + index])
}
