//! The DFT, and Plonky3's elements in `ntt` and `merkle`.

use limbwise_fixtures::uniform;
use limbwise_merkle::Merkle;
use limbwise_plonky3::field_cuda::Transposer;
use limbwise_plonky3::{Blake3, Dft, Hashes, Keccak, Keccak256, Result, TraceField};
use limbwise_runtime::testing;
use p3_baby_bear::BabyBear;
use p3_commit::Mmcs;
use p3_dft::{Radix2Dit, TwoAdicSubgroupDft};
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use p3_matrix::Matrix;
use p3_matrix::dense::RowMajorMatrix;

/// A third of the cells come from words near 2^64, which Goldilocks keeps unreduced.
fn matrix<F: TraceField>(log_height: usize, width: usize) -> RowMajorMatrix<F> {
    let words = uniform::<u64>(width as u64, width << log_height).into_iter();
    let word = |word: u64| if word.is_multiple_of(3) { u64::MAX - word % 5 } else { word };
    RowMajorMatrix::new(words.map(word).map(F::from_u64).collect(), width)
}

fn transforms_equal_plonky3s<F: TraceField>(shapes: &[(usize, usize)]) {
    let (ours, theirs) = (Dft::<F>::new(&testing::device()), Radix2Dit::default());
    for &(log_height, width) in shapes {
        let (input, shift) = (matrix::<F>(log_height, width), F::from_u8(5));
        macro_rules! compare {
            ($($method:ident($($argument:expr),*);)*) => {$(
                assert!(
                    ours.$method(input.clone() $(, $argument)*).to_row_major_matrix()
                        == theirs.$method(input.clone() $(, $argument)*).to_row_major_matrix(),
                    "{} of 2^{log_height} by {width}",
                    stringify!($method)
                );
            )*};
        }
        compare! {
            dft_batch();
            coset_dft_batch(shift);
            idft_batch();
            coset_idft_batch(shift);
            lde_batch(0);
            coset_lde_batch(2, shift);
        }
    }
}

#[test]
fn the_dft_equals_plonky3s() {
    let shapes = [(0, 1), (0, 3), (1, 2), (4, 1), (6, 7)];
    transforms_equal_plonky3s::<KoalaBear>(&shapes);
    transforms_equal_plonky3s::<Goldilocks>(&shapes);
}

#[test]
#[ignore = "needs a GPU"]
fn large_dfts_equal_plonky3s() {
    transforms_equal_plonky3s::<BabyBear>(&[(12, 33), (17, 1)]);
    transforms_equal_plonky3s::<Goldilocks>(&[(12, 33), (17, 1)]);
}

fn trees_equal_plonky3s<H: Hashes<Digest: PartialEq> + Default>() -> Result<()> {
    let (gpu, hashes) = (testing::device(), H::default());
    let (merkle, transposer) =
        (Merkle::with_hasher(&gpu, hashes.hasher())?, Transposer::new(&gpu)?);
    let matrices = [matrix::<H::Val>(1, 3), matrix(3, 35)];
    let mut on_device = Vec::new();
    for matrix in &matrices {
        on_device.push(transposer.columns(&gpu.upload(&matrix.values)?.cast()?, matrix.width)?);
    }
    let tree = merkle.commit_mixed(&Vec::from_iter(on_device.iter().flat_map(|m| m.view())))?;
    let cap = tree.layer(0)?.cast::<H::Digest>()?.download()?;
    assert_eq!(cap, hashes.mmcs(0).commit(matrices.into()).0.roots());
    Ok(())
}

/// The proofs' tests have the other pairs of a field and a hash.
#[test]
fn trees_over_plonky3s_elements_equal_its_own() -> Result<()> {
    trees_equal_plonky3s::<Keccak<Goldilocks>>()?;
    trees_equal_plonky3s::<Blake3<Goldilocks>>()?;
    trees_equal_plonky3s::<Keccak256<BabyBear>>()
}
