//! `limbwise verify`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use limbwise_circom::{Error, KeyKind, public_from_json};

use crate::input;
use crate::system::{System, for_kind};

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
}

/// Acceptance, or the reason for a rejection.
pub(crate) type Verdict = Result<()>;

/// An error means that the files could not be understood, and so there is no verdict.
pub(crate) fn run(arguments: &Arguments) -> Result<Verdict> {
    // The key is read once, as it may be a pipe.
    let (kind, key) = input::json(&arguments.key, |json| {
        Ok((KeyKind::of_verification_key(json)?, json.to_vec()))
    })?;
    for_kind!(kind, judge(&key, arguments))
}

fn judge<S: System>(key: &[u8], arguments: &Arguments) -> Result<Verdict> {
    let key = S::read_verification_key(key).with_context(|| arguments.key.display().to_string())?;
    let public = understood(input::json(&arguments.public, public_from_json))?;
    let proof = understood(input::json(&arguments.proof, S::read_proof))?;
    Ok(public.and_then(|public| Ok(S::verify(&key, &public, &proof?)?)))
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
