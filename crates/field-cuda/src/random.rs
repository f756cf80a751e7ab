//! Uniformly random elements, generated on the device. Few programs need this kernel, so it is
//! compiled on first use.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Program, Result, ViewMut, kernels, source};
use rand::{Rng, RngCore};

use crate::vectors::{self, over};
use crate::{Element, Vectors};

kernels! {
    pub(crate) struct Kernels<E: Element> {
        fn draw(values: *mut E, seed: [u8; 32], len: u64);
    }
}

pub(crate) fn program<E: Element>() -> Program {
    vectors::program::<E>(source!("random.cu"))
}

impl<E: Element> Vectors<E> {
    /// Fills `values` with uniformly random elements, which are as unpredictable as `rng`.
    ///
    /// It takes 32 bytes from `rng` as a ChaCha20 key. Element `i` is the one that arkworks samples
    /// from stream `i` of that generator.
    pub fn random<'a>(
        &self,
        values: impl Into<ViewMut<'a, E>>,
        rng: &mut impl RngCore,
    ) -> Result<()> {
        let (launch, values, len) = over(values);
        let mut seed = [0; 32];
        rng.fill(&mut seed);
        let kernels = Kernels::<E>::load(values.device(), &program::<E>())?;
        // SAFETY: the view has `len` elements.
        unsafe { kernels.draw(launch, values, seed, len) }
    }
}
