//! Hides the generic keys and provers behind trait objects. Only this module lists the protocols
//! and the curves.

mod cpu;
mod groth16;
mod plonk;

use std::fmt::{Debug, Display};
use std::io::{Read, Seek};
use std::sync::Arc;

use ark_bls12_381::Bls12_381;
use ark_bn254::Bn254;
use limbwise_circom::{CurveId, Error as FileError, KeyKind, Protocol, TestKey};
use limbwise_prover::{Curve, Workload};
use limbwise_runtime::{Device, Variant};
use limbwise_witness::Output;
use rand::{CryptoRng, RngCore};

use crate::{
    Devices, Error, KeyHeader, Precompute, Proof, ProvingKey, PublicSignals, Rejection, Result,
    TestKeys, VerificationKey, Witness,
};

pub(crate) trait ReadSeek: Read + Seek {}
impl<T: Read + Seek> ReadSeek for T {}

pub(crate) trait SecureRng: RngCore + CryptoRng {}
impl<T: RngCore + CryptoRng> SecureRng for T {}

/// A key that is loaded on its devices.
pub(crate) struct Loaded {
    pub(crate) prove: Box<ProveFn>,
    pub(crate) batch_len: usize,
}

type ProveFn = dyn Fn(&[Witness], &mut dyn SecureRng) -> Result<Vec<Result<Proof>>> + Send + Sync;

pub(crate) trait AnyProvingKey: Debug + Send + Sync {
    fn header(&self) -> KeyHeader;
    fn public_signals(&self, witness: &Witness) -> Result<PublicSignals>;
    fn load(self: Arc<Self>, devices: &Devices, precompute: Precompute) -> Result<Loaded>;
    fn ample_memory(&self, gpus: &[Device], precompute: Precompute, proofs: usize)
    -> Result<usize>;
    /// Whether the loaded prover verifies each proof itself, as its way to detect a bad witness.
    fn verifies_while_proving(&self) -> bool;
}

pub(crate) trait AnyVerificationKey: Debug + Send + Sync {
    fn to_json(&self) -> String;
    fn check_contributions(&self) -> Result<(), TestKey>;
    fn read_public_signals(&self, json: &[u8]) -> Result<PublicSignals, FileError>;
    fn read_proof(&self, json: &[u8]) -> Result<Proof, FileError>;
    /// Verifies under any key. The caller checks the contributions.
    fn verify_batch(
        &self,
        batch: &[(&PublicSignals, &Proof)],
    ) -> Result<Vec<Result<(), Rejection>>>;
}

/// The file readers and the kernels of one protocol on one curve.
pub(crate) struct Readers {
    pub(crate) proving_key: fn(&mut dyn ReadSeek, TestKeys) -> Result<ProvingKey>,
    pub(crate) verification_key: fn(&[u8]) -> Result<VerificationKey>,
    pub(crate) verification_key_of_zkey: fn(&mut dyn ReadSeek) -> Result<VerificationKey>,
    pub(crate) witness: fn(&mut dyn Read, usize) -> Result<Witness>,
    pub(crate) calculated_witness: fn(&Output, usize) -> Result<Witness>,
    pub(crate) programs: fn(&Device, Workload) -> Vec<Variant>,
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

fn calculated_witness<E: Curve>(output: &Output, len: usize) -> Result<Witness> {
    let witness = output.to_witness::<E>()?;
    witness.values_of_len(len)?;
    Ok(Arc::new(witness).into())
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
                calculated_witness: super::calculated_witness::<E>,
                programs: limbwise_prover::$protocol::Prover::<E>::programs,
            }
        }

        fn load<E: Curve>(
            key: Arc<$protocol::ProvingKey<E>>,
            devices: &Devices,
            precompute: Precompute,
        ) -> Result<Loaded> {
            let (on_gpus, batch_len) = match devices {
                Devices::Gpus(gpus) => {
                    let prover =
                        limbwise_prover::$protocol::Prover::sharded(gpus, &key, precompute)?;
                    let batch_len = prover.batch_len();
                    (Some(prover), batch_len)
                }
                Devices::Cpu { .. } => (None, super::cpu::batch_len(key.header().log_size)),
            };
            let prove = move |witnesses: &[Witness], mut rng: &mut dyn super::SecureRng| {
                let all = Vec::from_iter(witnesses.iter().map(Witness::typed::<E>));
                let typed = Vec::from_iter(all.iter().flatten().copied());
                let outcomes = match &on_gpus {
                    Some(prover) => prover.prove_batch_with_rng(&typed, &mut rng)?,
                    None => super::cpu::prove_batch(&typed, rng, batch_len, |witness, mut rng| {
                        limbwise_host_ref::$protocol::prove_with_rng(&key, witness, &mut rng)
                    }),
                };
                let mut outcomes = outcomes.into_iter();
                let mut next = |_| Ok(erase(outcomes.next().expect("one for each typed witness")?));
                Ok(all.into_iter().map(|witness| witness.and_then(&mut next)).collect())
            };
            Ok(Loaded { prove: Box::new(prove), batch_len })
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

            fn verify_batch(
                &self,
                batch: &[(&PublicSignals, &crate::Proof)],
            ) -> Result<Vec<Result<(), crate::Rejection>>> {
                let typed = batch.iter().map(|(public, proof)| {
                    let public: &Vec<E::ScalarField> = public.0.typed("public signals")?;
                    Ok((&public[..], proof.0.typed("proof")?))
                });
                let typed: Vec<_> = typed.collect::<Result<_>>()?;
                limbwise_host_ref::$protocol::verify_batch_allowing_test_key(self, &typed)
                    .map_err(crate::Error::Rejected)
            }
        }
    };
}
use common_items;
