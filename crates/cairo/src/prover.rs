//! stwo-cairo's transcript, on the GPU backend.

use std::sync::mpsc;
use std::{fmt, thread};

use cairo_air::claims::lookup_sum;
use cairo_air::relations::CommonLookupElements;
use cairo_air::verifier::INTERACTION_POW_BITS;
use limbwise_stwo::{Evaluation, GpuBackend, Stage, prove_ex};
use num_traits::Zero;
use stwo::core::channel::Channel;
use stwo::core::poly::circle::CanonicCoset;
use stwo::core::proof_of_work::GrindOps;
use stwo::core::utils::MaybeOwned;
use stwo::prover::backend::BackendForChannel;
use stwo::prover::mempool::BaseColumnPool;
use stwo::prover::poly::circle::PolyOps;
use stwo::prover::poly::twiddles::TwiddleTree;
use stwo::prover::{CommitmentSchemeProver, CommitmentTreeProver, ComponentProver};
use tracing::debug_span;

use crate::components::{self, unnamed};
use crate::parameters::{self, MAX_LOG_DOMAIN};
use crate::trace::Plan;
use crate::verifier::verify_with_root;
use crate::{
    CairoChannel, CairoProof, CairoProofForRustVerifier, Error, Gpu, MainTrace, ProverInput,
    ProverParameters, Result, Statement, TraceWriter,
};

const STAGES: [Stage; 3] = [Stage::Constraints, Stage::Interaction, Stage::Multiplicities];

/// Proves any number of runs under one set of parameters, and keeps their preprocessed tree on the
/// GPU. The crate's documentation has an example.
pub struct Prover<MC: CairoChannel>
where
    GpuBackend: BackendForChannel<MC>,
{
    parameters: ProverParameters,
    writer: TraceWriter,
    twiddles: TwiddleTree<GpuBackend>,
    preprocessed: CommitmentTreeProver<GpuBackend, MC>,
}

impl<MC: CairoChannel> Prover<MC>
where
    GpuBackend: BackendForChannel<MC>,
{
    /// Generates the preprocessed trace, and commits to it.
    ///
    /// # Errors
    ///
    /// [`Error::BadParameters`] if they name another channel than `MC` or a size that the circle
    /// lacks, and [`Error::TooLarge`] if the tree does not fit on the GPU.
    pub fn new(gpu: &Gpu, parameters: ProverParameters) -> Result<Self> {
        parameters::check::<MC>(&parameters)?;
        let (writer, config) =
            (TraceWriter::new(gpu, parameters.preprocessed_trace)?, parameters.pcs_config);
        let twiddles =
            GpuBackend::precompute_twiddles(CanonicCoset::new(MAX_LOG_DOMAIN).half_coset());
        let preprocessed = gpu.run(|| {
            CommitmentTreeProver::new(
                GpuBackend::interpolate_columns(writer.preprocessed.clone(), &twiddles),
                config.fri_config.log_blowup_factor,
                &twiddles,
                parameters.store_polynomials_coefficients,
                config.lifting_log_size,
                &BaseColumnPool::new(),
            )
        })?;
        Ok(Self { parameters, writer, twiddles, preprocessed })
    }

    /// Returns the proof that upstream's `prove_cairo` returns. The first run that uses a component
    /// compiles its kernels, unless they are in the kernel cache.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidRun`] if the input breaks a rule of the VM, [`Error::MissingTable`] if it needs a
    /// larger preprocessed trace, and [`Error::TooLarge`] if it does not fit on the GPU. The prover is
    /// still usable after each of them.
    pub fn prove(&self, input: ProverInput) -> Result<CairoProof<MC::H>> {
        self.prove_planned(self.writer.plan(input)?)
    }

    /// Proves one input after another. While the GPU proves one, another thread takes the next from
    /// `inputs` and does the host's part of its trace. So `inputs` may read files or run programs.
    ///
    /// `take` gets each result as soon as it exists: the input's proof, its own error, or an error of
    /// [`Self::prove`].
    ///
    /// # Errors
    ///
    /// The first error of `take`, after which nothing more is proved.
    pub fn prove_each<E>(
        &self,
        inputs: impl IntoIterator<Item = Result<ProverInput>, IntoIter: Send>,
        take: impl FnMut(Result<CairoProof<MC::H>>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (writer, mut inputs) = (&self.writer, inputs.into_iter());
        thread::scope(|scope| {
            let (sender, plans) = mpsc::sync_channel(0);
            scope.spawn(move || {
                inputs.try_for_each(|input| {
                    sender.send(input.and_then(|input| writer.plan(input))).ok()
                })
            });
            plans.into_iter().map(|plan| self.prove_planned(plan?)).try_for_each(take)
        })
    }

    /// Like [`verify`](crate::verify), for a proof under this prover's parameters. It takes the root of
    /// the preprocessed tree from the GPU.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] for a false proof.
    pub fn verify(&self, proof: CairoProofForRustVerifier<MC::H>) -> Result<Statement> {
        let root = self.writer.gpu.run(|| self.preprocessed.commitment.root())?;
        verify_with_root::<MC>(proof, &self.parameters, || root.to_string())
    }

    fn prove_planned(&self, plan: Plan) -> Result<CairoProof<MC::H>> {
        let trace = self.writer.write_planned(plan, self.parameters.channel_salt, &STAGES)?;
        self.writer.gpu.run(|| self.prove_trace(trace))?
    }

    fn prove_trace(&self, MainTrace { claim, columns }: MainTrace) -> Result<CairoProof<MC::H>> {
        let ProverParameters { channel_salt, pcs_config, .. } = self.parameters;
        let (channel, ids) = (&mut MC::C::default(), &self.writer.ids);
        channel.mix_felts(&[channel_salt.into()]);
        pcs_config.mix_into(channel);
        let mut scheme = CommitmentSchemeProver::<_, MC>::new(pcs_config, &self.twiddles);
        scheme.store_polynomials_coefficients = self.parameters.store_polynomials_coefficients;
        scheme.commit_tree(MaybeOwned::Borrowed(&self.preprocessed), channel);
        let mut commit = |columns: Vec<Evaluation>, channel: &mut MC::C| {
            let _span = debug_span!("commit").entered();
            let mut tree = scheme.tree_builder();
            tree.extend_evals(columns);
            tree.commit(channel);
        };

        claim.mix_into::<MC>(channel);
        commit(columns.clone(), channel);
        let interaction_pow = GpuBackend::grind(channel, INTERACTION_POW_BITS);
        channel.mix_u64(interaction_pow);
        let relations = CommonLookupElements::draw(channel);

        let (unsummed, mut logup) =
            (components::build(&claim, &relations, None, ids)?, self.writer.logup()?);
        logup.add_all(&unnamed(components::list(&unsummed)), &{ columns })?;
        let (interaction, sums): (Vec<_>, Vec<_>) = logup.finish()?.into_iter().unzip();
        let mut sums = sums.into_iter();
        let interaction_claim = components::interaction_claim(&claim, || {
            sums.next().expect("each component has a sum")
        });
        if !lookup_sum(&claim, &relations, &interaction_claim).is_zero() {
            return Err(Error::InvalidRun(
                "its steps do not match its memory, or each other".to_owned(),
            ));
        }
        interaction_claim.mix_into(channel);
        commit(interaction.into_iter().flatten().collect(), channel);

        let all = components::build(&claim, &relations, Some(&interaction_claim), ids)?;
        let provers =
            components::list(&all).into_iter().map(|one| one.component as &dyn ComponentProver<_>);
        let include_all = self.parameters.include_all_preprocessed_columns;
        let extended_stark_proof = prove_ex(&Vec::from_iter(provers), channel, scheme, include_all)
            .map_err(|_| {
                Error::InvalidRun("a step or a builtin breaks its constraints".to_owned())
            })?;
        Ok(CairoProof {
            claim,
            interaction_pow,
            interaction_claim,
            extended_stark_proof,
            channel_salt,
            preprocessed_trace_variant: self.parameters.preprocessed_trace,
        })
    }
}

impl<MC: CairoChannel> fmt::Debug for Prover<MC>
where
    GpuBackend: BackendForChannel<MC>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prover").field("parameters", &self.parameters).finish_non_exhaustive()
    }
}
