//! Describes the proofs that a prover will make, so that their programs can be loaded ahead.

use limbwise_field_cuda::{Field, Vectors};
use limbwise_msm::Precompute;
use limbwise_ntt::{Batch, Ntt};
use limbwise_runtime::{Device, Variant};

use crate::snark::schedule::full_batch;
use crate::snark::store::batch;

/// The size of a circuit, and the way in which it will be proved on one device. A key's header is
/// enough to fill this in.
#[derive(Clone, Copy, Debug)]
pub struct Workload {
    /// The base-2 logarithm of the domain's size.
    pub log_size: u32,
    /// The number of values in a witness.
    pub witness_len: usize,
    /// The precomputation that the prover will be asked for.
    pub precompute: Precompute,
    /// The most witnesses that one call will get.
    pub proofs: usize,
}

impl Workload {
    /// Returns the number of proofs in the largest batch.
    pub fn batch_len(&self) -> usize {
        self.proofs.clamp(1, full_batch(self.log_size))
    }

    /// Lists the programs of the polynomial store. A batch may shrink to a single proof.
    pub(crate) fn store_programs<F: Field>(&self, device: &Device) -> Vec<Variant> {
        let transforms = |count| {
            let batch = if count > 1 { Batch::Columns } else { Batch::Rows };
            Ntt::<F>::programs(device, self.log_size, batch, count)
        };
        // The shortest and the longest batch may need different kernels.
        let counts = [self.batch_len().min(2), self.batch_len(), 1];
        let mut all = Vec::from_iter(counts.into_iter().flat_map(transforms));
        all.extend(Vectors::<F>::programs());
        all.push(batch::Kernels::<F>::variant("", batch::program::<F>()));
        all
    }
}
