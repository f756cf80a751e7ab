//! A verification key of any protocol and curve.

use std::io::{Read, Seek};
use std::sync::Arc;

use limbwise_circom::{Error as FileError, KeyKind};

use crate::protocols::{AnyVerificationKey, Readers};
use crate::{Error, Proof, PublicSignals, Rejection, Result, TestKeys};

/// A Groth16 or PLONK verification key on any curve. It verifies on the CPU.
///
/// # Examples
///
/// ```
/// use std::fs;
///
/// use limbwise_engine::{TestKeys, VerificationKey};
/// # use limbwise_fixtures::{Circuit, CurveName};
/// # let circuit = Circuit::example(limbwise_circom::Protocol::Plonk, CurveName::Bn254);
/// # let (key_path, public_path) = (circuit.verification_key(), circuit.public());
/// # let proof_path = circuit.proof();
///
/// let key = VerificationKey::from_json(&fs::read(key_path)?)?;
/// let public = key.read_public_signals(&fs::read(public_path)?)?;
/// let proof = key.read_proof(&fs::read(proof_path)?)?;
/// key.verify(&public, &proof, TestKeys::Refuse)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct VerificationKey(pub(crate) Arc<dyn AnyVerificationKey>);

impl VerificationKey {
    /// Reads and checks a `verification_key.json`.
    ///
    /// # Errors
    ///
    /// [`Error::BadInput`] if the file is malformed or not supported.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        (Readers::of(KeyKind::of_verification_key(json)?)?.verification_key)(json)
    }

    /// Reads and checks the verification key of a `.zkey`, and skips the rest of the file.
    ///
    /// # Errors
    ///
    /// [`Error::BadInput`] if the file is malformed or not supported.
    pub fn from_zkey(mut zkey: impl Read + Seek) -> Result<Self> {
        (Readers::of(KeyKind::of_zkey(&mut zkey)?)?.verification_key_of_zkey)(&mut zkey)
    }

    /// Returns the contents of `verification_key.json`, as snarkjs exports them.
    pub fn to_json(&self) -> String {
        self.0.to_json()
    }

    /// Checks that the key's trusted set-up has had a contribution, unless test keys are allowed.
    /// [`Self::verify`] makes the same check, so this only serves to refuse a key early.
    ///
    /// # Errors
    ///
    /// [`Error::TestKey`] if anyone could forge proofs under the key.
    pub fn check_contributions(&self, test_keys: TestKeys) -> Result<()> {
        match test_keys {
            TestKeys::Refuse => Ok(self.0.check_contributions()?),
            TestKeys::Allow => Ok(()),
        }
    }

    /// Reads a `public.json` on this key's curve.
    ///
    /// # Errors
    ///
    /// [`Error::BadInput`] if the file is malformed, and [`Error::Rejected`] if a signal is not
    /// below the modulus.
    pub fn read_public_signals(&self, json: &[u8]) -> Result<PublicSignals> {
        self.0.read_public_signals(json).map_err(classify)
    }

    /// Reads a `proof.json` of this key's protocol and curve.
    ///
    /// # Errors
    ///
    /// [`Error::BadInput`] if the file is malformed or names another protocol or curve, and
    /// [`Error::Rejected`] if a value is outside its field or a point is outside its group.
    pub fn read_proof(&self, json: &[u8]) -> Result<Proof> {
        self.0.read_proof(json).map_err(classify)
    }

    /// Accepts a proof that the circuit has a witness with these public signals.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] if the proof is false, [`Error::TestKey`] if `test_keys` refuses the key,
    /// and [`Error::BadInput`] if an argument belongs to another protocol or curve.
    pub fn verify(&self, public: &PublicSignals, proof: &Proof, test_keys: TestKeys) -> Result<()> {
        self.verify_batch(&[(public, proof)], test_keys)?.remove(0).map_err(Error::Rejected)
    }

    /// Verifies many proofs by one random combination, on all cores, and returns the verdict on each.
    ///
    /// # Errors
    ///
    /// The same as [`Self::verify`], except that a false proof fails alone.
    pub fn verify_batch(
        &self,
        batch: &[(&PublicSignals, &Proof)],
        test_keys: TestKeys,
    ) -> Result<Vec<Result<(), Rejection>>> {
        self.check_contributions(test_keys)?;
        self.0.verify_batch(batch)
    }
}

fn classify(error: FileError) -> Error {
    if error.is_outside_field_or_group() {
        Error::Rejected(Rejection::Malformed(error))
    } else {
        error.into()
    }
}
