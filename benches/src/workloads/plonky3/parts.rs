//! One tree, and one low-degree extension through Plonky3's trait.

use std::time::Duration;

use anyhow::Result;
use limbwise_field_cuda::{Matrix, Vectors};
use limbwise_merkle::{Merkle, Tree};
use limbwise_plonky3::{Cap, Dft, Hashes, Poseidon2, TraceField};
use limbwise_runtime::Device;
use p3_commit::{BatchOpeningRef, Mmcs};
use p3_dft::{Radix2DitParallel, TwoAdicSubgroupDft};
use p3_field::{Field, PrimeCharacteristicRing};
use p3_koala_bear::KoalaBear;
use p3_matrix::Dimensions;
use p3_matrix::bitrev::BitReversibleMatrix;
use p3_matrix::dense::RowMajorMatrix;

use super::Peer;
use crate::workloads::{Workload, corrupt_last};

type Narrow = Poseidon2<KoalaBear, 16, 8>;
type Native = <KoalaBear as TraceField>::Native;

/// The number of leaves whose paths Plonky3 verifies. On one core it would hash a whole tree for minutes.
const CHECKED_LEAVES: usize = 256;

fn random_columns(gpu: &Device, log_height: u32, width: usize) -> Result<Matrix<Native>> {
    let mut columns = Matrix::alloc(gpu, 1 << log_height, width)?;
    Vectors::new(gpu)?.random(columns.values_mut(), &mut limbwise_fixtures::rng(3))?;
    Ok(columns)
}

/// Hashes every layer of a tree over KoalaBear columns, with Poseidon2 of width 16.
pub struct Poseidon2Tree {
    hashes: Narrow,
    merkle: Merkle<<Narrow as Hashes>::Hasher>,
    columns: Matrix<Native>,
    tree: Option<Tree<<Narrow as Hashes>::Hasher>>,
}

impl Poseidon2Tree {
    /// Prepares a commitment to `width` columns, each of `2^log_height` uniform values.
    pub fn new(gpu: &Device, log_height: u32, width: usize) -> Result<Self> {
        let (hashes, columns) =
            (Narrow::with_default_constants()?, random_columns(gpu, log_height, width)?);
        Ok(Self { merkle: Merkle::with_hasher(gpu, hashes.hasher())?, hashes, columns, tree: None })
    }
}

impl Workload for Poseidon2Tree {
    fn reset(&mut self) -> Result<()> {
        self.tree = None;
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        self.tree = Some(self.merkle.commit_mixed(&self.columns.view())?);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let Some(tree) = &self.tree else { return Ok(false) };
        let (height, width) = (self.columns.height(), self.columns.width());
        let leaves = Vec::from_iter((0..height).rev().step_by(height / CHECKED_LEAVES + 1));
        let openings = self.merkle.open(tree, &self.columns.view(), &leaves)?;
        let theirs =
            |value: Native| KoalaBear::from_u64(ark_ff::PrimeField::into_bigint(value).0[0]);
        let (mmcs, cap) = (self.hashes.mmcs(0), Cap::<Narrow>::new(vec![tree.root()?.map(theirs)]));
        Ok(leaves.into_iter().zip(openings).all(|(leaf, opening)| {
            let row = [Vec::from_iter(opening.values.into_iter().map(theirs))];
            let path = Vec::from_iter(opening.path.iter().map(|digest| digest.map(theirs)));
            let opening = BatchOpeningRef::new(&row, &path);
            mmcs.verify_batch(&cap, &[Dimensions { width, height }], leaf, opening).is_ok()
        }))
    }

    /// Replaces the result by a tree over columns whose last cell is changed.
    fn corrupt(&mut self) -> Result<()> {
        let mut cells = self.columns.values().to_buffer()?;
        corrupt_last(&mut cells)?;
        self.tree = Some(self.merkle.commit_mixed(&cells.view().chunks(self.columns.height())?)?);
        Ok(())
    }
}

/// One `coset_lde_batch` by a factor of 2, from host memory to host memory.
pub struct Extension {
    dft: Dft<KoalaBear>,
    matrix: RowMajorMatrix<KoalaBear>,
    /// The copy that the next run consumes, and then its result in bit-reversed order.
    working: RowMajorMatrix<KoalaBear>,
}

impl Extension {
    /// Prepares a matrix of `width` columns, each of `2^log_height` uniform values.
    pub fn new(gpu: &Device, log_height: u32, width: usize) -> Result<Self> {
        let values = random_columns(gpu, log_height, width)?.values().cast()?.download()?;
        let (matrix, working) =
            (RowMajorMatrix::new(values, width), RowMajorMatrix::new(vec![], 0));
        Ok(Self { dft: Dft::new(gpu), matrix, working })
    }
}

impl Workload for Extension {
    fn reset(&mut self) -> Result<()> {
        self.working = self.matrix.clone();
        Ok(())
    }

    fn run(&mut self) -> Result<()> {
        let input = std::mem::replace(&mut self.working, RowMajorMatrix::new(vec![], 0));
        self.working = self.dft.coset_lde_batch(input, 1, KoalaBear::GENERATOR).bit_reverse_rows();
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let dft = Radix2DitParallel::default();
        let expected = dft.coset_lde_batch(self.matrix.clone(), 1, KoalaBear::GENERATOR);
        Ok(self.working == expected.bit_reverse_rows())
    }

    fn corrupt(&mut self) -> Result<()> {
        self.working.values[0] += KoalaBear::ONE;
        Ok(())
    }

    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        let RowMajorMatrix { values, width, .. } = &self.matrix;
        Peer::Lde((values.len() / width).ilog2(), *width).time(&())
    }
}
