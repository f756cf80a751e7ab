//! Whole traces, from the host.

use limbwise_field_cuda::log_len;
use limbwise_runtime::{Error, Result};
use rayon::prelude::*;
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
    pub fn upload(
        &self,
        trace: &[CircleEvaluation<SimdBackend, BaseField, BitReversedOrder>],
    ) -> Result<Vec<Evaluation>> {
        let columns = trace.iter().map(|column| (column.domain, column.values.as_slice()));
        self.upload_on_domains(&columns.collect::<Vec<_>>())
    }

    /// Copies columns to the device, each as the values on the canonic domain of its size, in
    /// bit-reversed order.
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
        let mut buffer = self.device().alloc(columns.len() * rows)?;
        let places = buffer.view_mut().cast::<u32>()?.chunks(rows)?;
        let copies = places.into_par_iter().zip(columns);
        copies
            .try_for_each(|(mut place, (_, values))| place.write(bytemuck::cast_slice(values)))?;
        // SIMD arithmetic leaves the modulus for zero.
        self.0.columns.reduce(&mut buffer)?;
        let uploaded = GpuColumn::split(self, buffer, columns.len())?.into_iter().zip(columns);
        Ok(uploaded.map(|(values, (domain, _))| Evaluation::new(*domain, values)).collect())
    }
}
