//! The commitments and transcript steps around stwo's `prove` and `verify`.

use stwo::core::air::Component;
use stwo::core::channel::{Channel, MerkleChannel};
use stwo::core::fields::qm31::QM31;
use stwo::core::fri::FriConfig;
use stwo::core::pcs::{CommitmentSchemeVerifier, PcsConfig, TreeVec};
use stwo::core::poly::circle::CanonicCoset;
use stwo::core::proof::StarkProof;
use stwo::core::utils::MaybeOwned;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
use stwo::core::verifier::{self, VerificationError};
use stwo::prover::backend::BackendForChannel;
use stwo::prover::mempool::BaseColumnPool;
use stwo::prover::poly::twiddles::TwiddleTree;
use stwo::prover::{
    CommitmentSchemeProver, CommitmentTreeProver, ComponentProver, ProvingError, prove,
};
use stwo_constraint_framework::FrameworkComponent;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;

use crate::{Air, Column, Statement, Trace, simd_interaction};

/// Whether the commitment scheme keeps each column's coefficients.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs)]
pub enum Coefficients {
    Stored,
    Dropped,
}

/// Copies `SimdBackend` columns to another backend.
pub type Upload<B> = Box<dyn Fn(&[Column]) -> Trace<B> + Send + Sync>;

/// stwo's `prove`, or another function with its signature.
pub type Driver<B, MC> = fn(
    &[&dyn ComponentProver<B>],
    &mut <MC as MerkleChannel>::C,
    CommitmentSchemeProver<'_, B, MC>,
) -> Result<StarkProof<<MC as MerkleChannel>::H>, ProvingError>;

/// The benchmarks' configuration: a blow-up of 2, 80 queries and 20 bits of proof of work.
pub fn benchmark_config() -> PcsConfig {
    PcsConfig { pow_bits: 20, fri_config: FriConfig::new(0, 1, 80, 1), lifting_log_size: None }
}

/// A proof of a [`Statement`].
#[derive(Clone, Debug)]
pub struct Proof<H: MerkleHasherLifted> {
    salt: u64,
    sums: Vec<QM31>,
    /// The proof that `prove` returned.
    pub stark: StarkProof<H>,
    /// The channel's next draw after the proof, which shows the final state of the transcript.
    pub next_draw: QM31,
}

/// A prover of one statement. It keeps what all proofs share: the twiddles, the preprocessed tree and a
/// memory pool for columns.
pub struct Prover<B: BackendForChannel<MC>, MC: MerkleChannel> {
    statement: Statement,
    config: PcsConfig,
    coefficients: Coefficients,
    upload: Upload<B>,
    driver: Driver<B, MC>,
    twiddles: TwiddleTree<B>,
    ids: Vec<PreProcessedColumnId>,
    preprocessed: CommitmentTreeProver<B, MC>,
    pool: BaseColumnPool<B>,
}

impl<B: BackendForChannel<MC>, MC: MerkleChannel> Prover<B, MC>
where
    FrameworkComponent<Air>: ComponentProver<B>,
{
    /// Precomputes the twiddles, and commits to the preprocessed columns.
    pub fn new(
        statement: &Statement,
        config: PcsConfig,
        coefficients: Coefficients,
        upload: Upload<B>,
    ) -> Self {
        let blowup = config.fri_config.log_blowup_factor;
        let largest = config.lifting_log_size.unwrap_or(statement.largest_log_size() + blowup);
        let twiddles = B::precompute_twiddles(CanonicCoset::new(largest).half_coset());
        let ((ids, columns), pool) = (statement.preprocessed(), BaseColumnPool::new());
        let preprocessed = CommitmentTreeProver::new(
            B::interpolate_columns(upload(&columns), &twiddles),
            blowup,
            &twiddles,
            coefficients == Coefficients::Stored,
            config.lifting_log_size,
            &pool,
        );
        let statement = statement.clone();
        Self {
            statement,
            config,
            coefficients,
            upload,
            driver: prove,
            twiddles,
            ids,
            preprocessed,
            pool,
        }
    }

    /// Replaces stwo's `prove` by `driver`.
    #[must_use]
    pub fn driven_by(self, driver: Driver<B, MC>) -> Self {
        Self { driver, ..self }
    }

    /// Proves a trace from the host, with the interaction trace from stwo's `LogupTraceGenerator`. The
    /// salt is mixed into the channel, so each salt gives different challenges.
    ///
    /// # Errors
    ///
    /// [`ProvingError::ConstraintsNotSatisfied`] if the trace is not valid.
    pub fn prove(&self, trace: &[Column], salt: u64) -> Result<Proof<MC::H>, ProvingError> {
        self.prove_with((self.upload)(trace), salt, |airs| {
            let (interaction, sums) = simd_interaction(airs, trace);
            Ok(((self.upload)(&interaction), sums))
        })
    }

    /// Proves a trace that is already on the backend. If the statement has lookups, `interaction`
    /// returns the interaction trace and each AIR's claimed sum.
    ///
    /// # Errors
    ///
    /// The errors of `interaction`, and [`ProvingError::ConstraintsNotSatisfied`] if the trace is not
    /// valid.
    pub fn prove_with<E: From<ProvingError>>(
        &self,
        trace: Trace<B>,
        salt: u64,
        interaction: impl FnOnce(&[Air]) -> Result<(Trace<B>, Vec<QM31>), E>,
    ) -> Result<Proof<MC::H>, E> {
        let commit_trace = |scheme: &mut CommitmentSchemeProver<B, MC>, channel: &mut MC::C| {
            commit(trace, scheme, channel);
            Ok(())
        };
        self.prove_committing(commit_trace, salt, |airs, ()| interaction(airs))
    }

    /// Like [`Self::prove_with`], for a trace that `commit_trace` commits to. What that returns is
    /// passed on to `interaction`.
    ///
    /// # Errors
    ///
    /// Those of `commit_trace` and of [`Self::prove_with`].
    pub fn prove_committing<Kept, E: From<ProvingError>>(
        &self,
        commit_trace: impl FnOnce(&mut CommitmentSchemeProver<B, MC>, &mut MC::C) -> Result<Kept, E>,
        salt: u64,
        interaction: impl FnOnce(&[Air], Kept) -> Result<(Trace<B>, Vec<QM31>), E>,
    ) -> Result<Proof<MC::H>, E> {
        let channel = &mut MC::C::default();
        channel.mix_u64(salt);
        let mut scheme =
            CommitmentSchemeProver::with_memory_pool(self.config, &self.twiddles, &self.pool);
        if self.coefficients == Coefficients::Stored {
            scheme.set_store_polynomials_coefficients();
        }
        scheme.commit_tree(MaybeOwned::Borrowed(&self.preprocessed), channel);
        let kept = self.statement.looks_up().then_some(commit_trace(&mut scheme, channel)?);

        let (airs, mut sums) = (self.statement.airs(channel), Vec::new());
        if let Some(kept) = kept {
            let columns;
            (columns, sums) = interaction(&airs, kept)?;
            channel.mix_felts(&sums);
            commit(columns, &mut scheme, channel);
        }

        let components = self.statement.components(&self.ids, airs, &sums);
        let provers = Vec::from_iter(components.iter().map(|air| air as &dyn ComponentProver<B>));
        let stark = (self.driver)(&provers, channel, scheme)?;
        Ok(Proof { salt, sums, stark, next_draw: channel.draw_secure_felt() })
    }
}

/// Commits to columns as the scheme's next tree.
pub fn commit<B: BackendForChannel<MC>, MC: MerkleChannel>(
    columns: Trace<B>,
    scheme: &mut CommitmentSchemeProver<B, MC>,
    channel: &mut MC::C,
) {
    let mut tree = scheme.tree_builder();
    tree.extend_evals(columns);
    tree.commit(channel);
}

/// Runs stwo's verifier, and checks that the claimed sums of the lookups cancel.
///
/// # Errors
///
/// [`VerificationError::InvalidStructure`] if the sums do not cancel, and any error of stwo's verifier.
pub fn verify<MC: MerkleChannel>(
    statement: &Statement,
    Proof { salt, sums, stark, .. }: Proof<MC::H>,
) -> Result<(), VerificationError> {
    if sums.iter().sum::<QM31>() != QM31::default() {
        return Err(VerificationError::InvalidStructure("the lookups do not balance".to_owned()));
    }
    let (ids, preprocessed) = statement.preprocessed();
    let layout = statement.components(&ids, statement.airs(&mut MC::C::default()), &sums);
    let mut sizes = TreeVec::concat_cols(layout.iter().map(|c| c.trace_log_degree_bounds()));
    sizes[0] = preprocessed.iter().map(|column| column.domain.log_size()).collect();

    let (channel, mut scheme) =
        (&mut MC::C::default(), CommitmentSchemeVerifier::<MC>::new(stark.config));
    channel.mix_u64(salt);
    scheme.commit(stark.commitments[0], &sizes[0], channel);
    scheme.commit(stark.commitments[1], &sizes[1], channel);
    let airs = statement.airs(channel);
    if statement.looks_up() {
        channel.mix_felts(&sums);
        scheme.commit(stark.commitments[2], &sizes[2], channel);
    }
    let components = statement.components(&ids, airs, &sums);
    let components = Vec::from_iter(components.iter().map(|air| air as &dyn Component));
    verifier::verify(&components, channel, &mut scheme, stark)
}
