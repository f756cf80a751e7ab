//! Trees, their openings, and proof of work.

use limbwise_field_cuda::M31;
use limbwise_fixtures::{assert_refused, rng, uniform};
use limbwise_host_ref::merkle as host;
use limbwise_merkle::{Blake2s, Blake2sM31, Hash, Merkle, Opening, Poseidon252};
use limbwise_runtime::{Buffer, Result, testing};
use rand::Rng;

/// Both kinds of tree over columns of these log sizes. The lifted one has `2^log_size` leaves.
fn match_the_host<H: Hash, T: host::Hash<Digest = H::Digest>>(
    log_sizes: &[u32],
    log_size: u32,
) -> Result<()> {
    let (gpu, random) = (testing::device(), &mut rng(0));
    let columns: Vec<_> =
        (0..).zip(log_sizes).map(|(seed, &log)| uniform::<M31>(seed, 1 << log)).collect();
    let buffers = columns.iter().map(|column| gpu.upload(column)).collect::<Result<Vec<_>>>()?;
    let (views, slices): (Vec<_>, Vec<_>) =
        buffers.iter().map(Buffer::view).zip(columns.iter().map(Vec::as_slice)).unzip();
    let merkle = Merkle::<H>::new(&gpu)?;

    for lifted in [true, false] {
        let (tree, layers) = match lifted {
            true => (
                merkle.commit_lifted(&views, log_size)?,
                host::commit_lifted::<T>(&slices, log_size),
            ),
            false => (merkle.commit_mixed(&views)?, host::commit_mixed::<T>(&slices)),
        };
        assert_eq!(tree.log_size() as usize + 1, layers.len());
        for (log, layer) in (0..).zip(&layers) {
            assert!(
                tree.layer(log)?.download()? == *layer,
                "layer {log} over {} columns, lifted: {lifted}",
                views.len()
            );
        }

        let commitment = host::Commitment::<T> {
            root: tree.root()?,
            log_size: tree.log_size(),
            column_log_sizes: log_sizes,
        };
        let verify = |position, Opening { values, path, .. }: &Opening<_>| match lifted {
            true => commitment.verify_lifted(position, values, path).is_ok(),
            false => commitment.verify_mixed(position, values, path).is_ok(),
        };
        let leaves = 1 << tree.log_size();
        let positions = [leaves - 1, 0, random.gen_range(0..leaves), 0];
        for (position, mut opening) in
            positions.into_iter().zip(merkle.open(&tree, &views, &positions)?)
        {
            assert!(verify(position, &opening) && !verify(position + leaves, &opening));
            if !views.is_empty() {
                assert!(!verify(position ^ 1, &opening));
                opening.values[random.gen_range(0..views.len())] += M31::from(1);
                assert!(!verify(position, &opening));
            }
        }
    }
    Ok(())
}

macro_rules! hashes {
    ($($name:ident: $hash:ident, $large:literal, $low_bits:literal;)*) => {$(
        mod $name {
            use super::*;

            const CHECK: fn(&[u32], u32) -> Result<()> = match_the_host::<$hash, host::$hash>;

            #[test]
            fn widths_either_side_of_a_block() -> Result<()> {
                [0, 1, 7, 8, 9, 15, 16, 17, 24, 25, 32, 33, 100].into_iter().try_for_each(|count| CHECK(&vec![3; count], 3))
            }

            #[test]
            fn mixed_sizes() -> Result<()> {
                let random = &mut rng(1);
                for count in [2, 5, 16, 17, 40, 48, 70] {
                    let sizes: Vec<_> = (0..count).map(|_| [1, 2, 5][random.gen_range(0..3)]).collect();
                    CHECK(&sizes, 5 + count % 2)?;
                }
                CHECK(&[], 0)?;
                CHECK(&[0, 0], 0)?;
                CHECK(&[11, 1, 10], 11)
            }

            #[test]
            fn proof_of_work() -> Result<()> {
                grinds_as_the_host::<$hash, host::$hash>(0..9).map(drop)
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn large_trees() -> Result<()> {
                CHECK(&[[$large, $large - 3, 4]; 13].concat(), $large)?;
                CHECK(&vec![2; 70_000], 2)
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn large_proof_of_work_takes_a_high_word() -> Result<()> {
                assert!(grinds_as_the_host::<$hash, host::$hash>($low_bits..$low_bits + 4)? >> 32 > 0);
                Ok(())
            }
        }
    )*};
}

hashes! {
    blake2s: Blake2s, 21, 20;
    blake2s_m31: Blake2sM31, 18, 20;
    poseidon252: Poseidon252, 15, 14;
}

/// Returns the largest nonce.
fn grinds_as_the_host<H: Hash, T: host::Hash<Digest = H::Digest>>(
    mut bits: std::ops::Range<u32>,
) -> Result<u64> {
    let merkle = Merkle::<H>::new(&testing::device())?;
    bits.try_fold(0, |largest, bits| {
        let seed = T::node(None, &[bits.into()]);
        let nonce = merkle.grind(seed, bits)?;
        assert_eq!(nonce, host::grind::<T>(seed, bits), "{bits} bits");
        Ok(nonce.max(largest))
    })
}

#[test]
fn layers_that_fill_the_card_climb_in_shorter_steps() -> Result<()> {
    match_the_host::<Blake2s, host::Blake2s>(&[4], 18)
}

#[test]
fn unreduced_words_do_not_open_another_row() {
    let (row, forged) = ([5, 7].map(M31::from), [4, 7 + (1 << 31)].map(M31::from_raw));
    let [root, same] = [row, forged].map(|row| <host::Poseidon252 as host::Hash>::node(None, &row));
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
    assert_refused(merkle.commit_lifted(&[first(16)], 3), "expected 2 to the tree's 8, got 16");
    assert_refused(merkle.commit_lifted(&[first(1)], 3), "expected 2 to the tree's 8, got 1");
    assert_refused(merkle.commit_lifted(&[], 64), "log size of a tree: expected at most 30");
    assert_refused(
        merkle.open(&tree, &[first(16)], &[3, 16]),
        "position: expected one below 16, got 16",
    );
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
    // It is queued where its output says.
    let (mut nodes, other) = (gpu.alloc(4)?, testing::private_device());
    assert_refused(merkle.hash_layer(nodes.view_mut().on(&other), None, &[]), "stream: expected");
    assert_refused(merkle.grind([0; 32], 33), "expected at most 32, got 33");
    assert_refused(tree.layer(5), "log size of a layer: expected 0 to 4, got 5");
    Ok(())
}
