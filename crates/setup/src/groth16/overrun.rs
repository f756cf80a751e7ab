//! The last point of the circuit's hash, where snarkjs reads past the end of the powers of tau.
//!
//! For a circuit of more than 2^14 rows, snarkjs hashes one point of the H query too many. If the
//! circuit also fills its `.ptau`, that point needs a power which the file does not have, and snarkjs
//! takes the next bytes of the file instead. Every such key has the result in its hash, so
//! `snarkjs zkey verify` demands it. No point of the key depends on it.
//!
//! Those bytes are not on the curve, and not even below the modulus. So the result depends on the exact
//! formula, and on how each field operation treats a value that is out of range.

use ark_ec::AffineRepr;
use ark_ff::{Field, PrimeField};
use limbwise_circom::container;
use num_bigint::BigUint;

use crate::curve::Curve;

/// Montgomery arithmetic on words below R, in which each operation corrects by the modulus once.
struct Words {
    modulus: BigUint,
    radix: BigUint,
}

impl Words {
    fn correct(&self, value: BigUint) -> BigUint {
        if value < self.modulus { value } else { (value - &self.modulus) % &self.radix }
    }

    fn double(&self, a: &BigUint) -> BigUint {
        self.correct(a + a)
    }

    fn sub(&self, a: &BigUint, b: &BigUint) -> BigUint {
        if a >= b { a - b } else { (a + &self.modulus + &self.radix - b) % &self.radix }
    }

    fn mul(&self, a: &BigUint, b: &BigUint) -> BigUint {
        let inverse = self.modulus.modinv(&self.radix).expect("the modulus is odd");
        let multiplier = a * b * (&self.radix - inverse) % &self.radix;
        self.correct((a * b + multiplier * &self.modulus) / &self.radix)
    }
}

/// Returns what snarkjs gets for `bytes - point`, by the formula mmadd-2007-bl of the
/// Explicit-Formulas Database.
pub(super) fn difference<E: Curve>(bytes: &[u8], point: E::G1Affine) -> E::G1Affine {
    let size = bytes.len() / 2;
    let f =
        Words { modulus: E::BaseField::MODULUS.into(), radix: BigUint::from(1u8) << (8 * size) };
    let coordinates = |bytes: &[u8]| [&bytes[..size], &bytes[size..]].map(BigUint::from_bytes_le);
    let [x1, y1] = coordinates(bytes);
    let [x, y, z] = if point.is_zero() {
        [x1, y1, &f.radix % &f.modulus]
    } else {
        let [x2, y2] = coordinates(&container::points(&[-point]));
        let (h, r) = (f.sub(&x2, &x1), f.double(&f.sub(&y2, &y1)));
        let i = f.double(&f.double(&f.mul(&h, &h)));
        let (j, v) = (f.mul(&h, &i), f.mul(&x1, &i));
        let x = f.sub(&f.sub(&f.mul(&r, &r), &j), &f.double(&v));
        let y = f.sub(&f.mul(&f.sub(&v, &x), &r), &f.double(&f.mul(&y1, &j)));
        [x, y, f.double(&h)]
    };

    // Each product that makes the point affine has a reduced factor, so its result is reduced too.
    let [x, y, z] =
        [x, y, z].map(|word| E::BaseField::from(word) / E::BaseField::from(f.radix.clone()));
    let inverse = z.inverse().unwrap_or_default();
    E::G1Affine::new_unchecked(x * inverse.square(), y * inverse.square() * inverse)
}
