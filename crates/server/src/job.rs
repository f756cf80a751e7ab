//! What goes into a job, and what comes out.

use bytes::Bytes;
use limbwise_engine::witness::Error as ProgramError;
use limbwise_engine::{Error, Proof, PublicSignals};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::error::with_causes;

/// Whoever has the id can read the result, so it is a random UUID, and is never logged.
pub(crate) type JobId = uuid::Uuid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// An `input.json`.
    Input,
    /// A `.wtns`.
    Witness,
}

/// The secret part of a job. It has no `Debug`, so that no log can show it.
#[derive(Clone)]
pub(crate) struct Body {
    pub(crate) format: Format,
    pub(crate) bytes: Bytes,
}

pub(crate) type Outcome = Result<Proved, Failure>;

#[derive(Clone, Debug)]
pub(crate) enum Status {
    Queued,
    Running,
    Ended(Outcome),
}

/// A verified proof, as snarkjs' `fullProve` returns it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Proved {
    /// The contents of `proof.json`.
    #[schema(value_type = Object)]
    pub(crate) proof: Box<RawValue>,
    /// The contents of `public.json`.
    #[schema(value_type = Vec<String>)]
    pub(crate) public_signals: Box<RawValue>,
}

/// Why a job has no proof. The message holds no value of its input or its witness.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) fault: Fault,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Fault {
    /// The body is not a file of its format.
    Malformed,
    /// The body does not fit the circuit, or does not satisfy it.
    Unprovable,
    /// The worker's files or its machine are to blame, so another worker may succeed.
    Server,
}

impl Proved {
    pub(crate) fn new(proof: &Proof, public_signals: &PublicSignals) -> Self {
        // No string in these files has a space.
        let compact = |json: String| {
            RawValue::from_string(json.split_whitespace().collect()).expect("the engine's JSON")
        };
        Self { proof: compact(proof.to_json()), public_signals: compact(public_signals.to_json()) }
    }
}

impl Fault {
    pub(crate) fn because(self, message: impl Into<String>) -> Failure {
        Failure { fault: self, message: message.into() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use ProgramError::{Json, MemoryLimit, TimeLimit};

        let fault = match &error {
            Error::BadInput(_) | Error::BadSignals(Json { .. }) => Fault::Malformed,
            Error::BadSignals(_)
            | Error::BadWitness(_)
            | Error::WitnessProgram(TimeLimit { .. } | MemoryLimit { .. }) => Fault::Unprovable,
            _ => Fault::Server,
        };
        fault.because(with_causes(&error))
    }
}

impl From<ProgramError> for Failure {
    fn from(error: ProgramError) -> Self {
        Error::from(error).into()
    }
}
