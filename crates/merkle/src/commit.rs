//! Building trees.
#![expect(unsafe_code, reason = "kernel launches")]

use std::ops::Range;

use limbwise_field_cuda::{CircleDomain, Element, M31, log_len};
use limbwise_runtime::{
    Buffer, Device, Error, Inlined, Launch, Plain, Program, Result, View, ViewMut,
};
use limbwise_runtime::{kernels, source};
use tracing::debug_span;

use crate::hash::Grid;
use crate::tree::Kind;
use crate::{Gather, Hash, THREADS, Tree};

/// The words that a hasher takes at a time.
const BLOCK: usize = 16;
/// Lengths in bytes are 32 bits wide on the device.
const MOST_COLUMNS: usize = 1 << 28;

kernels! {
    pub(crate) struct Kernels<D: Plain> {
        fn hash_leaves(
            results: *mut D,
            earlier: *const D,
            earlier_log_ratio: u32,
            columns: Inlined<*const M31, BLOCK>,
            log_ratios: *const u32,
            first_word: u32,
            count: u32,
            words: u32,
            rows: u32,
        );
        fn hash_layer(nodes: *mut D, children: *const D, columns: Inlined<*const M31, BLOCK>, count: u32, rows: u32);
        fn climb(heap: *mut D, levels: u32);
        fn grind(least: *mut u32, seed: D, first: u64, low_bits: u32, zeros_mask: u32);
    }
}

pub(crate) fn program<H: Hash>() -> Program {
    Program::new(source!("tree.cu"))
        .with(M31::headers())
        .with(H::headers())
        .define("THREADS", THREADS)
}

/// Merkle trees over columns of M31 values, and proof of work, with one [`Hash`](trait@Hash).
///
/// Each column's length is a power of two. New trees are on the stream that it was made with.
#[derive(Clone, Debug)]
pub struct Merkle<H: Hash> {
    pub(crate) device: Device,
    pub(crate) kernels: Kernels<H::Digest>,
    pub(crate) gather: Gather,
}

impl<H: Hash> Merkle<H> {
    /// Compiles the kernels for a device, or finds them in the cache.
    pub fn new(device: &Device) -> Result<Self> {
        let kernels = Kernels::load(device, &program::<H>())?;
        Ok(Self { device: device.clone(), kernels, gather: Gather::new(device)? })
    }

    /// A tree of `2^log_size` leaves, as stwo's `vcs_lifted`. A leaf hashes a row of all columns,
    /// the shortest first and otherwise in their order. A column with fewer rows than there are
    /// leaves is lifted: each pair of its rows is repeated.
    pub fn commit_lifted(&self, columns: &[View<M31>], log_size: u32) -> Result<Tree<H>> {
        let _span = debug_span!("commit_lifted", log_size, columns = columns.len()).entered();
        check_lifted(columns, log_size)?;
        let mut columns = columns.to_vec();
        columns.sort_by_key(View::len);
        let mut tree = Tree::<H>::alloc(&self.device, log_size, Kind::Lifted)?;
        self.hash_leaves(tree.layer_and_children(log_size)?.0, &columns)?;
        self.climb(&mut tree, 0..log_size)?;
        Ok(tree)
    }

    /// A mixed-degree tree, as stwo's `vcs`, with a leaf for each row of the longest columns. A node
    /// hashes its children and then a row of the columns that are as long as its layer.
    pub fn commit_mixed(&self, columns: &[View<M31>]) -> Result<Tree<H>> {
        let _span = debug_span!("commit_mixed", columns = columns.len()).entered();
        let mut sizes = log_sizes(columns)?;
        sizes.sort_unstable();
        sizes.dedup();
        if sizes.is_empty() {
            sizes.push(0);
        }
        let mut below = sizes[sizes.len() - 1];
        let mut tree = Tree::<H>::alloc(&self.device, below, Kind::Mixed)?;
        for &log_size in sizes.iter().rev() {
            self.climb(&mut tree, log_size + 1..below)?;
            let mut joining = columns.to_vec();
            joining.retain(|column| column.len() == 1 << log_size);
            let (nodes, children) = tree.layer_and_children(log_size)?;
            self.hash_layer(nodes, children.as_ref().map(ViewMut::view), &joining)?;
            below = log_size;
        }
        self.climb(&mut tree, 0..below)?;
        Ok(tree)
    }

    /// One layer of a mixed-degree tree. With no columns it is a layer of a lifted one too.
    pub fn hash_layer<'a>(
        &self,
        nodes: impl Into<ViewMut<'a, H::Digest>>,
        children: Option<View<H::Digest>>,
        columns: &[View<M31>],
    ) -> Result<()> {
        let nodes = nodes.into();
        let (rows, count) = (nodes.len(), count(columns)?);
        log_len("nodes of a layer", rows)?;
        if let Some(children) = children {
            Error::check_len("layer of children", 2 * rows, children.len())?;
        }
        columns
            .iter()
            .try_for_each(|column| Error::check_len("column of a layer", rows, column.len()))?;
        let launch = Launch::covering(nodes.device(), rows, H::GRID.threads);
        // SAFETY: there is a row of each column for each node, and two children if there are any.
        unsafe { self.kernels.hash_layer(launch, nodes, children, columns, count, rows as u32) }
    }

    /// The columns have passed `check_lifted`, and are sorted by length.
    fn hash_leaves(&self, mut leaves: ViewMut<H::Digest>, columns: &[View<M31>]) -> Result<()> {
        let words = count(columns)?;
        let mut earlier: Option<Buffer<H::Digest>> = None;
        for (stage, rows) in stages(columns, leaves.len()) {
            let last = stage.end == columns.len();
            let mut hashers = (!last).then(|| self.device.alloc(rows * H::STATE)).transpose()?;
            let results = hashers.as_mut().map_or(ViewMut::from(&mut leaves), Buffer::view_mut);
            let log_ratio = |len: usize| (rows / len).ilog2();
            let (first_word, columns) = (stage.start as u32, &columns[stage]);
            let log_ratios: Vec<u32> =
                columns.iter().map(|column| log_ratio(column.len())).collect();
            // SAFETY: there is a result for each row, and each row lifts from one of every input.
            unsafe {
                self.kernels.hash_leaves(
                    Launch::covering(&self.device, rows, H::GRID.threads),
                    results,
                    earlier.as_ref().map(Buffer::view),
                    earlier.as_ref().map_or(0, |earlier| log_ratio(earlier.len() / H::STATE)),
                    columns,
                    if log_ratios.iter().any(|&ratio| ratio > 0) { &log_ratios[..] } else { &[] },
                    first_word,
                    columns.len() as u32,
                    words,
                    rows as u32,
                )?;
            }
            earlier = hashers;
        }
        Ok(())
    }

    /// Fills the layers of these log sizes, from the one below them.
    fn climb(&self, tree: &mut Tree<H>, mut layers: Range<u32>) -> Result<()> {
        while !layers.is_empty() {
            let lowest = layers.end - 1;
            let Grid { threads, crowded_above, crowded_levels } = H::GRID;
            let threads = threads.min(1 << lowest);
            let reach = if lowest > crowded_above { crowded_levels } else { threads.ilog2() + 1 };
            let levels = reach.min(layers.end - layers.start);
            let launch = Launch::covering(&self.device, 1 << lowest, threads)
                .shared_bytes(2 * threads * size_of::<H::Digest>());
            // SAFETY: the grid is one layer of the heap, which has a layer below it.
            unsafe { self.kernels.climb(launch, &mut tree.heap, levels)? };
            layers.end -= levels;
        }
        Ok(())
    }
}

/// Runs of whole blocks of sorted columns, each with the rows at which it is hashed: those of a
/// block's longest column, or all for the last block.
fn stages(columns: &[View<M31>], leaves: usize) -> Vec<(Range<usize>, usize)> {
    let last_block = columns.len().saturating_sub(1) / BLOCK * BLOCK;
    let blocks = (0..last_block).step_by(BLOCK).map(|first| first..first + BLOCK);
    let blocks = blocks.map(|block| (block.clone(), columns[block.end - 1].len()));
    let blocks: Vec<_> = blocks.chain([(last_block..columns.len(), leaves)]).collect();
    let runs = blocks.chunk_by(|(_, rows), (_, next)| rows == next);
    runs.map(|run| (run[0].0.start..run[run.len() - 1].0.end, run[0].1)).collect()
}

pub(crate) fn log_sizes(columns: &[View<M31>]) -> Result<Vec<u32>> {
    columns.iter().map(|column| log_len("rows of a column", column.len())).collect()
}

pub(crate) fn check_lifted(columns: &[View<M31>], log_size: u32) -> Result<()> {
    if log_size > CircleDomain::MAX_LOG_SIZE {
        let expected = format_args!("at most {}", CircleDomain::MAX_LOG_SIZE);
        return Err(Error::invalid("log size of a tree", expected, log_size));
    }
    // Lifting repeats pairs, so one row fits only one leaf.
    let fitting = log_size.min(1)..=log_size;
    match log_sizes(columns)?.into_iter().find(|log| !fitting.contains(log)) {
        None => Ok(()),
        Some(log) => {
            let expected = format_args!("{} to the tree's {}", 1 << fitting.start(), 1 << log_size);
            Err(Error::invalid("rows of a column", expected, 1 << log))
        }
    }
}

fn count(columns: &[View<M31>]) -> Result<u32> {
    if columns.len() > MOST_COLUMNS {
        return Err(Error::invalid(
            "columns",
            format_args!("at most {MOST_COLUMNS}"),
            columns.len(),
        ));
    }
    Ok(columns.len() as u32)
}
