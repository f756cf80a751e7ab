//! The downloaded groups, and the tickets that decode them.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use limbwise_merkle::Groups;
use limbwise_runtime::{Error, Plain, Result};

use crate::stark::words::{element, words_of};

/// A request of [`Openings`](super::Openings), which [`Opened::take`] exchanges for a `T`.
#[must_use = "only the ticket gives access to the answer"]
pub struct Ticket<T> {
    queries_id: u64,
    arrays: Range<usize>,
    decode: Decode<T>,
}

type Decode<T> = Box<dyn FnOnce(&Queries, &[Picked]) -> T + Send + Sync>;

/// Everything that an [`Openings`](super::Openings) has fetched, on the host.
#[derive(Debug)]
pub struct Opened {
    queries: Queries,
    /// For each array, its start in `words` and the number of words in one of its groups.
    layouts: Vec<(usize, usize)>,
    words: Vec<u32>,
}

/// A set of queries. The device fetches each distinct query once, in ascending order.
#[derive(Debug)]
pub(super) struct Queries {
    /// Unique in the process, so that a ticket cannot be used with other queries.
    id: u64,
    pub(super) sorted: Vec<usize>,
    /// For each of the caller's queries, its slot, which is its position in `sorted`.
    pub(super) slots: Vec<usize>,
    pub(super) log_domain: u32,
    /// The number of low bits of a query that lifting leaves as they are.
    pub(super) kept_bits: u32,
}

/// The groups that were fetched from one array: one group for each slot.
#[derive(Clone, Copy)]
pub(super) struct Picked<'a> {
    words: &'a [u32],
    group_words: usize,
}

impl<T> Ticket<T> {
    pub(super) fn new(
        queries: &Queries,
        arrays: Range<usize>,
        decode: impl FnOnce(&Queries, &[Picked]) -> T + Send + Sync + 'static,
    ) -> Self {
        Self { queries_id: queries.id, arrays, decode: Box::new(decode) }
    }
}

impl<T> fmt::Debug for Ticket<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").field("arrays", &self.arrays).finish_non_exhaustive()
    }
}

impl Opened {
    pub(super) fn new(queries: Queries, arrays: &[Groups], words: Vec<u32>) -> Self {
        let layouts = arrays.iter().scan(0, |next, array| {
            let start = *next;
            *next += array.words() * queries.sorted.len();
            Some((start, array.words()))
        });
        Self { layouts: layouts.collect(), queries, words }
    }

    /// Returns the answer to a request. Tickets may be exchanged in any order.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the ticket comes from another [`Openings`](super::Openings).
    pub fn take<T>(&self, ticket: Ticket<T>) -> Result<T> {
        if ticket.queries_id != self.queries.id {
            return Err(Error::invalid("ticket", "one from these openings", "one from others"));
        }
        let picked = |&(start, group_words): &(usize, usize)| Picked {
            words: &self.words[start..],
            group_words,
        };
        let arrays = Vec::from_iter(self.layouts[ticket.arrays].iter().map(picked));
        Ok((ticket.decode)(&self.queries, &arrays))
    }
}

impl Queries {
    pub(super) fn new(queries: &[usize], log_domain: u32, kept_bits: u32) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut sorted = queries.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        let slot = |query| sorted.partition_point(|other| other < query);
        let slots = queries.iter().map(slot).collect();
        Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), sorted, slots, log_domain, kept_bits }
    }

    /// For each slot, the index that lifting selects in an array of `2^log_size`, of any size.
    pub(super) fn lifted(&self, log_size: u32) -> Vec<usize> {
        let kept = self.kept_bits;
        let scaled = |query: &usize| query >> kept << log_size >> self.log_domain << kept;
        self.sorted.iter().map(|query| scaled(query) | (query & ((1 << kept) - 1))).collect()
    }

    /// For each slot, the group that the device fetches from an array of `2^log_groups` groups.
    pub(super) fn relative(&self, log_groups: u32) -> impl Iterator<Item = usize> {
        let (kept, log_positions) = (self.kept_bits, self.log_domain - self.kept_bits);
        self.sorted.iter().map(move |query| query >> kept << log_groups >> log_positions)
    }

    /// For each slot, the index that folding leads to in an array no larger than the domain.
    pub(super) fn folded(&self, log_size: u32) -> Vec<usize> {
        self.sorted.iter().map(|query| query >> (self.log_domain - log_size)).collect()
    }
}

impl Picked<'_> {
    /// The number of elements in a group.
    pub(super) fn group_len<T: Plain>(self) -> usize {
        self.group_words / words_of::<T>()
    }

    /// Returns the element that the query of a slot selects within its group.
    pub(super) fn queried<T: Plain>(self, queries: &Queries, slot: usize) -> T {
        self.get(slot, queries.sorted[slot] & (self.group_len::<T>() - 1))
    }

    /// Returns the element at `offset` in the group of a slot.
    pub(super) fn get<T: Plain>(self, slot: usize, offset: usize) -> T {
        element(&self.words[slot * self.group_words..], offset)
    }
}
