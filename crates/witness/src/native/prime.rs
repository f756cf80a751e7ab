//! Finds the prime of a native program, which neither its `.dat` nor its arguments tell.

use num_bigint::BigUint;

/// The primes of `circom --prime`. Goldilocks is last, because its eight bytes also occur by chance.
const PRIMES: [&str; 8] = [
    "30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001", // bn128
    "73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001", // bls12381
    "12ab655e9a2ca55660b44d1e5c37b00159aa76fed00000010a11800000000001", // bls12377
    "30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47", // grumpkin
    "40000000000000000000000000000000224698fc094cf91b992d30ed00000001", // pallas
    "40000000000000000000000000000000224698fc0994a8dd8c46eb2100000001", // vesta
    "ffffffff00000001000000000000000000000000ffffffffffffffffffffffff", // secq256r1
    "ffffffff00000001",                                                 // goldilocks
];

/// Returns the first prime whose little-endian bytes are in the executable.
pub(super) fn find_in(executable: &[u8]) -> Option<BigUint> {
    let mut primes = PRIMES.iter().filter_map(|hex| BigUint::parse_bytes(hex.as_bytes(), 16));
    primes.find(|prime| memchr::memmem::find(executable, &prime.to_bytes_le()).is_some())
}
