//! Between a field's form and plain integers. Few programs need it, so it compiles on first use.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Program, Result, View, ViewMut, kernels, source};

use crate::vectors::{self, operand, over};
use crate::{Canonical, Field, Vectors};

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn to_integers(integers: *mut Canonical<F>, values: *const F, len: u64);
        fn from_integers(values: *mut F, integers: *const Canonical<F>, len: u64);
    }
}

pub(crate) fn program<F: Field>() -> Program {
    vectors::program::<F>(source!("convert.cu"))
}

impl<F: Field> Vectors<F> {
    /// Writes `values` as plain integers.
    pub fn to_canonical<'a>(
        &self,
        integers: impl Into<ViewMut<'a, Canonical<F>>>,
        values: impl Into<View<'a, F>>,
    ) -> Result<()> {
        let (launch, integers, len) = over(integers);
        let kernels = Kernels::<F>::load(integers.device(), &program::<F>())?;
        // SAFETY: both views have `len` elements.
        unsafe { kernels.to_integers(launch, integers, operand(values, len)?, len) }
    }

    /// Writes plain integers as arkworks values.
    pub fn from_canonical<'a>(
        &self,
        values: impl Into<ViewMut<'a, F>>,
        integers: impl Into<View<'a, Canonical<F>>>,
    ) -> Result<()> {
        let (launch, values, len) = over(values);
        let kernels = Kernels::<F>::load(values.device(), &program::<F>())?;
        // SAFETY: both views have `len` elements.
        unsafe { kernels.from_integers(launch, values, operand(integers, len)?, len) }
    }
}
