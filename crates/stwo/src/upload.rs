//! Makes the columns of a trace, from host memory or from a device matrix.

use limbwise_field_cuda::{M31, Matrix, log_len};
use limbwise_runtime::{Device, Error, Result};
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
        self.upload_over(self.device(), trace)
    }

    /// Like [`Self::upload`], with the copies on the stream of `bus`.
    pub(crate) fn upload_over<'a>(
        &self,
        bus: &Device,
        trace: impl IntoIterator<Item = &'a CircleEvaluation<SimdBackend, BaseField, BitReversedOrder>>,
    ) -> Result<Vec<Evaluation>> {
        let columns = trace.into_iter().map(|column| (column.domain, column.values.as_slice()));
        self.upload_on_domains(bus, &Vec::from_iter(columns))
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
        self.upload_on_domains(self.device(), &columns.collect::<Result<Vec<_>>>()?)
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

    fn upload_on_domains(&self, bus: &Device, columns: &[Borrowed]) -> Result<Vec<Evaluation>> {
        let _span = debug_span!("upload", columns = columns.len()).entered();
        in_batches(
            columns,
            |(domain, _)| domain.size(),
            |rows, batch| self.upload_slab(bus, rows, batch),
        )
    }

    fn upload_slab(
        &self,
        bus: &Device,
        rows: usize,
        columns: &[&Borrowed],
    ) -> Result<Vec<Evaluation>> {
        let mut matrix = Matrix::alloc(bus, rows, columns.len())?;
        let parts = columns.iter().map(|(_, values)| bytemuck::cast_slice(values));
        matrix.values_mut().cast::<u32>()?.write_parts(parts)?;
        // stwo's SIMD arithmetic may store zero as p.
        self.0.columns.reduce(matrix.values_mut().on(self.device()))?;
        let uploaded = GpuColumn::from_matrix(self, matrix)?.into_iter().zip(columns);
        Ok(uploaded.map(|(values, (domain, _))| Evaluation::new(*domain, values)).collect())
    }
}

fn canonic_domain(rows: usize) -> Result<CircleDomain> {
    match log_len("rows of a column", rows)? {
        0 => Err(Error::invalid("rows of a column", "at least 2", 1)),
        log_size => Ok(CanonicCoset::new(log_size).circle_domain()),
    }
}
