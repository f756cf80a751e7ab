//! One suite, stamped on every big field in both forms, on the small ones and on the extensions.
#![expect(unsafe_code, reason = "the tests launch kernels of their own")]

mod chains;
mod extensions;
mod loose;
mod mersenne;
mod scalar;
mod stable;
mod vectors;
mod words;

use ark_ff::{Fp64, Fp128, Fp192, Fp256, MontBackend, MontConfig};
use limbwise_field_cuda::{Canonical, Stark252};

/// How a user adds a field. This one, secp256k1's base field, has no spare bit.
#[derive(MontConfig)]
#[modulus = "115792089237316195423570985008687907853269984665640564039457584007908834671663"]
#[generator = "3"]
struct Secp256k1;

/// 2^191 + 5: an odd number of 64-bit limbs, and as far below a power of two as a modulus can be.
#[derive(MontConfig)]
#[modulus = "3138550867693340381917894711603833208051177722232017256453"]
#[generator = "2"]
struct JustAbove191Bits;

/// Less than one word.
#[derive(MontConfig)]
#[modulus = "65537"]
#[generator = "3"]
struct Fermat4;

/// 2^89 - 1, whose top word is empty.
#[derive(MontConfig)]
#[modulus = "618970019642690137449562111"]
#[generator = "3"]
struct Mersenne89;

#[test]
fn a_modulus_far_below_its_words() {
    type F = Fp128<MontBackend<Mersenne89, 2>>;
    scalar::matches_arkworks::<F, F>();
}

macro_rules! suite {
    ($($name:ident: $field:ty;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn montgomery_device_code() {
                scalar::matches_arkworks::<$field, $field>();
            }

            #[test]
            fn barrett_device_code() {
                scalar::matches_arkworks::<$field, Canonical<$field>>();
            }

            #[test]
            fn montgomery_vectors() {
                vectors::match_the_host::<$field, $field>(&vectors::LENGTHS);
            }

            #[test]
            fn barrett_vectors() {
                vectors::match_the_host::<$field, Canonical<$field>>(&vectors::LENGTHS);
            }

            #[test]
            fn conversions() {
                vectors::convert_both_ways::<$field>();
            }
        }
    )*};
}

suite! {
    bn254_fr: ark_bn254::Fr;
    bn254_fq: ark_bn254::Fq;
    bls12_381_fr: ark_bls12_381::Fr;
    bls12_381_fq: ark_bls12_381::Fq;
    stark252: Stark252;
    secp256k1: Fp256<MontBackend<Secp256k1, 4>>;
    just_above_191_bits: Fp192<MontBackend<JustAbove191Bits, 3>>;
    fermat4: Fp64<MontBackend<Fermat4, 1>>;
}
