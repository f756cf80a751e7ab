//! FRI on the multiplicative subgroups of a two-adic field.

use std::sync::Arc;

use ark_ff::{FftField, Field};
use limbwise_field_cuda::{Extension, MatrixView, MatrixViewMut};
use limbwise_runtime::{Buffer, Device, Error, Program, Result, kernels, source};

use super::{Folder, MAX_LOG_ROWS, thread_each};

kernels! {
    pub(super) struct Kernels<E: Extension> {
        fn inverse_twiddles(table: *mut E::Base, inverse_root: E::Base, log_size: u32);
    }
}

pub(super) fn program<E: Extension>() -> Program {
    super::program::<E>(source!("stark/two_adic.cu"))
}

/// Returns the generator of the subgroup of `2^log_size` elements.
pub(super) fn root_of_unity<F: FftField>(log_size: u32) -> Result<F> {
    Error::check_range("log size of a subgroup", 0..=F::TWO_ADICITY.min(MAX_LOG_ROWS), log_size)?;
    Ok(F::TWO_ADIC_ROOT_OF_UNITY.pow([1 << (F::TWO_ADICITY - log_size)]))
}

/// Folds FRI layers whose rows are the values on a multiplicative subgroup, in bit-reversed order.
///
/// The results equal those of Plonky3 0.8's `TwoAdicFriFolding::fold_matrix`, at any arity. As in
/// Plonky3, values on a coset are folded as if they lay on the subgroup itself. Clones share the
/// table of twiddles.
///
/// # Examples
///
/// ```
/// use limbwise_field_cuda::{KoalaBear, KoalaBear4, Matrix};
/// use limbwise_prover::stark::TwoAdicFri;
///
/// # let gpu = limbwise_runtime::testing::device();
/// let fri = TwoAdicFri::<KoalaBear4>::new(&gpu, 10)?;
/// // A constant polynomial, with one column for each coordinate, folds to the same constant.
/// let values = Matrix::upload(&gpu, &[1, 2, 3, 4].map(|k| [KoalaBear::from(k); 16]))?;
/// let mut folded = Matrix::alloc(&gpu, 2, 4)?;
/// fri.fold(&mut folded, &values, KoalaBear4::from(7), 3)?;
/// assert_eq!(folded.download()?, [1, 2, 3, 4].map(|k| [KoalaBear::from(k); 2]));
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TwoAdicFri<E: Extension> {
    folder: Folder<E>,
    inverse_twiddles: Arc<Buffer<E::Base>>,
}

impl<E: Extension> TwoAdicFri<E> {
    /// Prepares folds of up to `2^max_log_size` rows. The twiddles take one base-field element of
    /// device memory for each of those rows.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless `max_log_size` is from 1 to the base field's two-adicity, and at
    /// most 30. [`Error::NoNvrtc`] if the kernels are not cached and there is no compiler.
    pub fn new(device: &Device, max_log_size: u32) -> Result<Self> {
        let sizes = 1..=E::Base::TWO_ADICITY.min(MAX_LOG_ROWS);
        Error::check_range("log size of a subgroup", sizes, max_log_size)?;
        let (root, size) = (root_of_unity::<E::Base>(max_log_size)?, 1 << max_log_size);
        let (inverse_root, mut table) = (root.pow([size as u64 - 1]), device.alloc(size)?);
        let (kernels, launch) =
            (Kernels::<E>::load(device, &program::<E>())?, thread_each(device, size));
        // SAFETY: the table has `2^max_log_size` entries.
        unsafe { kernels.inverse_twiddles(launch, &mut table, inverse_root, max_log_size)? };
        Ok(Self { folder: Folder::new(device)?, inverse_twiddles: Arc::new(table) })
    }

    /// Folds `values` by the challenge `beta` into `folded`, which has `2^log_arity` times fewer
    /// rows.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for the shapes that [`Folder::fold`] refuses, and for more rows than
    /// [`Self::new`] prepared.
    pub fn fold<'a, 'b>(
        &self,
        folded: impl Into<MatrixViewMut<'a, E::Base>>,
        values: impl Into<MatrixView<'b, E::Base>>,
        beta: E,
        log_arity: u32,
    ) -> Result<()> {
        self.folder.fold(folded, values, &*self.inverse_twiddles, beta, log_arity)
    }
}
