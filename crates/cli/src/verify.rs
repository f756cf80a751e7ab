//! `limbwise verify`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use limbwise_engine::{Error, VerificationKey};

use crate::{Verdict, input, test_key};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The key that `zkey export verificationkey` wrote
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

/// An outer error means that the files could not be understood, so there is no verdict.
pub(crate) fn run(arguments: &Arguments) -> Result<Verdict> {
    let test_keys = arguments.test_key.policy();
    let key = input::json(&arguments.key, VerificationKey::from_json)?;
    let usable = key.check_contributions(test_keys).map_err(test_key::with_advice);
    usable.with_context(|| input::name(&arguments.key))?;

    let public =
        keep_rejection(input::json(&arguments.public, |json| key.read_public_signals(json)))?;
    let proof = keep_rejection(input::json(&arguments.proof, |json| key.read_proof(json)))?;
    Ok(public.and_then(|public| Ok(key.verify(&public, &proof?, test_keys)?)))
}

/// Moves a rejection into the inner result, where it waits until both files are understood.
fn keep_rejection<T>(read: Result<T>) -> Result<Result<T>> {
    match read.as_ref().map_err(anyhow::Error::downcast_ref) {
        Ok(_) | Err(Some(Error::Rejected(_))) => Ok(read),
        Err(_) => read.map(Ok),
    }
}
