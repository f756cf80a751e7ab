//! Uploads whole traces from the host.

use limbwise_field_cuda::{Matrix, log_len};
use limbwise_runtime::{Error, Result};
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
        self.upload_on_domains(&columns.collect::<Vec<_>>())
    }

    /// Copies columns to the device, each as the values on the canonic domain of its size, in
    /// bit-reversed order.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless each length is a power of two from 2 to 2^30, and
    /// [`Error::OutOfMemory`] if the columns do not fit on the device.
    pub fn upload_slices(&self, trace: &[impl AsRef<[BaseField]>]) -> Result<Vec<Evaluation>> {
        let columns = trace.iter().map(AsRef::as_ref).map(|values| {
            match log_len("rows of a column", values.len())? {
                0 => Err(Error::invalid("rows of a column", "at least 2", 1)),
                log_size => Ok((CanonicCoset::new(log_size).circle_domain(), values)),
            }
        });
        self.upload_on_domains(&columns.collect::<Result<Vec<_>>>()?)
    }

    fn upload_on_domains(&self, columns: &[Borrowed]) -> Result<Vec<Evaluation>> {
        let _span = debug_span!("upload", columns = columns.len()).entered();
        in_batches(
            columns,
            |(domain, _)| domain.size(),
            |rows, batch| self.upload_slab(rows, batch),
        )
    }

    fn upload_slab(&self, rows: usize, columns: &[&Borrowed]) -> Result<Vec<Evaluation>> {
        let mut matrix = Matrix::alloc(self.device(), rows, columns.len())?;
        let parts = columns.iter().map(|(_, values)| bytemuck::cast_slice(values));
        matrix.values_mut().cast::<u32>()?.write_parts(parts)?;
        // stwo's SIMD arithmetic may store zero as p.
        self.0.columns.reduce(matrix.values_mut())?;
        let uploaded = GpuColumn::from_matrix(self, matrix)?.into_iter().zip(columns);
        Ok(uploaded.map(|(values, (domain, _))| Evaluation::new(*domain, values)).collect())
    }
}
