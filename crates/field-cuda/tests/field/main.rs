//! Field arithmetic on the device, against arkworks and `host-ref`.
#![expect(unsafe_code, reason = "the tests launch kernels of their own")]

mod chains;
mod extensions;
mod loose;
mod mersenne;
mod pair;
mod scalar;
mod smoke;
mod stable;
mod transpose;
mod vectors;
mod words;

use ark_ff::{Fp64, Fp128, Fp192, Fp256, MontBackend, MontConfig};
use limbwise_field_cuda::{Canonical, Stark252};

/// A user adds a field like this. The base field of secp256k1 has no spare bit.
#[derive(MontConfig)]
#[modulus = "115792089237316195423570985008687907853269984665640564039457584007908834671663"]
#[generator = "3"]
struct Secp256k1;

/// 2^191 + 5 has an odd number of 64-bit limbs, and is as small as a 192-bit modulus can be.
#[derive(MontConfig)]
#[modulus = "3138550867693340381917894711603833208051177722232017256453"]
#[generator = "2"]
struct JustAbove191Bits;

/// This modulus is shorter than one 32-bit word.
#[derive(MontConfig)]
#[modulus = "65537"]
#[generator = "3"]
struct Fermat4;

/// The top 32-bit word of 2^89 - 1 is zero.
#[derive(MontConfig)]
#[modulus = "618970019642690137449562111"]
#[generator = "3"]
struct Mersenne89;

#[test]
fn a_modulus_whose_top_word_is_zero() {
    type F = Fp128<MontBackend<Mersenne89, 2>>;
    scalar::matches_arkworks::<F, F>();
}

/// One field runs every length of `vectors::LENGTHS`. The chunking does not depend on the field, so
/// the others run only this length, which has a partial chunk and a level of recursion.
const BRIEF: [usize; 1] = [257];

#[test]
fn montgomery_vectors_of_every_length() {
    vectors::match_the_host::<ark_bn254::Fr, ark_bn254::Fr>(&vectors::LENGTHS);
}

#[test]
fn barrett_vectors() {
    vectors::match_the_host::<Stark252, Canonical<Stark252>>(&BRIEF);
}

#[test]
fn vectors_of_the_widest_and_the_narrowest_field() {
    type Narrow = Fp64<MontBackend<Fermat4, 1>>;
    vectors::match_the_host::<ark_bls12_381::Fq, ark_bls12_381::Fq>(&BRIEF);
    vectors::match_the_host::<Narrow, Narrow>(&BRIEF);
    vectors::match_the_host::<Narrow, Canonical<Narrow>>(&BRIEF);
}

#[test]
fn vectors_with_no_spare_bit_and_an_odd_number_of_limbs() {
    type F = Fp192<MontBackend<JustAbove191Bits, 3>>;
    vectors::match_the_host::<F, F>(&BRIEF);
    vectors::match_the_host::<F, Canonical<F>>(&BRIEF);
}

/// Tests the code that depends on the shape of the modulus: both reductions, and the conversions.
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
