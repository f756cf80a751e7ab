//! Building trees, as in Merkle, "A Digital Signature Based on a Conventional Encryption Function"
//! (1987).
#![expect(unsafe_code, reason = "kernel launches")]

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use limbwise_field_cuda::log_len;
use limbwise_runtime::{Device, Error, Inlined, Launch, Plain, Result, View, ViewMut, kernels};
use tracing::debug_span;

use crate::shape::{INLINED_COLUMNS, MAX_LOG_LEAVES, Shape};
use crate::tree::Kind;
use crate::{Gather, Hasher, LaunchShape, Leaves, Tree, grind};

kernels! {
    pub(crate) struct Kernels<F: Plain, D: Plain> {
        fn hash_leaves(
            results: *mut D,
            previous: *const D,
            previous_log_ratio: u32,
            columns: Inlined<*const F, INLINED_COLUMNS>,
            log_ratios: *const u32,
            offset: u32,
            count: u32,
            length: u32,
            rows: u32,
        );
        fn hash_layer(
            nodes: *mut D,
            children: *const D,
            columns: Inlined<*const F, INLINED_COLUMNS>,
            count: u32,
            rows: u32,
        );
        fn hash_subtrees(heap: *mut D, levels: u32);
    }
}

/// Builds and opens binary Merkle trees over columns, with one [`Hasher`].
///
/// The length of each column is a power of two, and columns may differ in length. New trees are
/// queued on the stream of the device that this value was made with.
///
/// # Errors
///
/// A method that takes columns returns [`Error::Invalid`] if a length is not a power of two up to
/// 2^30, or if it is to hash more columns into one node than [`Hasher::max_columns`]. Every method may
/// return an error of the device, such as [`Error::OutOfMemory`] or [`Error::Faulted`].
///
/// # Examples
///
/// ```
/// use limbwise_merkle::field_cuda::M31;
/// use limbwise_merkle::{Blake2s, Merkle};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let long = gpu.upload(&[1, 2, 3, 4].map(M31::from))?;
/// let short = gpu.upload(&[5, 6].map(M31::from))?;
/// let columns = [long.view(), short.view()];
///
/// let merkle = Merkle::with_hasher(&gpu, Blake2s)?;
/// let tree = merkle.commit_mixed(&columns)?;
/// let opening = &merkle.open(&tree, &columns, &[2])?[0];
/// assert_eq!(opening.values, [3, 6].map(M31::from));
/// assert_eq!(opening.path.len(), 2);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Merkle<H: Hasher> {
    pub(crate) device: Device,
    pub(crate) hasher: H,
    pub(crate) shape: Shape,
    pub(crate) kernels: Kernels<H::Field, H::Output>,
    pub(crate) gather: Gather,
    /// This stays empty for a hasher that has no proof of work.
    pub(crate) grind_kernels: OnceLock<grind::Kernels<H::Output>>,
}

impl<H: Hasher> Merkle<H> {
    /// Compiles the kernels for a hasher and a device, or finds them in the cache.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`] if a parameter of the hasher is outside the limits that [`Hasher`] gives.
    /// - [`Error::Compile`] if the hasher's device type has an error, or other sizes than Rust's.
    /// - [`Error::NoNvrtc`] if the kernels are not cached and there is no compiler.
    pub fn with_hasher(device: &Device, hasher: H) -> Result<Self> {
        let shape = Shape::of(&hasher)?;
        let kernels = Kernels::load(device, &shape.program(&hasher))?;
        let (gather, grind_kernels) = (Gather::new(device)?, OnceLock::new());
        Ok(Self { device: device.clone(), hasher, shape, kernels, gather, grind_kernels })
    }

    /// Builds a *lifted* tree of `2^log_size` leaves, as stwo's `vcs_lifted` does.
    ///
    /// A leaf hashes one row of all columns: the shortest column first, and columns of equal length
    /// in their given order. A column with fewer rows than there are leaves is lifted by repeating
    /// its rows, in the groups that [`Hasher::log_lift_group`] gives. stwo's hashers repeat pairs.
    ///
    /// # Errors
    ///
    /// Also [`Error::Invalid`] if `log_size` is above 30, if a column is longer than the tree, or
    /// if a column that needs lifting is shorter than one group.
    pub fn commit_lifted(&self, columns: &[View<H::Field>], log_size: u32) -> Result<Tree<H>> {
        let _span = debug_span!("commit_lifted", log_size, columns = columns.len()).entered();
        self.check_lifted(columns, log_size)?;
        let mut columns = columns.to_vec();
        columns.sort_by_key(View::len);
        let mut leaves = self.start_lifted(columns.len(), log_size)?;
        leaves.absorb(&columns)?;
        leaves.finish()
    }

    /// Starts the tree of [`Self::commit_lifted`] over `width` columns that need not exist yet.
    ///
    /// # Examples
    ///
    /// ```
    /// use limbwise_merkle::field_cuda::M31;
    /// use limbwise_merkle::{Blake2s, Merkle};
    ///
    /// # let gpu = limbwise_runtime::testing::device();
    /// let merkle = Merkle::with_hasher(&gpu, Blake2s)?;
    /// let column = gpu.upload(&[1, 2, 3, 4].map(M31::from))?;
    /// let columns = [column.view(); 20];
    ///
    /// let mut leaves = merkle.start_lifted(columns.len(), 2)?;
    /// for batch in columns.chunks(leaves.rate()) {
    ///     leaves.absorb(batch)?;
    /// }
    /// assert_eq!(leaves.finish()?.root()?, merkle.commit_lifted(&columns, 2)?.root()?);
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    pub fn start_lifted(&self, width: usize, log_size: u32) -> Result<Leaves<'_, H>> {
        Error::check_range("columns of a tree", 0..=self.shape.max_columns, width)?;
        self.check_lifted(&[], log_size)?;
        Leaves::new(self, width, log_size)
    }

    /// Builds a *mixed-degree* tree, as stwo's `vcs` and Plonky3's `MerkleTreeMmcs` do.
    ///
    /// There is a leaf for each row of the longest columns. Shorter columns are injected into the
    /// layer that has as many nodes as they have rows, in the way that [`Hasher::injection`] gives.
    /// Columns of equal length are hashed in their given order.
    pub fn commit_mixed(&self, columns: &[View<H::Field>]) -> Result<Tree<H>> {
        let _span = debug_span!("commit_mixed", columns = columns.len()).entered();
        let log_size = log_sizes(columns)?.into_iter().max().unwrap_or(0);
        let (longest, shorter): (Vec<_>, Vec<_>) =
            columns.iter().partition(|column| column.len() == 1 << log_size);
        let mut tree = Tree::<H>::alloc(&self.device, log_size, Kind::Mixed)?;
        self.hash_layer(tree.layer_and_children(log_size)?.0, None, &longest)?;
        self.hash_inner_layers(&mut tree, &shorter)?;
        Ok(tree)
    }

    /// Computes one layer of a mixed-degree tree, on the stream of `nodes`. The leaves have no
    /// `children`. With no columns, this is also an inner layer of a lifted tree.
    ///
    /// # Errors
    ///
    /// Also [`Error::Invalid`] unless the number of nodes is a power of two, and there are two
    /// children and one row of each column for each node.
    pub fn hash_layer<'a>(
        &self,
        nodes: impl Into<ViewMut<'a, H::Output>>,
        children: Option<View<H::Output>>,
        columns: &[View<H::Field>],
    ) -> Result<()> {
        let nodes = nodes.into();
        let (rows, count) = (nodes.len(), columns.len() as u32);
        Error::check_range("columns", 0..=self.shape.max_columns, columns.len())?;
        log_len("nodes of a layer", rows)?;
        if let Some(children) = children {
            Error::check_len("layer of children", 2 * rows, children.len())?;
        }
        columns
            .iter()
            .try_for_each(|column| Error::check_len("column of a layer", rows, column.len()))?;
        let launch = Launch::covering(nodes.device(), rows, self.shape.launch.threads);
        // SAFETY: each node has a row of each column, and two children if there are any children.
        unsafe { self.kernels.hash_layer(launch, nodes, children, columns, count, rows as u32) }
    }

    pub(crate) fn check_lifted(&self, columns: &[View<H::Field>], log_size: u32) -> Result<()> {
        Error::check_range("log size of a tree", 0..=MAX_LOG_LEAVES, log_size)?;
        // Lifting repeats whole groups, so a column of less than one group cannot be lifted.
        let rows = 1u32 << log_size.min(self.shape.log_lift_group)..=1 << log_size;
        let check = |log: u32| Error::check_range("rows of a column", rows.clone(), 1 << log);
        log_sizes(columns)?.into_iter().try_for_each(check)
    }

    /// Fills the layers above the finished leaves, and injects each column into the layer of its length.
    pub(crate) fn hash_inner_layers(
        &self,
        tree: &mut Tree<H>,
        columns: &[View<H::Field>],
    ) -> Result<()> {
        let (sizes, mut below) = (BTreeSet::from_iter(log_sizes(columns)?), tree.log_size());
        for log_size in sizes.into_iter().rev() {
            if log_size >= below {
                return Err(Error::invalid(
                    "rows to inject",
                    "fewer than the leaves",
                    1 << log_size,
                ));
            }
            self.hash_subtrees(tree, log_size + 1..below)?;
            let mut injected = columns.to_vec();
            injected.retain(|column| column.len() == 1 << log_size);
            let (nodes, children) = tree.layer_and_children(log_size)?;
            self.hash_layer(nodes, children.as_ref().map(ViewMut::view), &injected)?;
            below = log_size;
        }
        self.hash_subtrees(tree, 0..below)
    }

    /// Fills the layers of these log sizes, from the finished layer below them.
    fn hash_subtrees(&self, tree: &mut Tree<H>, mut layers: Range<u32>) -> Result<()> {
        let LaunchShape { threads, max_log_small_layer, layers_per_launch } = self.shape.launch;
        while !layers.is_empty() {
            let lowest = layers.end - 1;
            let (threads, small) = (threads.min(1 << lowest), lowest <= max_log_small_layer);
            let max_levels = if small { threads.ilog2() + 1 } else { layers_per_launch };
            let levels = max_levels.min(layers.end - layers.start);
            let launch = Launch::covering(&self.device, 1 << lowest, threads)
                .shared_bytes(2 * threads * size_of::<H::Output>());
            // SAFETY: the grid covers exactly one layer of the heap, which has a layer below it.
            unsafe { self.kernels.hash_subtrees(launch, &mut tree.heap, levels)? };
            layers.end -= levels;
        }
        Ok(())
    }
}

pub(crate) fn log_sizes<F: Plain>(columns: &[View<F>]) -> Result<Vec<u32>> {
    columns.iter().map(|column| log_len("rows of a column", column.len())).collect()
}
