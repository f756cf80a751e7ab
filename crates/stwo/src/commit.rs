//! Commits to a trace in host memory, with the GPU's work hidden behind the upload.

use limbwise_runtime::Result;
use stwo::core::channel::MerkleChannel;
use stwo::core::fields::m31::BaseField;
use stwo::core::utils::MaybeOwned;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::backend::{BackendForChannel, Column};
use stwo::prover::poly::BitReversedOrder;
use stwo::prover::poly::circle::{CircleEvaluation, PolyOps};
use stwo::prover::{CommitmentSchemeProver, CommitmentTreeProver};
use tracing::debug_span;

use crate::ops::{Batched, GpuHasher};
use crate::{Evaluation, Gpu, GpuBackend};

/// A batch has about this many cells, which keeps the bus busy while the host launches kernels.
const BATCH_CELLS: usize = 1 << 23;

impl Gpu {
    /// Uploads a trace and commits to it as the scheme's next tree, like [`Self::upload`] and a tree
    /// builder. It is faster, because each batch of columns is interpolated, extended and hashed while
    /// the next is uploaded.
    ///
    /// Returns the uploaded columns, for [`Logup`](crate::Logup).
    ///
    /// # Errors
    ///
    /// Those of [`Self::run`]. The scheme and the channel are then unchanged.
    pub fn commit<MC: MerkleChannel<H: GpuHasher>>(
        &self,
        trace: &[CircleEvaluation<SimdBackend, BaseField, BitReversedOrder>],
        scheme: &mut CommitmentSchemeProver<GpuBackend, MC>,
        channel: &mut MC::C,
    ) -> Result<Vec<Evaluation>>
    where
        GpuBackend: BackendForChannel<MC>,
    {
        let _span = debug_span!("commit", columns = trace.len()).entered();
        // A lifted tree hashes its columns by length.
        let mut order = Vec::from_iter(0..trace.len());
        order.sort_by_key(|&index| trace[index].len());
        let Some(&longest) = order.last() else {
            return self.run(|| scheme.tree_builder().commit(channel)).map(|()| Vec::new());
        };
        let (config, twiddles) = (scheme.config, scheme.twiddles);
        let log_blowup = config.fri_config.log_blowup_factor;
        let log_extended = trace[longest].domain.log_size().saturating_add(log_blowup);

        let (bus, mut rest, mut done) = (self.0.bus.get()?, &order[..], Vec::new());
        let mut next_batch = |rate: usize| {
            let mut cells = 0;
            let is_short = |&&index: &&usize| {
                cells += trace[index].len();
                cells < BATCH_CELLS
            };
            let count = (rest.iter().take_while(is_short).count() + 1).next_multiple_of(rate);
            let batch = rest.split_off(..count.min(rest.len())).unwrap_or_default();
            let uploaded = self.upload_over(bus, batch.iter().map(|&index| &trace[index]))?;
            let polys = GpuBackend::evaluate_polynomials(
                GpuBackend::interpolate_columns(uploaded.clone(), twiddles),
                log_blowup,
                twiddles,
                scheme.store_polynomials_coefficients,
                &scheme.base_column_pool,
            );
            let extended = polys.iter().map(|poly| poly.evals.values.clone()).collect();
            done.extend(batch.iter().zip(uploaded.into_iter().zip(polys)));
            Ok(extended)
        };
        let log_size = config.lifting_log_size.unwrap_or(log_extended);
        let commitment =
            self.run(|| MC::H::tree(self, trace.len(), log_size, &mut next_batch))??;

        done.sort_unstable_by_key(|&(index, _)| index);
        let (uploaded, polynomials) = done.into_iter().map(|(_, column)| column).unzip();
        let tree = MaybeOwned::Owned(CommitmentTreeProver { polynomials, commitment });
        self.run(|| scheme.commit_tree(tree, channel))?;
        Ok(uploaded)
    }
}
