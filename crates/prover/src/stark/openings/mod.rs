//! The query phase: rows, FRI cosets and authentication paths of many trees, in one transfer.
//!
//! Every request fetches, for each query, the small group of elements at the query's relative
//! position in an array. The host then picks from those groups what the verifier cannot compute.

mod pruning;
mod ticket;

use limbwise_field_cuda::{Extension, MatrixView, log_len};
use limbwise_merkle::{Gather, Groups};
use limbwise_runtime::{Error, Plain, Result, View};
use pruning::for_each_unknown;
use rayon::prelude::*;
pub use ticket::{Opened, Ticket};
use ticket::{Picked, Queries};

use super::MAX_LOG_ROWS;

/// A thread copies at least this many opened cells, because fewer take less time than waking it.
const MIN_THREAD_CELLS: usize = 1 << 16;

/// Some elements of an array, each with its index.
pub type Indexed<T> = Vec<(usize, T)>;

/// How a query selects a row of a column, or a leaf of a tree, whose size differs from the
/// domain's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Lifting {
    /// Query `q` opens index `q >> k` of an array that is `2^k` times shorter, as in Plonky3.
    Rows,
    /// Like `Rows` for pairs of rows: the query's lowest bit selects within the pair. This is the
    /// rule of stwo's lifted trees.
    Pairs,
}

/// Collects everything that a set of queries opens, and fetches it with one launch and one
/// transfer.
///
/// Each request returns a [`Ticket`], which is exchanged for its answer after
/// [`download`](Self::download). Elements and digests may be of any [`Plain`] type whose size is a
/// multiple of 4 bytes.
///
/// # Examples
///
/// ```
/// use limbwise_prover::stark::{Gather, Lifting, Openings};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let (long, short) = (gpu.upload(&[0u32, 1, 2, 3, 4, 5, 6, 7])?, gpu.upload(&[10u32, 11])?);
/// // The layers of a tree below its root, with numbers in place of digests.
/// let layers = [&[80u64, 81, 82, 83, 84, 85, 86, 87][..], &[40, 41, 42, 43], &[20, 21]];
/// let layers = [gpu.upload(layers[0])?, gpu.upload(layers[1])?, gpu.upload(layers[2])?];
///
/// let mut openings = Openings::new(&[5, 1, 2], 3, Lifting::Rows)?;
/// let rows = openings.rows(&[long.view(), short.view()])?;
/// let paths = openings.paths(&layers.each_ref().map(|layer| layer.view()))?;
/// let opened = openings.download(&Gather::new(&gpu)?)?;
///
/// assert_eq!(opened.take(rows)?, [[5, 1, 2], [11, 10, 10]]);
/// assert_eq!(opened.take(paths)?, [80, 83, 84, 43]); // The verifier computes the other nodes.
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Openings<'a> {
    queries: Queries,
    arrays: Vec<Groups<'a>>,
}

impl<'a> Openings<'a> {
    /// Starts with queries into a domain of `2^log_domain` points. They may repeat, in any order.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a query is outside the domain, if `log_domain` is above 30, or if it
    /// is 0 with [`Lifting::Pairs`].
    pub fn new(queries: &[usize], log_domain: u32, lifting: Lifting) -> Result<Self> {
        let kept_bits = u32::from(lifting == Lifting::Pairs);
        Error::check_range("log size of the query domain", kept_bits..=MAX_LOG_ROWS, log_domain)?;
        let last = queries.iter().copied().max().unwrap_or(0);
        Error::check_range("query", 0..=(1 << log_domain) - 1, last)?;
        Ok(Self { queries: Queries::new(queries, log_domain, kept_bits), arrays: Vec::new() })
    }

    /// Requests the queried rows of columns of any sizes. The answer lists, for each column, its
    /// value at each query.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the length of a column is not a power of two.
    pub fn rows<T: Plain>(&mut self, columns: &[View<'a, T>]) -> Result<Ticket<Vec<Vec<T>>>> {
        self.request(columns, self.queries.kept_bits, |queries, columns| {
            let values = |column: &Picked| {
                queries.slots.iter().map(|&slot| column.queried(queries, slot)).collect()
            };
            columns.iter().map(values).collect()
        })
    }

    /// Like [`rows`](Self::rows), but the answer lists, for each query, the value of each column.
    ///
    /// # Errors
    ///
    /// Those of [`rows`](Self::rows).
    pub fn rows_by_query<T: Plain>(
        &mut self,
        columns: &[View<'a, T>],
    ) -> Result<Ticket<Vec<Vec<T>>>> {
        self.request(columns, self.queries.kept_bits, |queries, columns| {
            let row = |&slot| columns.iter().map(|column| column.queried(queries, slot)).collect();
            let min_rows = MIN_THREAD_CELLS.div_ceil(columns.len().max(1));
            queries.slots.par_iter().with_min_len(min_rows).map(row).collect()
        })
    }

    /// Requests the authentication paths of the queried leaves of a binary Merkle tree.
    ///
    /// `layers` starts with the leaves, and ends below the root or the Merkle cap. The answer is a
    /// pruned multiproof: it has only the siblings that lie on no queried path, layer by layer from
    /// the leaves, and from left to right. stwo and Plonky3 both use this order.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the number of leaves is a power of two, and each layer is half as
    /// long as the one before, down to no fewer than two nodes.
    pub fn paths<D: Plain>(&mut self, layers: &[View<'a, D>]) -> Result<Ticket<Vec<D>>> {
        self.paths_from(layers, Queries::lifted)
    }

    /// Like [`paths`](Self::paths), for the tree of a FRI layer. Query `q` opens leaf `q >> k` of a
    /// tree that is `2^k` times smaller than the domain, whatever the [`Lifting`].
    ///
    /// # Errors
    ///
    /// Those of [`paths`](Self::paths), and [`Error::Invalid`] if the tree is larger than the
    /// domain.
    pub fn folded_paths<D: Plain>(&mut self, layers: &[View<'a, D>]) -> Result<Ticket<Vec<D>>> {
        self.check_within_domain(layers.first().map_or(0, View::len))?;
        self.paths_from(layers, Queries::folded)
    }

    /// Requests the cosets of a FRI layer: the `2^log_arity` adjacent rows that fold into one. The
    /// answer lists, for each query, the rows of its coset other than the query's own, as in
    /// Plonky3.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless `values` has `E::DEGREE` columns, their height is a power of two
    /// no larger than the domain, and `log_arity` is from 1 to the log2 of that height.
    pub fn cosets<E: Extension>(
        &mut self,
        values: impl Into<MatrixView<'a, E::Base>>,
        log_arity: u32,
    ) -> Result<Ticket<Vec<Vec<E>>>> {
        let values = values.into();
        let log_size = self.check_fri_layer::<E>(&values, log_arity)?;
        self.request(&values, log_arity, move |queries, columns| {
            let (rows, arity) = (queries.folded(log_size), 1 << log_arity);
            let siblings = |&slot: &usize| {
                let others = (0..arity).filter(|&offset| offset != rows[slot] % arity);
                others.map(|offset| extension(columns, slot, offset)).collect()
            };
            queries.slots.iter().map(siblings).collect()
        })
    }

    /// Like [`cosets`](Self::cosets), but the answer is one list, as in stwo. It has each row of a
    /// queried coset that no query opens itself, once and in ascending order.
    ///
    /// # Errors
    ///
    /// Those of [`cosets`](Self::cosets).
    pub fn pruned_cosets<E: Extension>(
        &mut self,
        values: impl Into<MatrixView<'a, E::Base>>,
        log_arity: u32,
    ) -> Result<Ticket<Vec<E>>> {
        let values = values.into();
        let log_size = self.check_fri_layer::<E>(&values, log_arity)?;
        self.request(&values, log_arity, move |queries, columns| {
            let mut witness = Vec::new();
            for_each_unknown(&queries.folded(log_size), log_arity, |slot, offset| {
                witness.push(extension(columns, slot, offset));
            });
            witness
        })
    }

    /// Requests whole groups of `2^log_group` adjacent elements, each at a query's relative position
    /// in its array. The answer lists, for each array, the index and the value of every element of
    /// those groups, once and in ascending order.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the length of an array is not a power of two.
    pub fn groups<T: Plain>(
        &mut self,
        arrays: &[View<'a, T>],
        log_group: u32,
    ) -> Result<Ticket<Vec<Indexed<T>>>> {
        let lens = Vec::from_iter(arrays.iter().map(View::len));
        self.request(arrays, log_group, move |queries, arrays| {
            let elements = |(array, len): (&Picked, usize)| {
                let group_len = array.group_len::<T>();
                let groups = queries.relative((len / group_len).ilog2());
                let mut groups = Vec::from_iter(groups.enumerate());
                groups.dedup_by_key(|&mut (_, group)| group);
                let whole = |(slot, group)| {
                    (0..group_len).map(move |k| (group * group_len + k, array.get(slot, k)))
                };
                groups.into_iter().flat_map(whole).collect()
            };
            arrays.iter().zip(lens).map(elements).collect()
        })
    }

    /// Fetches everything that was requested, and waits for it.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if the answers do not fit on the device, and [`Error::Faulted`] if
    /// the GPU has failed.
    pub fn download(self, gather: &Gather) -> Result<Opened> {
        let Queries { ref sorted, log_domain, kept_bits, .. } = self.queries;
        let positions = Vec::from_iter(sorted.iter().map(|query| query >> kept_bits));
        let words = gather.download(&self.arrays, &positions, log_domain - kept_bits)?;
        Ok(Opened::new(self.queries, &self.arrays, words))
    }

    /// `leaves` maps the queries to the leaves of a tree of a given log size.
    fn paths_from<D: Plain>(
        &mut self,
        layers: &[View<'a, D>],
        leaves: fn(&Queries, u32) -> Vec<usize>,
    ) -> Result<Ticket<Vec<D>>> {
        let log_size = log_len("leaves of a tree", layers.first().map_or(1, View::len))?;
        Error::check_range("layers below the root", 0..=log_size as usize, layers.len())?;
        for (level, layer) in layers.iter().enumerate() {
            Error::check_len("layer of a tree", 1 << log_size >> level, layer.len())?;
        }
        self.request(layers, 1, move |queries, layers| {
            let (mut nodes, mut witness) = (leaves(queries, log_size), Vec::new());
            for layer in layers {
                for_each_unknown(&nodes, 1, |slot, offset| witness.push(layer.get(slot, offset)));
                nodes.iter_mut().for_each(|node| *node /= 2);
            }
            witness
        })
    }

    /// Fetches a group of `2^log_group` elements of each array for each query. `decode` will turn
    /// them into the answer.
    fn request<T: Plain, Answer>(
        &mut self,
        arrays: &[View<'a, T>],
        log_group: u32,
        decode: impl FnOnce(&Queries, &[Picked]) -> Answer + Send + Sync + 'static,
    ) -> Result<Ticket<Answer>> {
        let first = self.arrays.len();
        self.arrays.reserve(arrays.len());
        for &array in arrays {
            self.arrays.push(Groups::new(array, log_group)?);
        }
        Ok(Ticket::new(&self.queries, first..self.arrays.len(), decode))
    }

    /// Returns the log2 of the layer's height.
    fn check_fri_layer<E: Extension>(
        &self,
        values: &MatrixView<E::Base>,
        log_arity: u32,
    ) -> Result<u32> {
        let rows = values.height()?;
        values.check_shape("FRI layer", rows, E::DEGREE)?;
        self.check_within_domain(rows)?;
        let log_size = log_len("FRI layer", rows)?;
        Error::check_range("log arity of a fold", 1..=log_size, log_arity).map(|()| log_size)
    }

    fn check_within_domain(&self, len: usize) -> Result<()> {
        Error::check_range("size of a FRI layer", 0..=1 << self.queries.log_domain, len)
    }
}

/// Assembles an extension element from its coordinate columns.
fn extension<E: Extension>(columns: &[Picked], slot: usize, offset: usize) -> E {
    let coordinates = columns.iter().map(|column| column.get(slot, offset));
    E::from_base_prime_field_elems(coordinates).expect("the layer has DEGREE columns")
}
