//! Proofs of one AIR, as in `p3-uni-stark`.

use limbwise_runtime::Error;
use p3_air::symbolic::SymbolicAirBuilder;
use p3_air::{Air, BaseAir};
use p3_matrix::Matrix;
use p3_uni_stark::{
    Commitments, PreprocessedVerifierKey, Proof, StarkProverTranscript, StarkShape,
};
use tracing::debug_span;

use crate::air::{Captured, Declared};
use crate::challenger::Challenger;
use crate::hashes::Challenge;
use crate::masks::Secrecy;
use crate::stark::{Stark, Statement, Table};
use crate::trace::CommittedTraces;
use crate::{Config, Hashes, Privacy, Prover, Result, StockConfig, Trace};

type Transcript<'a, 'b, H> =
    StarkProverTranscript<'a, Challenger<'b, H>, <H as Hashes>::Val, Challenge<H>>;
type SetUp<H, P> = (Preprocessed<H>, PreprocessedVerifierKey<StockConfig<H, P>>);

/// The committed preprocessed columns of an AIR, which stay on the device for any number of proofs.
#[derive(Debug)]
pub struct Preprocessed<H: Hashes>(CommittedTraces<H>);

/// Commits to an AIR's preprocessed trace of `2^degree_bits` rows, like
/// `p3_uni_stark::setup_preprocessed`. Returns `None` if the AIR has none.
///
/// For hiding proofs the commitment has random salts, so the verifier needs the key that is returned here.
///
/// # Errors
///
/// [`Error::Runtime`](crate::Error::Runtime) if the trace has another height or one that the
/// configuration does not allow, or if the device is full.
pub fn setup_preprocessed<H: Hashes, P: Privacy<H>>(
    prover: &Prover<H, P>,
    air: &impl BaseAir<H::Val>,
    degree_bits: usize,
) -> Result<Option<SetUp<H, P>>> {
    let Some(trace) = air.preprocessed_trace().filter(|trace| trace.width > 0) else {
        return Ok(None);
    };
    let log_height = prover.config.log_height(trace.height(), 1)? as usize;
    Error::check_len("log height of a preprocessed trace", degree_bits, log_height)?;
    let traces = prover.commit_traces(&[((&trace).into(), false)], Secrecy::Public)?;
    let key = PreprocessedVerifierKey {
        width: trace.width,
        degree_bits: degree_bits + usize::from(Config::<H, P>::IS_HIDING),
        commitment: traces.committed.cap.clone(),
    };
    Ok(Some((Preprocessed(traces), key)))
}

/// Proves that a trace satisfies an AIR, like `p3_uni_stark::prove`. The [crate's page](crate) has an
/// example.
///
/// # Errors
///
/// - [`Error::FalseTrace`](crate::Error::FalseTrace) if it does not.
/// - [`Error::Runtime`](crate::Error::Runtime) if the device is full, or if the trace's shape does not
///   fit the AIR or the configuration.
/// - [`Error::Periodic`](crate::Error::Periodic) and [`Error::Unsupported`](crate::Error::Unsupported)
///   for an AIR that Plonky3 refuses too.
pub fn prove<'a, H: Hashes, P: Privacy<H>>(
    prover: &Prover<H, P>,
    air: &impl Air<SymbolicAirBuilder<H::Val, Challenge<H>>>,
    trace: impl Into<Trace<'a, H::Val>>,
    public_values: &[H::Val],
) -> Result<Proof<StockConfig<H, P>>> {
    prove_with_preprocessed(prover, air, trace, public_values, None)
}

/// Like [`prove`], for an AIR whose preprocessed trace [`setup_preprocessed`] has committed to, with
/// the same prover.
///
/// # Errors
///
/// Those of [`prove`].
pub fn prove_with_preprocessed<'a, H: Hashes, P: Privacy<H>>(
    prover: &Prover<H, P>,
    air: &impl Air<SymbolicAirBuilder<H::Val, Challenge<H>>>,
    trace: impl Into<Trace<'a, H::Val>>,
    public_values: &[H::Val],
    preprocessed: Option<&Preprocessed<H>>,
) -> Result<Proof<StockConfig<H, P>>> {
    let _span = debug_span!("prove").entered();
    let (trace, preprocessed) = (trace.into(), preprocessed.map(|preprocessed| &preprocessed.0));
    let matrix = preprocessed.map(|traces| &traces.committed.matrices[0]);
    let declared = Declared::of(air, matrix.map_or(0, |matrix| matrix.width), trace.height()?)?;
    let statement = Statement::new(&prover.config, declared, trace, public_values, &[])?;
    let capture = |_, statement: &Statement<_>| Ok(Captured::of(air, statement.air.layout));
    Stark::run(prover, vec![statement], preprocessed, capture, |stark| {
        let shape = shape(&prover.config, air, &stark.tables[0]);
        prover.with_challenger(|challenger| {
            let degree_bits = shape.log_ext_degree;
            let mut transcript = Transcript::new(challenger, shape);
            let proof =
                play(&stark, degree_bits, &mut transcript).inspect_err(|_| transcript.abort())?;
            transcript.finish();
            Ok(proof)
        })
    })
}

/// Returns the proof's dimensions, which seed the Fiat-Shamir transcript.
fn shape<H: Hashes, P: Privacy<H>>(
    config: &Config<H, P>,
    air: &impl BaseAir<H::Val>,
    table: &Table<H::Val>,
) -> StarkShape {
    let (log_height, is_hiding) = (table.statement.log_height as usize, Config::<H, P>::IS_HIDING);
    StarkShape::new(
        air,
        table.statement.air.layout.preprocessed_width,
        log_height + usize::from(is_hiding),
        log_height,
        1 << table.log_chunks,
        is_hiding,
        config.ood_proof_of_work_bits,
    )
}

/// Plays the rounds that follow the commitment to the trace.
fn play<H: Hashes, P: Privacy<H>>(
    stark: &Stark<H, P>,
    degree_bits: usize,
    transcript: &mut Transcript<H>,
) -> Result<Proof<StockConfig<H, P>>> {
    let trace = stark.main.committed.cap.clone();
    let preprocessed = stark.preprocessed.map(|traces| traces.committed.cap.clone());
    let public_values = stark.tables[0].statement.public_values;
    let alpha = transcript.constraint_phase(trace.clone(), preprocessed, public_values);

    let quotients = stark.commit_quotients(alpha)?;
    let (quotient_chunks, random) = quotients.caps();
    let (zeta, witness) = transcript.ood_phase(quotient_chunks.clone(), random.clone());

    let (mut opened, opening_proof) =
        transcript.delegate(|challenger| stark.open(&quotients, zeta, challenger))?;
    Ok(Proof {
        commitments: Commitments { trace, quotient_chunks, random },
        opened_values: opened.remove(0).base_opened_values,
        opening_proof,
        degree_bits,
        ood_pow_witness: witness.unwrap_or_default(),
    })
}
