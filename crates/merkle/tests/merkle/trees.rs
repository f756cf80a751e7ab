//! Trees, openings and proofs of work with stwo's hashers.

use limbwise_field_cuda::M31;
use limbwise_fixtures::{assert_refused, rng, uniform};
use limbwise_host_ref::merkle::{self as host, Hasher as _};
use limbwise_merkle::{Blake2s, Blake2sM31, Hash, Merkle, Opening, Poseidon252, Tree};
use limbwise_runtime::{Device, Result, View, testing};
use rand::Rng;

use crate::compare::Twins;

macro_rules! hashes {
    ($($name:ident: $hash:ident, $widths:expr, $counts:expr, $large:literal, $low_bits:literal;)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn widths_either_side_of_a_block() -> Result<()> {
                let twins = Twins::new($hash, host::$hash)?;
                $widths.into_iter().try_for_each(|count| twins.check(&vec![2; count], 2))
            }

            #[test]
            fn mixed_sizes() -> Result<()> {
                let (twins, random) = (Twins::new($hash, host::$hash)?, &mut rng(1));
                for count in $counts {
                    let sizes: Vec<_> = (0..count).map(|_| [1, 2, 5][random.gen_range(0..3)]).collect();
                    twins.check(&sizes, 5 + count % 2)?;
                }
                twins.check(&[], 0)?;
                twins.check(&[0, 0], 0)
            }

            #[test]
            fn proof_of_work() -> Result<()> {
                grinds_as_the_host::<$hash, host::$hash>(0..9).map(drop)
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn large_trees() -> Result<()> {
                let twins = Twins::new($hash, host::$hash)?;
                twins.check(&[[$large, $large - 3, 4]; 13].concat(), $large)?;
                twins.check(&vec![2; 70_000], 2)
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn large_proof_of_work_reaches_a_high_word() -> Result<()> {
                assert!(grinds_as_the_host::<$hash, host::$hash>($low_bits..$low_bits + 4)? >> 32 > 0);
                Ok(())
            }
        }
    )*};
}

// Poseidon packs eight values into a felt, so its widths also lie either side of a felt.
hashes! {
    blake2s: Blake2s, [0, 1, 15, 16, 17, 32, 33, 100], [2, 5, 16, 17, 40, 48, 70], 21, 20;
    blake2s_m31: Blake2sM31, [1, 17], [40], 18, 20;
    poseidon252: Poseidon252, [0, 1, 7, 8, 9, 15, 16, 17, 24, 25, 32, 33], [5, 17, 48], 15, 14;
}

#[test]
fn smoke_trees_openings_and_grinding() -> Result<()> {
    Twins::new(Blake2s, host::Blake2s)?.check(&[[1; 16], [7; 16]].concat(), 7)?;
    grinds_as_the_host::<Blake2s, host::Blake2s>(4..5).map(drop)
}

#[test]
fn a_layer_spans_several_blocks() -> Result<()> {
    Twins::new(Blake2s, host::Blake2s)?.check(&[11, 1, 10], 11)
}

#[test]
fn columns_in_batches_give_the_same_tree_and_bad_batches_are_refused() -> Result<()> {
    let gpu = testing::device();
    let (merkle, cells) = (Merkle::<Blake2s>::new(&gpu)?, gpu.upload(&uniform::<M31>(0, 100))?);
    let column = |index: usize| cells.slice(index..index + (2 << (index / 20)));
    let columns = (0..64).map(column).collect::<Result<Vec<_>>>()?;
    for (width, batch) in [(64, 16), (64, 48), (33, 32), (0, 16)] {
        let mut leaves = merkle.start_lifted(width, 5)?;
        columns[..width].chunks(batch).try_for_each(|batch| leaves.absorb(batch))?;
        assert_eq!(leaves.finish()?.root()?, merkle.commit_lifted(&columns[..width], 5)?.root()?);
    }

    let mut leaves = merkle.start_lifted(40, 5)?;
    leaves.absorb(&columns[16..32])?;
    for batch in [0..16, 32..35, 32..64] {
        assert_refused(leaves.absorb(&columns[batch]), "batch");
    }
    assert_refused(leaves.finish(), "columns of a tree: expected 40");
    Ok(())
}

#[test]
fn batches_of_the_longest_columns_give_the_same_mixed_degree_tree() -> Result<()> {
    let gpu = testing::device();
    let (merkle, cells) = (Merkle::<Blake2s>::new(&gpu)?, gpu.upload(&uniform::<M31>(0, 200))?);
    let (longest, shorter) =
        (cells.slice(..160)?.chunks(8)?, [cells.slice(3..5)?, cells.slice(9..13)?]);
    let absorbed = |columns: &[View<M31>]| -> Result<_> {
        let mut leaves = merkle.start_lifted(columns.len(), 3)?;
        columns.chunks(16).try_for_each(|batch| leaves.absorb(batch)).map(|()| leaves)
    };
    let all = [&shorter[..], &longest].concat();
    let (tree, expected) =
        (absorbed(&longest)?.finish_mixed(&shorter)?, merkle.commit_mixed(&all)?);
    assert_eq!(tree.root()?, expected.root()?);
    assert_eq!(merkle.open(&tree, &all, &[6])?, merkle.open(&expected, &all, &[6])?);

    assert_refused(absorbed(&all)?.finish_mixed(&[]), "absorbed columns");
    assert_refused(absorbed(&longest)?.finish_mixed(&longest), "rows to inject");
    Ok(())
}

/// `Hash` alone must be enough to make a `Merkle`, pass M31 columns, and name the digest both ways.
fn open_first_leaf<H: Hash>(
    gpu: &Device,
    columns: &[View<M31>],
) -> Result<(<H as Hash>::Digest, Opening<H::Digest>)> {
    let merkle = Merkle::<H>::new(gpu)?;
    let tree: Tree<H> = merkle.commit_lifted(columns, 1)?;
    Ok((tree.root()?, merkle.open(&tree, columns, &[0])?.remove(0)))
}

#[test]
fn code_that_is_generic_over_hash_works() -> Result<()> {
    let gpu = testing::device();
    let column = gpu.upload(&uniform::<M31>(0, 2))?;
    let (root, Opening { values, path, .. }) = open_first_leaf::<Blake2s>(&gpu, &[column.view()])?;
    let tree = host::Commitment::<host::Blake2s> { root, log_size: 1, column_log_sizes: &[1] };
    assert!(tree.verify_lifted(0, &values, &path).is_ok());
    Ok(())
}

/// Compares the nonce for each number of bits, and returns the largest nonce.
fn grinds_as_the_host<H: Hash, T: host::Hash<Digest = H::Digest>>(
    mut bits: std::ops::Range<u32>,
) -> Result<u64> {
    let merkle = Merkle::<H>::new(&testing::device())?;
    bits.try_fold(0, |largest, bits| {
        let seed = T::default().hash_node(None, &[bits.into()]);
        let nonce = merkle.grind(seed, bits)?;
        assert_eq!(nonce, host::grind::<T>(seed, bits), "{bits} bits");
        Ok(nonce.max(largest))
    })
}

#[test]
fn unreduced_words_do_not_open_another_row() {
    let (row, forged) = ([5, 7].map(M31::from), [4, 7 + (1 << 31)].map(M31::from_raw));
    let [root, same] = [row, forged].map(|row| host::Poseidon252.hash_node(None, &row));
    assert_eq!(root, same);
    let tree =
        host::Commitment::<host::Poseidon252> { root, log_size: 0, column_log_sizes: &[0, 0] };
    for verify in [host::Commitment::verify_lifted, host::Commitment::verify_mixed] {
        verify(&tree, 0, &row, &[]).unwrap();
        assert_refused(verify(&tree, 0, &forged, &[]), "does not lead to the root");
    }
}

#[test]
fn many_openings_take_one_transfer() -> Result<()> {
    let gpu = testing::private_device();
    let (merkle, cells) = (Merkle::<Blake2s>::new(&gpu)?, gpu.upload(&uniform::<M31>(0, 20 << 8))?);
    let columns = cells.view().chunks(1 << 8)?;
    let tree = merkle.commit_lifted(&columns, 8)?;
    assert_eq!(merkle.open(&tree, &columns, &Vec::from_iter(0..200))?.len(), 200);
    assert_eq!(gpu.counters()?.downloads, 1);
    assert_eq!(merkle.open(&tree, &columns, &[])?, []);
    Ok(())
}

#[test]
fn bad_sizes_and_positions_are_refused() -> Result<()> {
    let gpu = testing::device();
    let (merkle, cells) = (Merkle::<Blake2s>::new(&gpu)?, gpu.zeros::<M31>(16)?);
    let (tree, first) =
        (merkle.commit_lifted(&[cells.view()], 4)?, |len| cells.slice(..len).unwrap());
    assert_refused(
        merkle.commit_lifted(&[first(12)], 4),
        "rows of a column: expected a power of two",
    );
    assert_refused(merkle.commit_mixed(&[first(0)]), "rows of a column: expected a power of two");
    assert_refused(merkle.commit_lifted(&[first(16)], 3), "expected 2 to 8, got 16");
    assert_refused(merkle.commit_lifted(&[first(1)], 3), "expected 2 to 8, got 1");
    assert_refused(merkle.commit_lifted(&[], 64), "log size of a tree: expected at most 30");
    assert_refused(merkle.open(&tree, &[first(16)], &[3, 16]), "got 16");
    assert_refused(
        merkle.open(&merkle.commit_mixed(&[first(4)])?, &[first(8)], &[0]),
        "longest column",
    );
    assert_refused(
        merkle.hash_layer(&mut gpu.alloc(4)?, None, &[first(8)]),
        "expected 4 elements, got 8",
    );
    assert_refused(
        merkle.hash_layer(&mut gpu.alloc(4)?, Some(tree.layer(4)?), &[]),
        "expected 8 elements",
    );
    // A layer is queued on the stream of its output, which here belongs to another device.
    let (mut nodes, other) = (gpu.alloc(4)?, testing::private_device());
    assert_refused(merkle.hash_layer(nodes.view_mut().on(&other), None, &[]), "stream: expected");
    assert_refused(merkle.grind([0; 32], 33), "expected at most 32, got 33");
    assert_refused(tree.layer(5), "log size of a layer: expected at most 4, got 5");
    Ok(())
}
