//! The MSM, against arkworks. BLS12-377 runs on one lane on every CPU, and the other two curves run
//! on eight where the CPU has them.

use ark_ec::short_weierstrass::{Affine, Projective, SWCurveConfig};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{AdditiveGroup, Field, PrimeField};
use limbwise_fixtures::{edge_values, rng, uniform};
use limbwise_host_ref::msm::msm;
use rand::Rng;
use rand::seq::SliceRandom;

/// Bases are the multiples `-SPAN..=SPAN` of one point, so they repeat, cancel and include infinity.
/// The expected sum is then one multiplication by arkworks, whatever the number of terms.
const SPAN: i64 = 40;

struct Multiples<C: SWCurveConfig>(Vec<Affine<C>>);

impl<C: SWCurveConfig> Multiples<C> {
    fn new() -> Self {
        let step = |point: &Projective<C>| Some(*point + C::GENERATOR);
        let positive = std::iter::successors(Some(Projective::ZERO), step);
        Self(Projective::normalize_batch(&Vec::from_iter(positive.take(SPAN as usize + 1))))
    }

    #[track_caller]
    fn check(&self, terms: impl Iterator<Item = (i64, C::ScalarField)>) {
        let (mut bases, mut scalars, mut total) = (Vec::new(), Vec::new(), C::ScalarField::ZERO);
        for (multiple, scalar) in terms {
            let base = self.0[multiple.unsigned_abs() as usize];
            bases.push(if multiple < 0 { -base } else { base });
            scalars.push(scalar);
            total += scalar * C::ScalarField::from(multiple);
        }
        assert_eq!(msm(&bases, &scalars), C::GENERATOR * total, "{} terms", bases.len());
    }

    #[track_caller]
    fn check_seeded(&self, seed: u64, len: usize, among: &[C::ScalarField]) {
        let mut rng = rng(seed);
        self.check(
            (0..len).map(|_| (rng.gen_range(-SPAN..=SPAN), *among.choose(&mut rng).unwrap())),
        );
    }
}

fn small_sums<C: SWCurveConfig>() {
    let (multiples, one) = (Multiples::<C>::new(), C::ScalarField::ONE);
    let long = uniform::<C::ScalarField>(1, 20);
    for (bases, scalar) in [(&[][..], one), (&[0], one), (&[3, -3], long[0]), (&[5; 9], -one)] {
        multiples.check(bases.iter().map(|&base| (base, scalar)));
    }
    multiples.check((1..=SPAN).cycle().zip(edge_values()));
    multiples.check_seeded(2, 70, &[&[C::ScalarField::ZERO, one, -one][..], &long].concat());
}

#[test]
fn repeated_opposite_and_infinite_bases_sum_as_in_arkworks() {
    small_sums::<ark_bn254::g1::Config>();
    small_sums::<ark_bn254::g2::Config>();
    small_sums::<ark_bls12_381::g1::Config>();
    small_sums::<ark_bls12_381::g2::Config>();
    small_sums::<ark_bls12_377::g1::Config>();
}

/// The top digit takes a carry when a scalar is all ones, and the classes change at 8 and 128 bits.
#[test]
fn scalars_of_every_length_keep_their_top_digit() {
    let multiples = Multiples::<ark_bn254::g1::Config>::new();
    for bits in (1..20).chain([63, 64, 65, 127, 128, 129, 252, 253]) {
        let power = ark_bn254::Fr::from(2).pow([bits]);
        let all_ones = power - ark_bn254::Fr::ONE;
        multiples.check(
            [(1, all_ones), (7, -all_ones), (17, power / ark_bn254::Fr::from(2))].into_iter(),
        );
    }
}

/// These are long enough for full batches, several tasks and, on many threads, several parts.
#[test]
fn long_sums_do_not_depend_on_the_threads() {
    use ark_bn254::Fr;
    let multiples = Multiples::<ark_bn254::g1::Config>::new();
    let bits = [0, 1, 1, 1, -1].map(Fr::from);
    let words = Vec::from_iter(uniform::<u16>(3, 500).into_iter().map(Fr::from));
    for threads in [1, 16] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            multiples.check_seeded(4, 25_000, &bits);
            multiples.check_seeded(5, 17_000, &words);
            multiples.check_seeded(6, 600, &uniform(7, 600));
            multiples.check((0..3000).map(|_| (1, Fr::ONE)));
        });
    }
}

/// The formula of a chord holds for any two points that differ in x, on the curve or not. So the
/// coordinates can be the edge cases of carries and reduction.
fn chords<C: SWCurveConfig<BaseField: Field<BasePrimeField: PrimeField>>>() {
    let (edges, mut rng) = (edge_values(), rng(8));
    let mut coordinate = || {
        let parts = (0..C::BaseField::extension_degree()).map(|_| *edges.choose(&mut rng).unwrap());
        C::BaseField::from_base_prime_field_elems(parts).unwrap()
    };
    let mut point = || Affine::<C>::new_unchecked(coordinate(), coordinate());
    let pairs = std::iter::repeat_with(|| [point(), point()]);
    for [p, q] in pairs.filter(|[p, q]| p.x != q.x && !p.is_zero() && !q.is_zero()).take(100) {
        let sum = (p + q).into_affine();
        assert_eq!(msm(&[p, q], &[C::ScalarField::ONE; 2]).into_affine(), sum);
    }
}

#[test]
fn additions_of_edge_coordinates_equal_arkworks() {
    chords::<ark_bn254::g1::Config>();
    chords::<ark_bn254::g2::Config>();
    chords::<ark_bls12_381::g1::Config>();
    chords::<ark_bls12_381::g2::Config>();
}
