//! The constraints as fused kernels over the store's polynomials.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Launch, Program, Result, View, kernels, source};

use super::THREADS;
use super::names::{FIRST_ROW, PUBLIC, SELECTORS, SIGMAS, WIRES, X, Z};
use crate::{Form, PolynomialStore};

/// Mirrors `Challenges` in `constraints.cu`: β, β k1, β k2 and γ.
pub(super) type Challenges<F> = [F; 4];

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn find_failing_gate(first: *mut u32, gates: [*const F; 9], len: u64);
        fn copy_ratios(
            numerators: *mut F,
            denominators: *mut F,
            copies: [*const F; 7],
            challenges: Challenges<F>,
            len: u64,
        );
        fn quotient(
            values: *mut F,
            gates: [*const F; 9],
            copies: [*const F; 7],
            z: *const F,
            first_row: *const F,
            challenges: Challenges<F>,
            alpha: F,
            inverse_vanishing: F,
            len: u64,
        );
    }
}

pub(crate) fn program<F: Field>() -> Program {
    Program::new(source!("constraints.cu")).with(F::headers()).define("THREADS", THREADS)
}

/// The n values of each polynomial on the domain, or on one coset.
struct Points<'a, F> {
    store: &'a PolynomialStore<F>,
    form: Form,
}

impl<'a, F: Field> Points<'a, F> {
    fn new(store: &'a PolynomialStore<F>, form: Form) -> Self {
        assert_ne!(form, Form::Coefficients, "only values are sure to number n");
        Self { store, form }
    }

    fn columns<const N: usize>(&self, names: &[&[&str]]) -> Result<[View<'a, F>; N]> {
        let views = names.concat().into_iter().map(|name| self.store.view(name, self.form));
        Ok(views.collect::<Result<Vec<_>>>()?.try_into().expect("a name for each column"))
    }

    fn gates(&self) -> Result<[View<'a, F>; 9]> {
        self.columns(&[&WIRES, &SELECTORS, &[PUBLIC]])
    }

    fn copies(&self) -> Result<[View<'a, F>; 7]> {
        self.columns(&[&WIRES, &SIGMAS, &[X]])
    }

    fn launch(&self) -> (Launch<'a>, u64) {
        let size = self.store.size();
        (Launch::covering(self.store.device(), size, THREADS), size as u64)
    }

    fn output(&self) -> Result<Buffer<F>> {
        self.store.device().alloc(self.store.size())
    }
}

impl<F: Field> Kernels<F> {
    /// The first row whose gate does not hold. It waits for the answer.
    pub(super) fn failing_gate(&self, store: &PolynomialStore<F>) -> Result<Option<usize>> {
        let points = Points::new(store, Form::Values);
        let ((launch, len), mut first) = (points.launch(), store.device().upload(&[u32::MAX])?);
        // SAFETY: every column has `len` values.
        unsafe { self.find_failing_gate(launch, &mut first, points.gates()?, len)? };
        Ok(Some(first.download()?[0]).filter(|&row| row != u32::MAX).map(|row| row as usize))
    }

    /// The numerators and the denominators of the grand product.
    pub(super) fn ratios(
        &self,
        store: &PolynomialStore<F>,
        challenges: Challenges<F>,
    ) -> Result<[Buffer<F>; 2]> {
        let points = Points::new(store, Form::Values);
        let ((launch, len), mut own, mut permuted) =
            (points.launch(), points.output()?, points.output()?);
        // SAFETY: every column and both outputs have `len` values.
        unsafe {
            self.copy_ratios(launch, &mut own, &mut permuted, points.copies()?, challenges, len)?
        };
        Ok([own, permuted])
    }

    /// The quotient's values on one coset.
    pub(super) fn quotient_on(
        &self,
        store: &PolynomialStore<F>,
        coset: Form,
        challenges: Challenges<F>,
        alpha: F,
    ) -> Result<Buffer<F>> {
        let points = Points::new(store, coset);
        let ((launch, len), mut values) = (points.launch(), points.output()?);
        let (gates, copies, [z, first_row]) =
            (points.gates()?, points.copies()?, points.columns(&[&[Z, FIRST_ROW]])?);
        let scale = F::ONE / (store.first_point(coset)?.pow([len]) - F::ONE);
        // SAFETY: every column and the output have `len` values, which is a power of two.
        unsafe {
            self.quotient(
                launch,
                &mut values,
                gates,
                copies,
                z,
                first_row,
                challenges,
                alpha,
                scale,
                len,
            )?
        };
        Ok(values)
    }
}
