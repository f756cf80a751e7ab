//! Poseidon2 trees, with seeded round constants and every kind of diagonal entry.

use std::array;

use ark_ff::PrimeField;
use limbwise_field_cuda::{BabyBear, Field, Goldilocks, KoalaBear, Monty31, Stark252};
use limbwise_fixtures::{assert_refused, edge_values, uniform};
use limbwise_host_ref::poseidon2 as host;
use limbwise_merkle::{Grinder, Poseidon2, Poseidon2Hasher, Poseidon2Work};
use limbwise_runtime::{Result, testing};

use crate::compare::Twins;

type Both<F, const DIGEST: usize> =
    Twins<Poseidon2Hasher<F, DIGEST>, host::Poseidon2Hasher<F, DIGEST>>;

fn permutations<F: Field, const WIDTH: usize>(
    sbox_degree: u32,
) -> Result<(Poseidon2<F>, host::Poseidon2<F>)> {
    let inverse_power = |shift: u32| F::ONE / F::from(2u8).pow([u64::from(shift)]);
    // The largest shift that needs no wide product is the two-adicity.
    let fractions = [F::TWO_ADICITY, 1, F::TWO_ADICITY + 1, 8].map(inverse_power);
    let magnitudes = [&[2u8, 1, 3].map(F::from)[..], &fractions, &uniform(0, WIDTH)].concat();
    let diagonal =
        array::from_fn(|i| if i % 2 == 0 { -magnitudes[i / 2] } else { magnitudes[i / 2] });
    let (external, internal) = (uniform::<F>(1, 8 * WIDTH), uniform::<F>(2, WIDTH - 3));
    let (initial, terminal) = external.as_chunks::<WIDTH>().0.split_at(4);
    Ok((
        Poseidon2::new(sbox_degree, diagonal, initial, &internal, terminal)?,
        host::Poseidon2::new(sbox_degree, diagonal, initial, &internal, terminal),
    ))
}

fn twins<F: Field, const SPONGE: usize, const COMPRESSION: usize, const DIGEST: usize>(
    sbox_degree: u32,
    rate: usize,
) -> Result<Both<F, DIGEST>> {
    let sponge = permutations::<F, SPONGE>(sbox_degree)?;
    let compression = permutations::<F, COMPRESSION>(sbox_degree)?;
    Twins::new(
        Poseidon2Hasher::new(sponge.0, rate, compression.0)?,
        host::Poseidon2Hasher { sponge: sponge.1, rate, compression: compression.1 },
    )
}

fn koala_bear() -> Result<Both<KoalaBear, 8>> {
    twins::<_, 24, 16, 8>(3, 16)
}

/// Returns columns of four rows, which together hold every edge value.
fn edge_columns<F: PrimeField>() -> Vec<Vec<F>> {
    let values = edge_values::<F>();
    let column = |i| Vec::from_iter(values.iter().cycle().skip(i).step_by(3).take(4).copied());
    (0..values.len()).map(column).collect()
}

#[test]
fn smoke_koala_bear() -> Result<()> {
    koala_bear()?.check(&[3, 1, 3], 3)
}

#[test]
fn koala_bear_at_widths_either_side_of_a_block() -> Result<()> {
    let twins = koala_bear()?;
    for count in [0, 1, 15, 16, 17, 32, 33] {
        twins.check(&vec![2; count], 2)?;
    }
    twins.check_columns(&edge_columns(), 2)
}

#[test]
fn koala_bear_with_columns_of_different_heights() -> Result<()> {
    koala_bear()?.check(&[[0, 5, 2, 4]; 18].concat(), 6)
}

#[test]
fn baby_bear_at_a_rate_of_8() -> Result<()> {
    let twins = twins::<BabyBear, 16, 24, 8>(7, 8)?;
    twins.check(&[[4, 2]; 19].concat(), 4)?;
    twins.check_columns(&edge_columns(), 2)
}

#[test]
fn goldilocks() -> Result<()> {
    let twins = twins::<Goldilocks, 16, 8, 4>(7, 12)?;
    twins.check(&[[4, 2]; 13].concat(), 4)?;
    twins.check_columns(&edge_columns(), 2)
}

/// 2^31 − 1 leaves the least room for lazy reduction, and has a two-adicity of 1.
#[test]
fn the_largest_31_bit_prime_with_an_odd_digest() -> Result<()> {
    let twins = twins::<Monty31<0x7fff_ffff, 7>, 16, 12, 5>(5, 7)?;
    twins.check(&[[5, 3]; 8].concat(), 5)?;
    twins.check_columns(&edge_columns(), 2)
}

#[test]
#[ignore = "needs a GPU"]
fn large_koala_bear_tree() -> Result<()> {
    koala_bear()?.check(&[[18, 15, 4]; 5].concat(), 18)
}

#[test]
fn bad_parameters_are_refused() -> Result<()> {
    assert_refused(permutations::<BabyBear, 16>(3), "coprime to p - 1, got 3");
    assert_refused(permutations::<KoalaBear, 16>(1), "S-box degree: expected 3 to 31");
    assert_refused(permutations::<KoalaBear, 36>(3), "width of Poseidon2: expected 8 to 32");
    assert_refused(permutations::<Stark252, 8>(3), "expected Monty31 or Goldilocks");
    let row = [KoalaBear::from(1); 8];
    assert_refused(Poseidon2::new(3, [row[0]; 10], &[], &row, &[]), "a multiple of 4");
    assert_refused(Poseidon2::new(3, row, &[], &row, &[]), "initial rounds");
    assert_refused(Poseidon2::new(3, row, &[row], &[], &[row]), "internal rounds");
    assert_refused(Poseidon2::new(3, row, &[row], &row, &[row; 2]), "terminal rounds");

    let (narrow, wide) = (permutations::<KoalaBear, 12>(3)?.0, permutations::<_, 16>(3)?.0);
    let hasher = |rate, compression| Poseidon2Hasher::<_, 8>::new(wide.clone(), rate, compression);
    assert_refused(hasher(8, narrow), "elements of a digest: expected 1 to 6, got 8");
    assert_refused(hasher(7, wide.clone()), "rate of a sponge: expected 8 to 15, got 7");
    assert_refused(hasher(16, wide.clone()), "rate of a sponge: expected 8 to 15, got 16");
    Ok(())
}

#[test]
fn smoke_grinding_finds_the_least_nonce_at_any_position() -> Result<()> {
    let (sponge, twin) = permutations::<KoalaBear, 16>(3)?;
    assert_refused(Poseidon2Work::<_, 24>::new(sponge.clone(), 8), "state of a sponge");
    assert_refused(Poseidon2Work::<_, 16>::new(sponge.clone(), 16), "rate");
    let grinder = Grinder::new(&testing::device(), Poseidon2Work::<_, 16>::new(sponge, 8)?)?;
    for (position, bits) in [(0, 6), (3, 1), (7, 8)] {
        let state: [KoalaBear; 16] = uniform(position as u64, 16).try_into().unwrap();
        let succeeds = |&nonce: &u64| {
            let mut state = state;
            state[position] += KoalaBear::from(nonce);
            twin.permute(&mut state);
            state[7].into_bigint().0[0].trailing_zeros() >= bits
        };
        let step = array::from_fn(|i| KoalaBear::from(i == position));
        assert_eq!(Some(grinder.grind([state, step], bits)?), (0..).find(succeeds));
    }
    Ok(())
}
