//! Single field elements, on the host.

use ark_ff::{BigInteger, Field, PrimeField};
use icicle_core::traits::FieldImpl;
use limbwise_runtime::{Error, Result};

/// The element that ICICLE's integers stand for, modulo the prime.
pub(crate) fn decode<F: Field>(value: &impl FieldImpl) -> F {
    let bytes = value.to_bytes_le();
    let parts = bytes.chunks(size_of::<F::BasePrimeField>());
    F::from_base_prime_field_elems(parts.map(PrimeField::from_le_bytes_mod_order))
        .expect("both types have as many limbs")
}

/// As [`decode`], for a parameter, where an unreduced integer is a mistake.
pub(crate) fn decode_reduced<F: Field, T: FieldImpl>(what: &'static str, value: T) -> Result<F> {
    let element = decode(&value);
    if value == encode(element) {
        return Ok(element);
    }
    Err(Error::invalid(what, "an integer below the modulus", "a larger one"))
}

pub(crate) fn encode<T: FieldImpl>(element: impl Field) -> T {
    let parts = element.to_base_prime_field_elements();
    let bytes: Vec<u8> = parts.flat_map(|part| part.into_bigint().to_bytes_le()).collect();
    T::from_bytes_le(&bytes)
}

pub(crate) fn random<F: Field, T: FieldImpl>(len: usize) -> Vec<T> {
    let mut rng = rand::thread_rng();
    (0..len).map(|_| encode(F::rand(&mut rng))).collect()
}
