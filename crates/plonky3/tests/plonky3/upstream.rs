//! Plonky3's own AIRs, and the configuration of its examples.

use limbwise_plonky3::{Blake3, Config, Hashes, Keccak, Poseidon2, Result, RoundConstants, prove};
use limbwise_plonky3_airs::{HashAir, Seeded, Shape};
use p3_challenger::DuplexChallenger;
use p3_commit::ExtensionMmcs;
use p3_dft::Radix2DitParallel;
use p3_field::Field;
use p3_field::extension::BinomialExtensionField;
use p3_fri::{FriParameters, TwoAdicFriPcs};
use p3_koala_bear::{KoalaBear, Poseidon2KoalaBear};
use p3_merkle_tree::MerkleTreeMmcs;
use p3_symmetric::{PaddingFreeSponge, TruncatedPermutation};
use p3_uni_stark::{StarkConfig, verify};
use rand10::SeedableRng;
use rand10::rngs::StdRng;

use crate::compare::{assert_same, config, prover, usual};

#[test]
fn a_configuration_that_is_built_by_hand_gives_the_same_proof() -> Result<()> {
    type Packed = <KoalaBear as Field>::Packing;
    type Challenge = BinomialExtensionField<KoalaBear, 4>;
    let rng = &mut StdRng::seed_from_u64(1);
    let narrow = Poseidon2KoalaBear::<16>::new_from_rng_128(rng);
    let wide = Poseidon2KoalaBear::<24>::new_from_rng_128(rng);
    let mmcs = MerkleTreeMmcs::<Packed, Packed, _, _, 2, 8>::new(
        PaddingFreeSponge::<_, 24, 16, 8>::new(wide.clone()),
        TruncatedPermutation::<_, 2, 8, 16>::new(narrow),
        1,
    );
    let fri = FriParameters::new_testing(ExtensionMmcs::<_, Challenge, _>::new(mmcs.clone()), 1);
    let pcs = TwoAdicFriPcs::new(Radix2DitParallel::default(), mmcs, fri);
    let by_hand = StarkConfig::new(pcs, DuplexChallenger::<_, _, 24, 16>::new(wide));

    let rng = &mut StdRng::seed_from_u64(1);
    let (narrow, wide) = (RoundConstants::from_rng_128(rng)?, RoundConstants::from_rng_128(rng)?);
    let hashes = Poseidon2::<KoalaBear>::new(wide, narrow)?;
    let config = Config { cap_height: 1, ..Config::new(hashes, FriParameters::new_testing((), 1)) };

    let air = Seeded::new(0, Shape::wide(3));
    let proof = prove(&prover(&config), &air, &air.trace(), &[])?;
    verify(&by_hand, &air, &proof, &[]).unwrap();
    assert_same(&proof, &p3_uni_stark::prove(&by_hand, &air, air.trace(), &[]).unwrap());
    Ok(())
}

fn check<H: Hashes<Val = KoalaBear>>(
    config: &Config<H>,
    air: HashAir,
    log_height: u32,
) -> Result<()> {
    let (stock, trace) = (config.stock(), air.trace(log_height, 0));
    let proof = prove(&prover(config), &air, &trace, &[])?;
    verify(&stock, &air, &proof, &[]).unwrap();
    assert_same(&proof, &p3_uni_stark::prove(&stock, &air, trace, &[]).unwrap());
    Ok(())
}

/// The eight permutations of a row share few kernels, so the emulator compiles them quickly.
#[test]
fn the_poseidon2_air() -> Result<()> {
    check(&usual(), HashAir::Poseidon2, 1)
}

macro_rules! large {
    ($($name:ident: $air:ident, $log_height:literal;)*) => {$(
        #[test]
        #[ignore = "needs a GPU"]
        fn $name() -> Result<()> {
            check(&usual(), HashAir::$air, $log_height)?;
            check(&config(Keccak::<KoalaBear>::default()), HashAir::$air, 5)?;
            check(&config(Blake3::<KoalaBear>::default()), HashAir::$air, 5)
        }
    )*};
}

large! {
    large_keccak_air: Keccak, 9;
    large_blake3_air: Blake3, 7;
    large_sha256_air: Sha256, 7;
    large_poseidon2_air: Poseidon2, 10;
}
