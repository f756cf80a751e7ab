//! Hides the generic keys and provers behind trait objects. Only this module lists the protocols
//! and the curves.

mod groth16;
mod plonk;

use std::fmt::{Debug, Display};
use std::io::{Read, Seek};
use std::sync::Arc;

use ark_bls12_381::Bls12_381;
use ark_bn254::Bn254;
use limbwise_circom::{CurveId, Error as FileError, KeyKind, Protocol, TestKey};
use limbwise_prover::Curve;
use parking_lot::Mutex;
use rand::{CryptoRng, RngCore};

use crate::{
    Devices, Error, Precompute, Proof, ProvingKey, PublicSignals, Result, TestKeys,
    VerificationKey, Witness,
};

pub(crate) trait ReadSeek: Read + Seek {}
impl<T: Read + Seek> ReadSeek for T {}

pub(crate) trait SecureRng: RngCore + CryptoRng {}
impl<T: RngCore + CryptoRng> SecureRng for T {}

/// Proves a witness under a loaded key. It holds the lock only while it uses the devices.
pub(crate) type ProveFn =
    dyn Fn(&Witness, &mut dyn SecureRng, &Mutex<()>) -> Result<Proof> + Send + Sync;

pub(crate) trait AnyProvingKey: Debug + Send + Sync {
    fn public_signals(&self, witness: &Witness) -> Result<PublicSignals>;
    fn load(self: Arc<Self>, devices: &Devices, precompute: Precompute) -> Result<Box<ProveFn>>;
    /// Whether the loaded prover verifies each proof itself, as its way to detect a bad witness.
    fn verifies_while_proving(&self) -> bool;
}

pub(crate) trait AnyVerificationKey: Debug + Send + Sync {
    fn to_json(&self) -> String;
    fn check_contributions(&self) -> Result<(), TestKey>;
    fn read_public_signals(&self, json: &[u8]) -> Result<PublicSignals, FileError>;
    fn read_proof(&self, json: &[u8]) -> Result<Proof, FileError>;
    /// Verifies under any key. The caller checks the contributions.
    fn verify(&self, public: &PublicSignals, proof: &Proof) -> Result<()>;
}

/// The file readers of one protocol on one curve.
pub(crate) struct Readers {
    pub(crate) proving_key: fn(&mut dyn ReadSeek, TestKeys) -> Result<ProvingKey>,
    pub(crate) verification_key: fn(&[u8]) -> Result<VerificationKey>,
    pub(crate) verification_key_of_zkey: fn(&mut dyn ReadSeek) -> Result<VerificationKey>,
    pub(crate) witness: fn(&mut dyn Read, usize) -> Result<Witness>,
}

impl Readers {
    pub(crate) fn of(kind: KeyKind) -> Result<Self> {
        match kind.curve {
            CurveId::Bn254 => Self::on_curve::<Bn254>(kind.protocol),
            CurveId::Bls12_381 => Self::on_curve::<Bls12_381>(kind.protocol),
            other => Err(unsupported("curve", other)),
        }
    }

    fn on_curve<E: Curve>(protocol: Protocol) -> Result<Self> {
        match protocol {
            Protocol::Groth16 => Ok(groth16::readers::<E>()),
            Protocol::Plonk => Ok(plonk::readers::<E>()),
            other => Err(unsupported("protocol", other)),
        }
    }
}

fn read_witness<E: Curve>(wtns: &mut dyn Read, len: usize) -> Result<Witness> {
    Ok(Arc::new(limbwise_circom::Witness::<E>::read_with_len(wtns, len)?).into())
}

fn unsupported(what: &str, got: impl Display) -> Error {
    FileError::invalid(what, "one that has a prover", got).into()
}

/// Writes the part of a protocol's module that differs only in its paths. The keys of the two
/// protocols have methods of the same names, but share no trait.
macro_rules! common_items {
    ($protocol:ident) => {
        impl<E: Curve> From<Arc<$protocol::ProvingKey<E>>> for crate::ProvingKey {
            fn from(key: Arc<$protocol::ProvingKey<E>>) -> Self {
                let verification_key = Arc::new(key.verification_key().clone());
                Self { typed: key, verification_key: crate::VerificationKey(verification_key) }
            }
        }

        pub(super) fn readers<E: Curve>() -> super::Readers {
            use $protocol::VerificationKey as Typed;

            super::Readers {
                proving_key: read_key::<E>,
                verification_key: |json| {
                    Ok(crate::VerificationKey(Arc::new(Typed::<E>::from_json(json)?)))
                },
                verification_key_of_zkey: |zkey| {
                    Ok(crate::VerificationKey(Arc::new(Typed::<E>::from_zkey(zkey)?)))
                },
                witness: super::read_witness::<E>,
            }
        }

        fn erase<E: Curve>(proof: $protocol::Proof<E>) -> crate::Proof {
            crate::Proof(crate::values::JsonValue::new(proof, $protocol::Proof::to_json))
        }

        impl<E: Curve> super::AnyVerificationKey for $protocol::VerificationKey<E> {
            fn to_json(&self) -> String {
                $protocol::VerificationKey::to_json(self)
            }

            fn check_contributions(&self) -> Result<(), limbwise_circom::TestKey> {
                $protocol::VerificationKey::check_contributions(self)
            }

            fn read_public_signals(&self, json: &[u8]) -> limbwise_circom::Result<PublicSignals> {
                limbwise_circom::public_from_json::<E::ScalarField>(json).map(PublicSignals::new)
            }

            fn read_proof(&self, json: &[u8]) -> limbwise_circom::Result<crate::Proof> {
                $protocol::Proof::<E>::from_json(json).map(erase)
            }

            fn verify(&self, public: &PublicSignals, proof: &crate::Proof) -> Result<()> {
                let public: &Vec<E::ScalarField> = public.0.typed("public signals")?;
                let proof = proof.0.typed("proof")?;
                limbwise_host_ref::$protocol::verify_allowing_test_key(self, public, proof)
                    .map_err(crate::Error::Rejected)
            }
        }
    };
}
use common_items;
