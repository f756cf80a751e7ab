//! Keccak and BLAKE3 over field elements: their trees and their proofs of work.

use limbwise_field_cuda::{BabyBear, Goldilocks, KoalaBear};
use limbwise_fixtures::{assert_refused, uniform};
use limbwise_host_ref::merkle as host;
use limbwise_merkle::{Blake3, Grinder, Keccak, Keccak256, Merkle};
use limbwise_runtime::{Result, testing};

use crate::compare::Twins;

macro_rules! trees {
    ($($name:ident: $hasher:ident<$field:ident>, $widths:expr;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            let twins = Twins::new($hasher::<$field>::default(), host::$hasher::default())?;
            for width in $widths {
                twins.check(&vec![1; width], 1)?;
            }
            // The short columns are hashed in a stage of their own, or are injected.
            let longest = $widths[$widths.len() - 1];
            twins.check(&[vec![1; longest / 2], vec![3; longest / 2 + 1], vec![0]].concat(), 3)
        }
    )*};
}

// The widths lie either side of a lane, of a block, and of BLAKE3's chunks and its subtrees.
trees! {
    smoke_keccak_over_koala_bear: Keccak<KoalaBear>, [0, 1, 2, 33, 34, 35, 69];
    keccak_over_goldilocks: Keccak<Goldilocks>, [1, 16, 17, 18, 35];
    smoke_keccak256_over_baby_bear: Keccak256<BabyBear>, [0, 1, 2, 33, 34, 35, 68];
    keccak256_over_goldilocks: Keccak256<Goldilocks>, [0, 1, 16, 17, 18, 34];
    smoke_blake3_over_baby_bear: Blake3<BabyBear>, [0, 1, 16, 17, 256, 257, 600];
    blake3_over_goldilocks: Blake3<Goldilocks>, [7, 8, 9, 128, 129, 256, 384, 385, 512, 513, 1025];
}

#[test]
fn blake3_takes_rows_of_up_to_a_mebibyte() -> Result<()> {
    let (gpu, limit) = (testing::device(), 1 << 17);
    let merkle = Merkle::with_hasher(&gpu, Blake3::<Goldilocks>::default())?;
    let row = uniform(0, limit + 1);
    let cells = gpu.upload(&row)?;
    let columns = cells.view().chunks(1)?;
    let expected = host::Hasher::hash_node(&host::Blake3::default(), None, &row[..limit]);
    assert_eq!(merkle.commit_mixed(&columns[..limit])?.root()?, expected);
    assert_refused(merkle.commit_mixed(&columns), "columns");
    assert_refused(merkle.commit_lifted(&columns, 0), "columns");
    Ok(())
}

macro_rules! proofs_of_work {
    ($($name:ident: $hasher:ident<$field:ident>;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            let grinder = Grinder::new(&testing::device(), $hasher::<$field>::default())?;
            for (bits, seed) in [0, 1, 7, 10].into_iter().zip(uniform(0, 4)) {
                let expected = host::$hasher::<$field>::default().grind(seed, bits);
                assert_eq!(grinder.grind(seed, bits)?, expected, "{bits} bits");
            }
            Ok(())
        }
    )*};
}

proofs_of_work! {
    smoke_keccak256_grinds_in_koala_bear: Keccak256<KoalaBear>;
    keccak256_grinds_in_goldilocks: Keccak256<Goldilocks>;
    blake3_grinds_in_baby_bear: Blake3<BabyBear>;
    smoke_blake3_grinds_in_goldilocks: Blake3<Goldilocks>;
}
