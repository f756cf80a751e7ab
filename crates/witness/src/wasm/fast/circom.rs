//! Recognises the field arithmetic that circom puts at the start of every module.

use ruint::aliases::U256;
use sha2::{Digest, Sha256};
use wasmparser::{FunctionBody, Operator};

use crate::wasm::outline::Outline;

/// The arithmetic is this many functions, which directly follow the imports.
pub(super) const FUNCTION_COUNT: usize = 81;
/// The arithmetic's constants are between these addresses.
const DATA: std::ops::Range<usize> = 8..1952;
const PRIME_ADDRESS: usize = 608;

/// The SHA-256 of the arithmetic's code and constants. They are the same from circom 2.0.3 to 2.2.3.
/// The replacement needs a prime between 2^252 and 2^255, so secq256r1 and Goldilocks are missing.
const FINGERPRINTS: [&str; 6] = [
    "40134160a1e742e2f5af1f3f569fa8f0c6401046d0356c57847f841b50079ef7", // bn128
    "e335d25f63606fe35034685d630058aca82728b0e318aad9133265b34a846672", // bls12381
    "4c7822c98440876171b88ef2faee4284cebbb51dac4b7ea78ac257a534e55aac", // bls12377
    "0bc0f424975ba478af223bc5d4d48eb8eebfe86844e6e2b9ea6f8d44602ae5fd", // grumpkin
    "bbb4a99f11f086760e848b50405432f771caa8f79bfa6d7eafe5614c9fb4a02f", // pallas
    "8c045afb94f282318264dec76b2f72472041ecf95f48bdfcbb2979a49dfa0d5e", // vesta
];

/// The position of each function that is replaced, under circom's name for it. The names in a
/// module are never read.
#[rustfmt::skip]
const POSITIONS: [(&str, u32); 35] = [
    ("Fr_int_copy", 0), ("Fr_int_zero", 1), ("Fr_F1m_mul", 20), ("Fr_F1m_fromMontgomery", 24),
    ("Fr_copy", 33), ("Fr_isTrue", 35), ("Fr_toMontgomery", 37), ("Fr_toLongNormal", 39),
    ("Fr_neg", 41), ("Fr_toInt", 43), ("Fr_add", 44), ("Fr_sub", 45), ("Fr_eqR", 46), ("Fr_gtR", 47),
    ("Fr_eq", 48), ("Fr_neq", 49), ("Fr_gt", 50), ("Fr_geq", 51), ("Fr_lt", 52), ("Fr_leq", 53),
    ("Fr_mul", 54), ("Fr_idiv", 55), ("Fr_mod", 56), ("Fr_inv", 57), ("Fr_div", 58), ("Fr_pow", 59),
    ("Fr_shl", 68), ("Fr_shr", 69), ("Fr_band", 71), ("Fr_bor", 73), ("Fr_bxor", 75), ("Fr_bnot", 77),
    ("Fr_land", 78), ("Fr_lor", 79), ("Fr_lnot", 80),
];

pub(super) fn position_of(name: &str) -> Option<u32> {
    POSITIONS.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

/// Returns the module's prime, if its arithmetic is known.
pub(super) fn recognise(outline: &Outline) -> Option<U256> {
    let mut hash = Sha256::new();
    for body in outline.bodies.get(..FUNCTION_COUNT)? {
        hash_body(&mut hash, body, outline.import_count).ok()?;
    }
    let mut memory = [0; DATA.end];
    for &(address, bytes) in &outline.segments {
        memory.iter_mut().skip(address).zip(bytes).for_each(|(byte, new)| *byte = *new);
    }
    let fingerprint = hex::encode(hash.chain_update(&memory[DATA]).finalize());
    let prime = U256::from_le_bytes::<32>(*memory[PRIME_ADDRESS..].first_chunk()?);
    (FINGERPRINTS.contains(&fingerprint.as_str()) && !outline.has_other_state).then_some(prime)
}

/// Hashes a call by its target's position, because the number of imports depends on the version.
fn hash_body(hash: &mut Sha256, body: &FunctionBody, import_count: u32) -> wasmparser::Result<()> {
    let (mut operators, start) = (body.get_operators_reader()?, body.range().start);
    let mut hashed = 0;
    while !operators.eof() {
        if let (Operator::Call { function_index }, call) = operators.read_with_offset()? {
            hash.update(&body.as_bytes()[hashed..=call - start]);
            hash.update(function_index.wrapping_sub(import_count).to_le_bytes());
            hashed = operators.original_position() - start;
        }
    }
    hash.update(&body.as_bytes()[hashed..]);
    Ok(())
}
