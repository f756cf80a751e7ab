//! `limbwise verify`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use limbwise_circom::{Error, KeyKind, public_from_json};

use crate::system::{System, for_kind};
use crate::{input, test_key};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The key that `snarkjs zkey export verificationkey` wrote
    #[arg(value_name = "VERIFICATION_KEY.json")]
    key: PathBuf,
    /// The public signals
    #[arg(value_name = "PUBLIC.json")]
    public: PathBuf,
    /// The proof
    #[arg(value_name = "PROOF.json")]
    proof: PathBuf,
    #[command(flatten)]
    test_key: test_key::Options,
}

/// Acceptance, or the reason for a rejection.
pub(crate) type Verdict = Result<()>;

/// An error means that the files could not be understood, and so there is no verdict.
pub(crate) fn run(arguments: &Arguments) -> Result<Verdict> {
    // The key is read once, as it may be a pipe.
    let (kind, key) =
        input::json(&arguments.key, |json| Ok((KeyKind::of_verification_key(&json)?, json)))?;
    for_kind!(kind, judge(key, arguments))
}

fn judge<S: System>(key: Vec<u8>, arguments: &Arguments) -> Result<Verdict> {
    let key =
        usable_key::<S>(key, arguments.test_key).with_context(|| input::name(&arguments.key))?;
    let public = understood(input::json(&arguments.public, |json| public_from_json(&json)))?;
    let proof = understood(input::json(&arguments.proof, |json| S::read_proof(&json)))?;
    Ok(public.and_then(|public| Ok(S::verify(&key, &public, &proof?)?)))
}

fn usable_key<S: System>(json: Vec<u8>, options: test_key::Options) -> Result<S::VerificationKey> {
    let key = S::read_verification_key(&json)?;
    if !options.allow_test_key {
        S::check_contributions(&key).map_err(test_key::refusal)?;
    }
    Ok(key)
}

/// A well-formed file with a value outside its field or group is a false claim, not an error.
fn understood<T>(read: Result<T>) -> Result<Result<T>> {
    use Error::{NotBelowModulus, NotInSubgroup, NotOnCurve};
    match read.as_ref().map_err(anyhow::Error::downcast_ref) {
        Ok(_) | Err(Some(NotBelowModulus { .. } | NotOnCurve { .. } | NotInSubgroup { .. })) => {
            Ok(read)
        }
        Err(_) => read.map(Ok),
    }
}
