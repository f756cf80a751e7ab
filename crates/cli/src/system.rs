//! A protocol on a curve, so that each command is written once for all.

use std::fs::File;
use std::marker::PhantomData;

use anyhow::Result;
use ark_ec::pairing::Pairing;
use limbwise_circom::{TestKey, Witness, WitnessError};
use limbwise_host_ref::Rejection;
use limbwise_prover::{Curve, Precompute};
use limbwise_runtime::Device;

type Read<T> = limbwise_circom::Result<T>;
pub(crate) type Signals<S> = [<<S as System>::Curve as Pairing>::ScalarField];

pub(crate) trait System: 'static {
    type Curve: Curve;
    type Key: Send + Sync;
    type VerificationKey;
    type Prover: Send + Sync;
    type Proof;

    fn read_key(file: File) -> Read<Self::Key>;
    fn read_verification_key(json: &[u8]) -> Read<Self::VerificationKey>;
    fn read_proof(json: &[u8]) -> Read<Self::Proof>;
    fn public_signals<'a>(
        key: &Self::Key,
        witness: &'a Witness<Self::Curve>,
    ) -> Result<&'a Signals<Self>, WitnessError>;
    fn verification_key(key: &Self::Key) -> &Self::VerificationKey;
    fn to_json(proof: &Self::Proof) -> String;

    fn load(devices: &[Device], key: &Self::Key, precompute: Precompute) -> Result<Self::Prover>;
    fn check_contributions(key: &Self::VerificationKey) -> Result<(), TestKey>;
    /// Under any key: the caller has checked its contributions, or need not.
    fn verify(
        key: &Self::VerificationKey,
        public: &Signals<Self>,
        proof: &Self::Proof,
    ) -> Result<(), Rejection>;
}

macro_rules! system {
    ($name:ident, $module:ident) => {
        pub(crate) struct $name<E>(PhantomData<E>);

        impl<E: Curve> System for $name<E> {
            type Curve = E;
            type Key = limbwise_circom::$module::ProvingKey<E>;
            type VerificationKey = limbwise_circom::$module::VerificationKey<E>;
            type Prover = limbwise_prover::$module::Prover<E>;
            type Proof = limbwise_circom::$module::Proof<E>;

            fn read_key(file: File) -> Read<Self::Key> {
                Self::Key::read(file)
            }

            fn read_verification_key(json: &[u8]) -> Read<Self::VerificationKey> {
                Self::VerificationKey::from_json(json)
            }

            fn read_proof(json: &[u8]) -> Read<Self::Proof> {
                Self::Proof::from_json(json)
            }

            fn public_signals<'a>(
                key: &Self::Key,
                witness: &'a Witness<E>,
            ) -> Result<&'a Signals<Self>, WitnessError> {
                key.public_signals(witness)
            }

            fn verification_key(key: &Self::Key) -> &Self::VerificationKey {
                key.verification_key()
            }

            fn to_json(proof: &Self::Proof) -> String {
                proof.to_json()
            }

            fn load(
                devices: &[Device],
                key: &Self::Key,
                precompute: Precompute,
            ) -> Result<Self::Prover> {
                Ok(Self::Prover::sharded(devices, key, precompute)?)
            }

            fn check_contributions(key: &Self::VerificationKey) -> Result<(), TestKey> {
                key.check_contributions()
            }

            fn verify(
                key: &Self::VerificationKey,
                public: &Signals<Self>,
                proof: &Self::Proof,
            ) -> Result<(), Rejection> {
                limbwise_host_ref::$module::verify_allowing_test_key(key, public, proof)
            }
        }
    };
}

system!(Groth16, groth16);
system!(Plonk, plonk);

/// Calls a function that is generic over the [`System`], for that of a `KeyKind`.
macro_rules! for_kind {
    ($kind:expr, $function:ident($($argument:expr),*)) => {{
        use ark_bls12_381::Bls12_381;
        use ark_bn254::Bn254;
        use limbwise_circom::{CurveId, Protocol};
        use $crate::system::{Groth16, Plonk};

        let kind: limbwise_circom::KeyKind = $kind;
        match (kind.protocol, kind.curve) {
            (Protocol::Groth16, CurveId::Bn254) => $function::<Groth16<Bn254>>($($argument),*),
            (Protocol::Groth16, CurveId::Bls12_381) => $function::<Groth16<Bls12_381>>($($argument),*),
            (Protocol::Plonk, CurveId::Bn254) => $function::<Plonk<Bn254>>($($argument),*),
            (Protocol::Plonk, CurveId::Bls12_381) => $function::<Plonk<Bls12_381>>($($argument),*),
            (protocol, curve) => anyhow::bail!("{protocol} on {curve} is not supported"),
        }
    }};
}
pub(crate) use for_kind;
