//! Commits to a trace in host memory, with the GPU's work hidden behind the upload.

use limbwise_runtime::Result;
use stwo::core::channel::MerkleChannel;
use stwo::core::fields::m31::BaseField;
use stwo::core::utils::MaybeOwned;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::poly::BitReversedOrder;
use stwo::prover::poly::circle::{CircleEvaluation, PolyOps};
use stwo::prover::{CommitmentSchemeProver, CommitmentTreeProver};
use tracing::debug_span;

use crate::ops::{Absorb, Batched, GpuHasher};
use crate::{Evaluation, Gpu, GpuBackend};

/// A batch has columns of one length, and up to this many cells. Smaller batches take more launches,
/// and larger ones leave more work for after the upload.
const BATCH_CELLS: usize = 1 << 24;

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
        let rows = |index: &usize| trace[*index].domain.size();
        let mut order = Vec::from_iter(0..trace.len());
        order.sort_by_key(rows);
        let Some(&longest) = order.last() else {
            return self.run(|| scheme.tree_builder().commit(channel)).map(|()| Vec::new());
        };
        let (config, twiddles) = (scheme.config, scheme.twiddles);
        let log_blowup = config.fri_config.log_blowup_factor;
        let log_extended = trace[longest].domain.log_size().saturating_add(log_blowup);

        let lengths = order.chunk_by(|a, b| rows(a) == rows(b));
        let batches = Vec::from_iter(
            lengths.flat_map(|equal| equal.chunks(BATCH_CELLS.div_ceil(rows(&equal[0])))),
        );
        let words = |&index: &usize| bytemuck::cast_slice(trace[index].values.as_slice());
        let parts = Vec::from_iter(batches.iter().map(|batch| batch.iter().map(words).collect()));
        let mut done = Vec::new();
        let mut feed = |absorb: Absorb| {
            self.0.bus.get()?.upload_each(&parts, |position, buffer| {
                let batch = batches[position];
                let domains = Vec::from_iter(batch.iter().map(|&index| trace[index].domain));
                let uploaded = self.on_domains(buffer, &domains)?;
                let polys = GpuBackend::evaluate_polynomials(
                    GpuBackend::interpolate_columns(uploaded.clone(), twiddles),
                    log_blowup,
                    twiddles,
                    scheme.store_polynomials_coefficients,
                    &scheme.base_column_pool,
                );
                absorb(polys.iter().map(|poly| poly.evals.values.clone()).collect())?;
                done.extend(batch.iter().zip(uploaded.into_iter().zip(polys)));
                Ok(())
            })
        };
        let log_size = config.lifting_log_size.unwrap_or(log_extended);
        let commitment = self.run(|| MC::H::tree(self, trace.len(), log_size, &mut feed))??;

        done.sort_unstable_by_key(|&(index, _)| index);
        let (uploaded, polynomials) = done.into_iter().map(|(_, column)| column).unzip();
        let tree = MaybeOwned::Owned(CommitmentTreeProver { polynomials, commitment });
        self.run(|| scheme.commit_tree(tree, channel))?;
        Ok(uploaded)
    }
}
