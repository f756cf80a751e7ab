//! The CUDA programs of this crate, for tools that compile them ahead of time.

use ark_ec::AffineRepr;
use ark_ec::pairing::Pairing;
use ark_ff::{Field as _, Fp2, Fp2Config, Fp256, Fp384, MontBackend, MontConfig, MontFp};
use limbwise_field_cuda::{Element, Field};
use limbwise_runtime::Variant;

use crate::{
    Tuning, accumulate, digits, finish, magnitudes, pairs, points, precompute, reduce, segments,
    sort,
};

/// Lists every CUDA program of this crate, for a selection of curves.
///
/// The curves are BN254 and BLS12-381 in G1 and G2, secp256k1 (whose primes have no spare bit), and
/// G2 of BLS12-377 (whose non-residue is not −1). A curve need not be listed to work, as its programs
/// are compiled on first use.
pub fn registry() -> Vec<Variant> {
    let mut all = vec![
        sort::Kernels::variant("large tiles", sort::program(1024)),
        sort::Kernels::variant("small tiles", sort::program(512)),
        segments::Kernels::variant("", segments::program()),
        on_scalars::<ark_bn254::Fr>("bn254-fr"),
        on_scalars::<ark_bls12_381::Fr>("bls12-381-fr"),
        on_scalars::<Fp256<MontBackend<Secp256k1Fr, 4>>>("secp256k1-fr"),
    ];
    all.extend(on_points::<ark_bn254::Fq>("bn254-g1"));
    all.extend(on_points::<ark_bn254::Fq2>("bn254-g2"));
    all.extend(on_points::<ark_bls12_381::Fq>("bls12-381-g1"));
    all.extend(on_points::<ark_bls12_381::Fq2>("bls12-381-g2"));
    all.extend(on_points::<Fp256<MontBackend<Secp256k1Fq, 4>>>("secp256k1"));
    all.extend(on_points::<Fp2<Bls12_377Fq2>>("bls12-377-g2"));
    all.extend(on_pairing::<ark_bn254::Bn254>("bn254"));
    all.extend(on_pairing::<ark_bls12_381::Bls12_381>("bls12-381"));
    all
}

fn on_scalars<F: Field>(label: &str) -> Variant {
    digits::Kernels::<F>::variant(label, digits::program::<F>())
}

/// The programs of [`Points`](crate::Points), in both groups of a pairing.
fn on_pairing<E>(curve: &str) -> [Variant; 3]
where
    E: Pairing<ScalarField: Field, BaseField: Element, G2Affine: AffineRepr<BaseField: Element>>,
{
    fn in_group<F: Element, S: Field>(label: &str) -> Variant {
        points::Kernels::<F>::variant(label, points::program::<F, S>())
    }
    let on_scalars = magnitudes::program::<E::ScalarField>();
    [
        magnitudes::Kernels::<E::ScalarField>::variant(&format!("{curve}-fr"), on_scalars),
        in_group::<E::BaseField, E::ScalarField>(&format!("{curve}-g1")),
        in_group::<<E::G2Affine as AffineRepr>::BaseField, E::ScalarField>(&format!("{curve}-g2")),
    ]
}

fn on_points<F: Element>(label: &str) -> Vec<Variant> {
    let mut all = vec![
        finish::Kernels::<F>::variant(label, finish::program::<F>()),
        accumulate::Kernels::<F>::variant(label, accumulate::program::<F>()),
        reduce::Kernels::<F>::variant(label, reduce::program::<F>()),
        precompute::Kernels::<F>::variant(label, precompute::program::<F>()),
    ];
    if Tuning::DEFAULT.pairs::<F>(usize::MAX) {
        all.push(pairs::Kernels::<F>::variant(label, pairs::program::<F>()));
    }
    all
}

// The programs depend only on a curve's fields. Stating those here spares every user of this crate
// the build of two more curve crates. A test checks the fields against those crates.

#[derive(MontConfig)]
#[modulus = "115792089237316195423570985008687907853269984665640564039457584007908834671663"]
#[generator = "3"]
struct Secp256k1Fq;

#[derive(MontConfig)]
#[modulus = "115792089237316195423570985008687907852837564279074904382605163141518161494337"]
#[generator = "7"]
struct Secp256k1Fr;

#[derive(MontConfig)]
#[modulus = "258664426012969094010652733694893533536393512754914660539884262666720468348340822774968888139573360124440321458177"]
#[generator = "15"]
struct Bls12_377Fq;

struct Bls12_377Fq2;

impl Fp2Config for Bls12_377Fq2 {
    type Fp = Fp384<MontBackend<Bls12_377Fq, 6>>;
    const NONRESIDUE: Self::Fp = MontFp!("-5");
    const FROBENIUS_COEFF_FP2_C1: &[Self::Fp] = &[Self::Fp::ONE, Self::Fp::NEG_ONE];
}
