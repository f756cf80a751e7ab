//! Starknet's field, which arkworks does not ship.

use ark_ff::{Fp256, MontBackend, MontConfig};

/// The integers modulo 2^251 + 17 * 2^192 + 1.
pub type Stark252 = Fp256<MontBackend<Stark252Config, 4>>;

/// The modulus and the generator of [`Stark252`].
#[derive(Debug, MontConfig)]
#[modulus = "3618502788666131213697322783095070105623107215331596699973092056135872020481"]
#[generator = "3"]
pub struct Stark252Config;
