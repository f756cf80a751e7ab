//! Makes the columns of a trace, from host memory or from a device matrix.

use limbwise_field_cuda::{M31, Matrix, log_len};
use limbwise_runtime::{Buffer, Error, Result};
use stwo::core::fields::m31::BaseField;
use stwo::core::poly::circle::{CanonicCoset, CircleDomain};
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::poly::BitReversedOrder;
use stwo::prover::poly::circle::CircleEvaluation;
use tracing::debug_span;

use crate::ops::{Evaluation, in_batches};
use crate::{Gpu, GpuColumn};

type Borrowed<'a> = (CircleDomain, &'a [BaseField]);

impl Gpu {
    /// Copies SIMD columns to the device, such as those of `LogupTraceGenerator`.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the columns do not fit on the device.
    pub fn upload(
        &self,
        trace: &[CircleEvaluation<SimdBackend, BaseField, BitReversedOrder>],
    ) -> Result<Vec<Evaluation>> {
        let columns = trace.iter().map(|column| (column.domain, column.values.as_slice()));
        self.upload_on_domains(&Vec::from_iter(columns))
    }

    /// Copies columns to the device, each as the values on the canonic domain of its size, in
    /// bit-reversed order.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless each length is a power of two from 2 to 2^30, and
    /// [`Error::OutOfMemory`] if the columns do not fit on the device.
    pub fn upload_slices(&self, trace: &[impl AsRef<[BaseField]>]) -> Result<Vec<Evaluation>> {
        let columns = trace.iter().map(AsRef::as_ref);
        let columns = columns.map(|values| Ok((canonic_domain(values.len())?, values)));
        self.upload_on_domains(&columns.collect::<Result<Vec<_>>>()?)
    }

    /// Takes over a matrix that was filled on the device, such as by your own kernel, without a copy.
    /// Each column holds the values on the canonic domain of its size, in bit-reversed order. Any
    /// 32-bit word is valid, and is reduced.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the height is a power of two from 2 to 2^30, and the matrix is on
    /// this device.
    ///
    /// # Examples
    ///
    /// ```
    /// use limbwise_stwo::Gpu;
    /// use limbwise_stwo::field_cuda::{M31, Matrix};
    /// use stwo::prover::backend::Column;
    ///
    /// # let gpu = Gpu::new(&limbwise_runtime::testing::device())?;
    /// let buffer = gpu.device().upload(&[1, 2, 3, 4].map(M31::new))?;
    /// let columns = gpu.adopt(Matrix::from_buffer(buffer, 2, 2)?)?;
    /// assert_eq!(columns[1].values.to_cpu(), [3.into(), 4.into()]);
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    pub fn adopt(&self, mut matrix: Matrix<M31>) -> Result<Vec<Evaluation>> {
        self.0.columns.reduce(matrix.values_mut().on(self.device()))?;
        self.evaluations(matrix)
    }

    /// Like [`Self::adopt`], for values that are known to be reduced.
    pub(crate) fn evaluations(&self, matrix: Matrix<M31>) -> Result<Vec<Evaluation>> {
        if matrix.width() == 0 {
            return Ok(Vec::new());
        }
        let domain = canonic_domain(matrix.height())?;
        let columns = GpuColumn::from_matrix(self, matrix)?.into_iter();
        Ok(columns.map(|values| Evaluation::new(domain, values)).collect())
    }

    /// Takes over the words of uploaded columns, which lie end to end and have domains of one size.
    pub(crate) fn on_domains(
        &self,
        words: Buffer<u32>,
        domains: &[CircleDomain],
    ) -> Result<Vec<Evaluation>> {
        let mut matrix = Matrix::from_buffer(words.cast()?, domains[0].size(), domains.len())?;
        // stwo's SIMD arithmetic may store zero as p.
        self.0.columns.reduce(matrix.values_mut().on(self.device()))?;
        let columns = domains.iter().zip(GpuColumn::from_matrix(self, matrix)?);
        Ok(columns.map(|(&domain, values)| Evaluation::new(domain, values)).collect())
    }

    fn upload_on_domains(&self, columns: &[Borrowed]) -> Result<Vec<Evaluation>> {
        let _span = debug_span!("upload", columns = columns.len()).entered();
        let upload = |rows: usize, batch: &[&Borrowed]| {
            let mut words = self.device().alloc(rows.saturating_mul(batch.len()))?;
            let parts = batch.iter().map(|(_, values)| bytemuck::cast_slice(values));
            words.view_mut().write_parts(parts)?;
            self.on_domains(words, &Vec::from_iter(batch.iter().map(|(domain, _)| *domain)))
        };
        in_batches(columns, |(domain, _)| domain.size(), upload)
    }
}

fn canonic_domain(rows: usize) -> Result<CircleDomain> {
    match log_len("rows of a column", rows)? {
        0 => Err(Error::invalid("rows of a column", "at least 2", 1)),
        log_size => Ok(CanonicCoset::new(log_size).circle_domain()),
    }
}
