//! Plonky3's DFT trait on the device.

use std::sync::{Arc, OnceLock};

use ark_ff::Field as _;
use limbwise_field_cuda::log_len;
use limbwise_ntt::{Batch, Ntt, Order};
use limbwise_runtime::{Buffer, Device, Result};
use p3_dft::TwoAdicSubgroupDft;
use p3_matrix::Matrix;
use p3_matrix::bitrev::{BitReversedMatrixView, BitReversibleMatrix};
use p3_matrix::dense::RowMajorMatrix;

use crate::TraceField;
use crate::field::cast;
use crate::plans::Plans;

/// A `TwoAdicSubgroupDft` for any Plonky3 configuration or program. Each call uploads its matrix and
/// downloads its result, so [`prove`](crate::prove) is much faster than Plonky3's prover on this.
///
/// The default opens GPU 0 when it is first used. Clones share their twiddles.
///
/// # Panics
///
/// The trait's methods return no errors. So they panic if the device is missing, full or broken, as
/// well as for a height that Plonky3's own DFTs refuse.
///
/// # Examples
///
/// ```
/// use limbwise_plonky3::Dft;
/// use p3_dft::{Radix2Dit, TwoAdicSubgroupDft};
/// use p3_koala_bear::KoalaBear;
///
/// # let gpu = limbwise_runtime::testing::device();
/// let values = KoalaBear::new_array([3, 1, 4, 1]).to_vec();
/// assert_eq!(Dft::new(&gpu).lde(values.clone(), 1), Radix2Dit::default().lde(values, 1));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Dft<F: TraceField>(Arc<OnceLock<Plans<F::Native>>>);

type Values<F> = Buffer<<F as TraceField>::Native>;

impl<F: TraceField> Dft<F> {
    /// Transforms on this device.
    pub fn new(device: &Device) -> Self {
        Self(Arc::new(Plans::new(device).into()))
    }

    fn plans(&self) -> Result<&Plans<F::Native>> {
        if let Some(plans) = self.0.get() {
            return Ok(plans);
        }
        let device = Device::open(0)?;
        Ok(self.0.get_or_init(|| Plans::new(&device)))
    }

    /// Only the subgroups' plans are kept, as a caller may use any number of shifts.
    fn plan(&self, height: usize, shift: F) -> Result<Ntt<F::Native>> {
        let subgroup =
            self.plans()?.coset(log_len("height of a matrix", height)?, F::Native::ONE)?;
        let plan = if shift == F::ONE { subgroup } else { subgroup.coset(cast(shift))? };
        Ok(plan.with_batch(Batch::Columns))
    }

    /// Returns what `transform` makes of a matrix on the device, given the matrix's height.
    fn run(
        &self,
        matrix: RowMajorMatrix<F>,
        transform: impl FnOnce(Values<F>, usize) -> Result<Values<F>>,
    ) -> RowMajorMatrix<F> {
        if matrix.values.is_empty() {
            return matrix;
        }
        let (height, RowMajorMatrix { values: mut on_host, width, .. }) = (matrix.height(), matrix);
        let result = self.plans().and_then(|plans| {
            let result = transform(plans.device.upload(&on_host)?.cast()?, height)?.cast()?;
            if result.len() != on_host.len() {
                // Freeing a large vector takes as long as a transfer.
                return rayon::join(|| result.download(), || drop(on_host)).0;
            }
            result.view().download_into(&mut on_host).map(|()| on_host)
        });
        RowMajorMatrix::new(result.unwrap_or_else(|error| panic!("{error}")), width)
    }
}

impl<F: TraceField> TwoAdicSubgroupDft<F> for Dft<F> {
    type Evaluations = BitReversedMatrixView<RowMajorMatrix<F>>;

    fn dft_batch(&self, matrix: RowMajorMatrix<F>) -> Self::Evaluations {
        self.coset_dft_batch(matrix, F::ONE)
    }

    fn coset_dft_batch(&self, matrix: RowMajorMatrix<F>, shift: F) -> Self::Evaluations {
        let reversed = self.run(matrix, |mut values, height| {
            self.plan(height, shift)?.forward(&mut values, Order::NaturalToReversed)?;
            Ok(values)
        });
        reversed.bit_reverse_rows()
    }

    fn idft_batch(&self, matrix: RowMajorMatrix<F>) -> RowMajorMatrix<F> {
        self.coset_idft_batch(matrix, F::ONE)
    }

    fn coset_idft_batch(&self, matrix: RowMajorMatrix<F>, shift: F) -> RowMajorMatrix<F> {
        self.run(matrix, |mut values, height| {
            self.plan(height, shift)?.inverse(&mut values, Order::NaturalToNatural)?;
            Ok(values)
        })
    }

    fn coset_lde_batch(
        &self,
        matrix: RowMajorMatrix<F>,
        added_bits: usize,
        shift: F,
    ) -> Self::Evaluations {
        let blowup = 2usize.saturating_pow(added_bits.try_into().unwrap_or(u32::MAX));
        let reversed = self.run(matrix, |values, height| {
            let from = self.plan(height, F::ONE)?;
            let to = self.plan(height.saturating_mul(blowup), shift)?;
            let mut extended = values.device().alloc(values.len().saturating_mul(blowup))?;
            to.extend(&mut extended, &values, &from, Order::NaturalToReversed)?;
            Ok(extended)
        });
        reversed.bit_reverse_rows()
    }
}
