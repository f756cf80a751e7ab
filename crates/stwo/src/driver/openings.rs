//! All that the queries open, in one transfer.
//!
//! A query leads as far along every column and every layer as it lies along FRI's first. So it
//! fetches a small group from each, and the host picks what the verifier cannot compute.

use limbwise_merkle::Groups;
use limbwise_runtime::Result;
use stwo::core::fields::m31::BaseField;
use stwo::core::fields::qm31::SecureField;
use stwo::core::queries::Queries;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
use stwo::core::vcs_lifted::verifier::MerkleDecommitmentLifted;
use stwo::prover::backend::Col;
use tracing::debug_span;

use crate::column::{OnDevice, SecureColumn, coordinates};
use crate::{Cell, Evaluation, Gpu, GpuBackend};

/// Lifting keeps the lowest bit of a query, and a path needs siblings. So groups are pairs at least.
const LOG_PAIR: u32 = 1;

pub(super) struct Requests<'a> {
    gpu: &'a Gpu,
    queries: &'a Queries,
    arrays: Vec<Groups<'a>>,
}

/// To be read in the order of the requests.
pub(super) struct Answers {
    queries: Queries,
    words: Vec<u32>,
    read: usize,
}

impl<'a> Requests<'a> {
    pub(super) fn new(gpu: &'a Gpu, queries: &'a Queries) -> Self {
        Self { gpu, queries, arrays: Vec::new() }
    }

    /// The root, the columns' rows and the paths of a tree of the commitment scheme.
    pub(super) fn tree<D: Cell>(
        &mut self,
        layers: &'a [Col<GpuBackend, D>],
        columns: &[&'a Evaluation],
    ) -> Result<()> {
        self.arrays.push(Groups::new(layers[0].view(self.gpu)?, 0)?);
        for column in columns {
            self.arrays.push(Groups::new(column.view(self.gpu)?, LOG_PAIR)?);
        }
        self.paths::<D>(&layers[1..])
    }

    /// Through the layers of a tree, from that of two nodes down.
    pub(super) fn paths<D: Cell>(&mut self, layers: &'a [Col<GpuBackend, D>]) -> Result<()> {
        for layer in layers.iter().rev() {
            self.arrays.push(Groups::new(layer.view(self.gpu)?, LOG_PAIR)?);
        }
        Ok(())
    }

    /// The rows that a fold of so many steps combines.
    pub(super) fn cosets(&mut self, values: &'a SecureColumn, steps: u32) -> Result<()> {
        for column in coordinates(self.gpu, values)? {
            self.arrays.push(Groups::new(column, steps)?);
        }
        Ok(())
    }

    pub(super) fn download(self) -> Result<Answers> {
        let Self { gpu, queries, arrays } = self;
        let _span = debug_span!("openings", arrays = arrays.len()).entered();
        let pairs = Vec::from_iter(queries.iter().map(|query| query >> LOG_PAIR));
        let words = gpu.0.gather.download(&arrays, &pairs, queries.log_domain_size - LOG_PAIR)?;
        Ok(Answers { queries: queries.clone(), words, read: 0 })
    }
}

impl Answers {
    /// Each query has fetched it, and there is one at least.
    pub(super) fn root<D: Cell>(&mut self) -> D {
        D::from_words(&self.next(D::WORDS)[..D::WORDS])
    }

    /// The value of each of so many columns at each query.
    pub(super) fn rows(&mut self, columns: usize) -> Vec<Vec<BaseField>> {
        let queries = self.queries.clone();
        let mut column = || {
            let pairs = self.next(2).chunks(2).zip(queries.iter());
            pairs.map(|(pair, query)| BaseField::from_words(&pair[query % 2..])).collect()
        };
        (0..columns).map(|_| column()).collect()
    }

    /// From the leaves of a tree that the queries are lifted to.
    pub(super) fn lifted_paths<H>(&mut self, log_size: u32) -> MerkleDecommitmentLifted<H>
    where
        H: MerkleHasherLifted<Hash: Cell>,
    {
        let log_domain = self.queries.log_domain_size;
        let leaf = |query: &usize| (query >> 1 << log_size >> log_domain << 1) | (query % 2);
        self.paths_from(self.queries.iter().map(leaf).collect(), log_size)
    }

    /// From a layer that the queries are folded to.
    pub(super) fn paths<H>(&mut self, log_size: u32) -> MerkleDecommitmentLifted<H>
    where
        H: MerkleHasherLifted<Hash: Cell>,
    {
        self.paths_from(self.folded(log_size), log_size)
    }

    /// The rows of the queries' cosets that no query is folded to.
    pub(super) fn cosets(&mut self, log_cosets: u32, steps: u32) -> Vec<SecureField> {
        let (rows, coset) = (self.folded(log_cosets + steps), 1 << steps);
        let (words, mut witness) = (self.next(4 * coset), Vec::new());
        for (first, known) in siblings(&rows, steps) {
            let unknown = (0..coset).filter(|&row| known.iter().all(|known| known % coset != row));
            witness.extend(unknown.map(|row| {
                let coordinate = |k| words[(k * rows.len() + first) * coset + row];
                SecureField::from_words(&[0, 1, 2, 3].map(coordinate))
            }));
        }
        witness
    }

    /// Layer by layer, each sibling that is on no path itself.
    fn paths_from<H>(&mut self, mut nodes: Vec<usize>, layers: u32) -> MerkleDecommitmentLifted<H>
    where
        H: MerkleHasherLifted<Hash: Cell>,
    {
        let (mut hash_witness, words) = (Vec::new(), H::Hash::WORDS);
        for _ in 0..layers {
            let pairs = self.next(2 * words);
            for (first, known) in siblings(&nodes, LOG_PAIR) {
                if known.iter().all(|&node| node == known[0]) {
                    let sibling = 2 * first + (known[0] + 1) % 2;
                    hash_witness.push(H::Hash::from_words(&pairs[sibling * words..][..words]));
                }
            }
            nodes.iter_mut().for_each(|node| *node /= 2);
        }
        MerkleDecommitmentLifted { hash_witness }
    }

    fn folded(&self, log_size: u32) -> Vec<usize> {
        let folds = self.queries.log_domain_size - log_size;
        self.queries.iter().map(|query| query >> folds).collect()
    }

    /// So many words for each query.
    fn next(&mut self, words: usize) -> &[u32] {
        let start = self.read;
        self.read += words * self.queries.len();
        &self.words[start..self.read]
    }
}

/// The runs of indices that lie in one group, each with its place in the list.
fn siblings(indices: &[usize], log_group: u32) -> impl Iterator<Item = (usize, &[usize])> {
    let runs = indices.chunk_by(move |a, b| a >> log_group == b >> log_group);
    runs.scan(0, |next, run| Some((std::mem::replace(next, *next + run.len()), run)))
}
