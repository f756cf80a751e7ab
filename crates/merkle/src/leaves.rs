//! Hashes the leaves of a lifted tree in stages, from columns that may come a few at a time.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Buffer, Error, Launch, Result, View};

use crate::tree::Kind;
use crate::{Hasher, Merkle, Tree};

/// A lifted tree that takes its columns in batches, so that it can hash the first while the last are
/// still being uploaded. [`Merkle::start_lifted`] makes one.
#[derive(Debug)]
pub struct Leaves<'a, H: Hasher> {
    merkle: &'a Merkle<H>,
    tree: Tree<H>,
    /// The number of columns of the tree, and of those that are hashed so far.
    width: usize,
    absorbed: usize,
    /// The hasher state of each row of the last stage. A buffer of digests holds them, so that one
    /// kernel parameter takes both.
    states: Option<Buffer<H::Output>>,
    has_lifted: bool,
    is_complete: bool,
}

impl<'a, H: Hasher> Leaves<'a, H> {
    pub(crate) fn new(merkle: &'a Merkle<H>, width: usize, log_size: u32) -> Result<Self> {
        let tree = Tree::alloc(&merkle.device, log_size, Kind::Lifted)?;
        Ok(Self {
            merkle,
            tree,
            width,
            absorbed: 0,
            states: None,
            has_lifted: false,
            is_complete: false,
        })
    }

    /// Every batch but the last must have a multiple of this many columns.
    pub fn rate(&self) -> usize {
        self.merkle.shape.rate
    }

    /// Queues the hashing of the next columns. Over all batches, shorter columns must come first.
    ///
    /// # Errors
    ///
    /// Those of [`Merkle::commit_lifted`], and [`Error::Invalid`] if the columns are out of order, too
    /// many, or not a whole number of blocks.
    pub fn absorb(&mut self, columns: &[View<H::Field>]) -> Result<()> {
        let (Merkle { device, shape, kernels, .. }, log_size) = (self.merkle, self.tree.log_size());
        let state_len = shape.state_bytes.div_ceil(size_of::<H::Output>());
        self.merkle.check_lifted(columns, log_size)?;
        Error::check_range("columns of a batch", 0..=self.width - self.absorbed, columns.len())?;
        let is_last = self.absorbed + columns.len() == self.width;
        let hashed_rows = self.states.as_ref().map_or(0, |states| states.len() / state_len);
        if self.is_complete
            || !is_last && !columns.len().is_multiple_of(shape.rate)
            || ![hashed_rows].into_iter().chain(columns.iter().map(View::len)).is_sorted()
        {
            return Err(Error::invalid("batch of columns", "whole blocks, by length", "others"));
        }

        self.has_lifted |= columns.first().is_some_and(|shortest| shortest.len() < 1 << log_size);
        let leaves = is_last.then_some(1 << log_size);
        for (stage, rows) in shape.stages(columns.len(), |i| columns[i].len(), leaves) {
            let (is_last, columns) = (is_last && stage.end == columns.len(), &columns[stage]);
            let mut states = (!is_last).then(|| device.alloc(rows * state_len)).transpose()?;
            let results = match &mut states {
                Some(states) => states.view_mut(),
                None => self.tree.layer_and_children(log_size)?.0,
            };
            let log_ratio = |len: usize| (rows / len).ilog2();
            let log_ratios = Vec::from_iter(columns.iter().map(|column| log_ratio(column.len())));
            // SAFETY: each row has room for a result, and lifts from a row within every input.
            unsafe {
                kernels.hash_leaves(
                    Launch::covering(device, rows, shape.launch.threads),
                    results,
                    self.states.as_ref().map(Buffer::view),
                    self.states.as_ref().map_or(0, |states| log_ratio(states.len() / state_len)),
                    columns,
                    if log_ratios.iter().any(|&ratio| ratio > 0) { &log_ratios[..] } else { &[] },
                    self.absorbed as u32,
                    columns.len() as u32,
                    self.width as u32,
                    rows as u32,
                )?;
            }
            (self.states, self.is_complete) = (states, is_last);
            self.absorbed += columns.len();
        }
        Ok(())
    }

    /// Queues the hashing of the layers above the leaves.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if columns are missing.
    pub fn finish(self) -> Result<Tree<H>> {
        self.finish_with(&[])
    }

    /// Finishes the tree of [`Merkle::commit_mixed`] instead. The absorbed columns are its longest,
    /// and the `shorter` ones are injected above the leaves.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if columns are missing, if an absorbed column was shorter than the tree, or
    /// if one of `shorter` is not.
    pub fn finish_mixed(mut self, shorter: &[View<H::Field>]) -> Result<Tree<H>> {
        if self.has_lifted {
            return Err(Error::invalid("absorbed columns", "as long as the tree", "shorter ones"));
        }
        self.tree.kind = Kind::Mixed;
        self.finish_with(shorter)
    }

    fn finish_with(mut self, injected: &[View<H::Field>]) -> Result<Tree<H>> {
        Error::check_len("columns of a tree", self.width, self.absorbed)?;
        if !self.is_complete {
            self.absorb(&[])?;
        }
        self.merkle.hash_inner_layers(&mut self.tree, injected)?;
        Ok(self.tree)
    }
}
