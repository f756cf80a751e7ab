//! `limbwise verify`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use limbwise_circom::{KeyKind, Protocol};
use limbwise_engine::{Error, VerificationKey};

use crate::{Verdict, input, test_key};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The key that `zkey export verificationkey` wrote
    #[arg(value_name = "VERIFICATION_KEY.json", default_value = "verification_key.json")]
    key: PathBuf,
    /// The public signals
    #[arg(value_name = "PUBLIC.json", default_value = "public.json")]
    public: PathBuf,
    /// The proof
    #[arg(value_name = "PROOF.json", default_value = "proof.json")]
    proof: PathBuf,
    #[command(flatten)]
    test_key: test_key::Options,
    #[arg(short, long, hide = true)]
    verbose: bool,
}

/// An outer error means that the files could not be understood, so there is no verdict.
pub(crate) fn run(arguments: &Arguments, protocol: Option<Protocol>) -> Result<Verdict> {
    let test_keys = arguments.test_key.policy();
    let key = input::json(&arguments.key, |json| {
        if let Some(expected) = protocol {
            KeyKind::of_verification_key(json)?.protocol.expect(expected)?;
        }
        VerificationKey::from_json(json)
    })?;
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
