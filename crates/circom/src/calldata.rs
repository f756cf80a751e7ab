//! A proof and its public signals as the arguments of snarkjs' Solidity verifiers.

use ark_ec::AffineRepr;
use ark_ff::{Field, PrimeField};
use num_bigint::BigUint;

use crate::{Curve, CurveId, KeyKind, Protocol, Result, groth16, json, plonk, public_from_json};

/// Returns what `snarkjs zkey export soliditycalldata` prints for a `public.json` and a `proof.json`.
/// A proof that names no protocol or curve is taken for Groth16 or BN254, as rapidsnark's are.
///
/// # Errors
///
/// Those of [`public_from_json`] and of the proof's `from_json`.
pub fn solidity_calldata(public_json: &[u8], proof_json: &[u8]) -> Result<String> {
    fn on<E: Curve>(protocol: Protocol, public: &[u8], proof: &[u8]) -> Result<String> {
        let public = public_from_json(public)?;
        Ok(match protocol {
            Protocol::Groth16 => groth16::Proof::<E>::from_json(proof)?.to_calldata(&public),
            Protocol::Plonk => plonk::Proof::<E>::from_json(proof)?.to_calldata(&public),
        })
    }
    let KeyKind { protocol, curve } = json::proof_kind(proof_json)?;
    match curve {
        CurveId::Bn254 => on::<ark_bn254::Bn254>(protocol, public_json, proof_json),
        CurveId::Bls12_381 => on::<ark_bls12_381::Bls12_381>(protocol, public_json, proof_json),
    }
}

impl<E: Curve> groth16::Proof<E> {
    /// Returns the arguments of `verifyProof` in snarkjs' Groth16 contract, as snarkjs prints them.
    pub fn to_calldata(&self, public: &[E::ScalarField]) -> String {
        let [a, c] = [self.a, self.c].map(|point| coordinates(point).join(", "));
        let ([b_x, b_y], public) = (coordinates(self.b), words(public));
        format!("[{a}],[[{b_x}],[{b_y}]],[{c}],[{public}]")
    }
}

impl<E: Curve> plonk::Proof<E> {
    /// Returns the arguments of `verifyProof` in snarkjs' PLONK contract, as snarkjs prints them: it
    /// puts no comma between the two arrays.
    pub fn to_calldata(&self, public: &[E::ScalarField]) -> String {
        let others = [&self.wires[1..], &[self.z], &self.quotient, &self.openings].concat();
        let others = Vec::from_iter(others.into_iter().flat_map(coordinates)).join(",");
        let plonk::Evaluations { wires, sigmas, shifted_z } = self.evaluations;
        let evaluations = words(&[&wires[..], &sigmas, &[shifted_z]].concat());
        let (first, public) = (coordinates(self.wires[0]).join(", "), words(public));
        format!("[{first},{others},{evaluations}][{public}]")
    }
}

/// As EIP-197 wants it, infinity is (0, 0), and an element of Fq2 has its imaginary part first.
fn coordinates<P: AffineRepr>(point: P) -> [String; 2] {
    <[_; 2]>::from(point.xy().unwrap_or_default()).map(|coordinate| {
        let mut parts = Vec::from_iter(coordinate.to_base_prime_field_elements().map(word));
        parts.reverse();
        parts.join(", ")
    })
}

fn words<F: PrimeField>(values: &[F]) -> String {
    Vec::from_iter(values.iter().copied().map(word)).join(",")
}

fn word<F: PrimeField>(value: F) -> String {
    format!("\"0x{:064x}\"", Into::<BigUint>::into(value))
}
