//! Proofs of several AIRs and the lookups between them, as in `p3-batch-stark`.

mod data;

pub use data::ProverData;
use limbwise_runtime::Error;
use p3_air::Air;
use p3_air::symbolic::SymbolicExpressionExt;
use p3_batch_stark::{BatchCommitments, BatchOpenedValues, BatchProof, BatchProverTranscript};
use p3_batch_stark::{BatchShape, StarkGenericConfig, StarkInstance, Val};
use p3_field::Algebra;
use p3_lookup::{InteractionSymbolicBuilder, LogUpGadget};
use tracing::debug_span;

use crate::air::{Captured, Declared};
use crate::challenger::Challenger;
use crate::hashes::Challenge;
use crate::stark::{Stark, Statement};
use crate::{Cap, Config, Hashes, Privacy, Prover, Result, StockConfig, Trace, TraceField};

type Transcript<'a, 'b, H> =
    BatchProverTranscript<'a, Challenger<'b, H>, <H as Hashes>::Val, Challenge<H>, Cap<H>>;

/// An AIR with its trace and its public values. It converts from a reference to Plonky3's
/// `StarkInstance`, and unlike that it can have a trace on the device.
#[derive(Debug)]
pub struct Instance<'a, F, A> {
    /// The AIR.
    pub air: &'a A,
    /// Its main trace.
    pub trace: Trace<'a, F>,
    /// Its public values.
    pub public_values: &'a [F],
}

impl<'a, SC: StarkGenericConfig, A> From<&'a StarkInstance<'_, SC, A>> for Instance<'a, Val<SC>, A>
where
    Val<SC>: TraceField,
{
    fn from(instance: &'a StarkInstance<'_, SC, A>) -> Self {
        let StarkInstance { air, trace, public_values } = instance;
        Self { air, trace: (*trace).into(), public_values }
    }
}

/// Proves that each trace satisfies its AIR and that the lookups balance, like
/// `p3_batch_stark::prove_batch`. `data` must come from the same prover, AIRs and heights.
///
/// # Errors
///
/// Those of [`prove`](crate::prove), and [`Error::Lookups`](crate::Error::Lookups) if the lookups do
/// not balance.
pub fn prove_batch<'a, H: Hashes, P: Privacy<H>, A>(
    prover: &Prover<H, P>,
    instances: impl IntoIterator<Item: Into<Instance<'a, H::Val, A>>>,
    data: &ProverData<H, P>,
) -> Result<BatchProof<StockConfig<H, P>>>
where
    A: Air<InteractionSymbolicBuilder<H::Val, Challenge<H>>> + 'a,
    SymbolicExpressionExt<H::Val, Challenge<H>>: Algebra<Challenge<H>>,
{
    let _span = debug_span!("prove_batch").entered();
    let instances = Vec::from_iter(instances.into_iter().map(Into::into));
    Error::check_len("instances", data.shapes.len(), instances.len())?;
    let statements = instances.iter().zip(&data.shapes).zip(&data.common.lookups);
    let statements = statements.map(|((instance, shape), lookups)| {
        let (&Instance { air, trace, public_values }, height) =
            (instance, instance.trace.height()?);
        let declared = Declared::of(air, shape.layout.preprocessed_width, height)?;
        shape.check(&declared.layout, height)?;
        Statement::new(&prover.config, declared, trace, public_values, lookups)
    });
    let (statements, preprocessed) =
        (statements.collect::<Result<_>>()?, data.preprocessed.as_ref());
    let capture = |index: usize, statement: &Statement<_>| {
        Captured::with_lookups(instances[index].air, statement.air.layout, statement.lookups)
    };
    Stark::run(prover, statements, preprocessed, capture, |mut stark| {
        prover.with_challenger(|challenger| {
            let mut transcript = Transcript::new(challenger, shape(&prover.config, &stark));
            let proof = play(&mut stark, &mut transcript).inspect_err(|_| transcript.abort())?;
            transcript.finish();
            Ok(proof)
        })
    })
}

/// Returns the batch's dimensions, which seed the Fiat-Shamir transcript.
fn shape<H: Hashes, P: Privacy<H>>(config: &Config<H, P>, stark: &Stark<H, P>) -> BatchShape {
    let layouts = || stark.tables.iter().map(|table| table.statement.air.layout);
    BatchShape {
        trace_widths: layouts().map(|layout| layout.main_width).collect(),
        public_value_counts: layouts().map(|layout| layout.num_public_values).collect(),
        preprocessed_widths: layouts().map(|layout| layout.preprocessed_width).collect(),
        has_preprocessed_commitment: stark.preprocessed.is_some(),
        num_lookup_instances: stark.tables.iter().filter(|table| table.has_lookups()).count(),
        lookup_pow_bits: config.lookup_proof_of_work_bits,
        has_randomization_commitment: Config::<H, P>::IS_HIDING,
        ood_pow_bits: config.ood_proof_of_work_bits,
    }
}

/// Plays the rounds that follow the commitment to the main traces.
fn play<H: Hashes, P: Privacy<H>>(
    stark: &mut Stark<H, P>,
    transcript: &mut Transcript<H>,
) -> Result<BatchProof<StockConfig<H, P>>> {
    let statements = || stark.tables.iter().map(|table| &table.statement);
    let mask_bits = usize::from(Config::<H, P>::IS_HIDING);
    let degree_bits = Vec::from_iter(statements().map(|s| s.log_height as usize + mask_bits));
    let main = stark.main.committed.cap.clone();
    transcript.instance_bindings(&degree_bits);
    transcript.main_phase(main.clone(), &Vec::from_iter(statements().map(|s| s.public_values)));
    transcript.preprocessed_phase(stark.preprocessed.map(|traces| traces.committed.cap.clone()));
    let (challenges, lookup_pow_witness) =
        transcript.lookup_phase(&Vec::from_iter(statements().map(|s| s.lookups)), &LogUpGadget);

    let lookup_terminals = stark.commit_permutations(challenges)?;
    let permutation = stark.permutation.as_ref().map(|committed| committed.cap.clone());
    let terminals = Vec::from_iter(lookup_terminals.iter().flatten().map(|terminal| terminal.0));
    let alpha = transcript.permutation_phase(permutation.clone(), &terminals);

    let quotients = stark.commit_quotients(alpha)?;
    let (quotient_chunks, random) = quotients.caps();
    transcript.quotient_phase(quotient_chunks.clone(), random.clone());
    let (zeta, ood_pow_witness) = transcript.ood_phase();

    let (instances, opening_proof) =
        transcript.delegate(|challenger| stark.open(&quotients, zeta, challenger))?;
    Ok(BatchProof {
        commitments: BatchCommitments { main, permutation, quotient_chunks, random },
        opened_values: BatchOpenedValues { instances },
        opening_proof,
        lookup_terminals,
        degree_bits,
        lookup_pow_witness,
        ood_pow_witness,
    })
}
