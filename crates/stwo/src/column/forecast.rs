//! What decommitment will read.
//!
//! The queries follow from the channel and the nonce, which grinding sees. At each query stwo reads
//! a few neighbours as far along each column and each layer of each tree. So the first read of a
//! slab fetches those for all queries. A wrong forecast costs time and nothing else.

use std::rc::Rc;

use limbwise_merkle::Groups;
use limbwise_runtime::Result;
use rustc_hash::FxHashMap;

use super::{Cell, Layout, Slab};

/// The backend is not told how many queries there are. It doubles its guess after a miss.
const FIRST_GUESS: usize = 128;
const LAST_GUESS: usize = 2048;
/// Columns and layers are read in pairs of rows.
const LOG_PAIR: u32 = 1;
/// A layer of FRI is four columns, of which a `fold_step` of 4 reads 16 rows, in 4 leaves.
const LOG_FRI_ROWS: u32 = 4;
const LOG_FRI_LEAVES: u32 = 2;

pub(super) struct Forecast {
    /// Of the domain's pairs of rows, as lifting keeps the lowest bit of a query.
    log_pairs: u32,
    draw: Box<dyn FnMut() -> Vec<u32>>,
    drawn: Vec<u32>,
    /// The pair of each query, sorted.
    pairs: Rc<[usize]>,
    /// Slabs from this serial on belong to a later proof.
    slabs: u64,
    fetched: FxHashMap<u64, Fetched>,
}

struct Fetched {
    pairs: Rc<[usize]>,
    /// By where they start.
    arrays: Vec<Array>,
    words: Vec<u32>,
}

/// A column or a layer, in words.
struct Array {
    start: usize,
    group: usize,
    log_groups: u32,
    /// Where its groups lie in what was fetched.
    first: usize,
}

impl Forecast {
    pub(super) fn new(log_domain: u32, draw: Box<dyn FnMut() -> Vec<u32>>) -> Self {
        let (drawn, pairs, fetched) = Default::default();
        let mut forecast =
            Self { log_pairs: log_domain - 1, draw, drawn, pairs, slabs: Slab::count(), fetched };
        forecast.guess(FIRST_GUESS);
        forecast
    }

    fn guess(&mut self, queries: usize) {
        while self.drawn.len() < queries {
            self.drawn.extend((self.draw)());
        }
        let mut pairs: Vec<_> =
            self.drawn.iter().map(|&word| word as usize / 2 % (1 << self.log_pairs)).collect();
        pairs.sort_unstable();
        pairs.dedup();
        self.pairs = pairs.into();
    }

    /// The element at a word of a slab whose columns have `len` elements, if a query leads there.
    pub(super) fn read<T: Cell>(
        &mut self,
        slab: &Slab,
        len: usize,
        word: usize,
    ) -> Result<Option<T>> {
        let tiles = len.is_power_of_two() && slab.words.len().is_multiple_of(len * T::WORDS);
        if slab.serial >= self.slabs || !tiles {
            return Ok(None);
        }
        loop {
            if let Some(fetched) = self.fetched.get(&slab.serial) {
                if let Some(words) = fetched.find(word, self.log_pairs) {
                    return Ok(Some(T::from_words(&words[..T::WORDS])));
                }
                if Rc::ptr_eq(&fetched.pairs, &self.pairs) {
                    if self.drawn.len() >= LAST_GUESS {
                        return Ok(None);
                    }
                    self.guess(2 * self.drawn.len());
                }
            }
            self.fetched.insert(slab.serial, self.fetch::<T>(slab, len)?);
        }
    }

    fn fetch<T: Cell>(&self, slab: &Slab, len: usize) -> Result<Fetched> {
        let elements = slab.words.view().cast::<T::Device>()?;
        // The start, the length and the log size of a group, in elements.
        let shapes: Vec<(usize, usize, u32)> = match slab.layout {
            Layout::Columns => {
                let log_group = if elements.len() == 4 * len { LOG_FRI_ROWS } else { LOG_PAIR };
                (0..elements.len()).step_by(len).map(|start| (start, len, log_group)).collect()
            }
            Layout::Tree(_) => {
                let log_group =
                    |len: usize| if 2 * len == elements.len() { LOG_FRI_LEAVES } else { LOG_PAIR };
                (0..elements.len().ilog2())
                    .map(|log| (1 << log, 1 << log, log_group(1 << log)))
                    .collect()
            }
        };
        let (mut groups, mut arrays, mut first) = (Vec::new(), Vec::new(), 0);
        for (start, len, log_group) in shapes {
            let array = Groups::new(elements.slice(start..start + len)?, log_group)?;
            let log_groups = array.log_groups();
            arrays.push(Array { start: start * T::WORDS, group: array.words(), log_groups, first });
            first += array.words() * self.pairs.len();
            groups.push(array);
        }
        let words = slab.gpu.0.gather.download(&groups, &self.pairs, self.log_pairs)?;
        Ok(Fetched { pairs: self.pairs.clone(), arrays, words })
    }
}

impl Fetched {
    /// What was fetched from a word of the slab on.
    fn find(&self, word: usize, log_pairs: u32) -> Option<&[u32]> {
        let array =
            self.arrays[..self.arrays.partition_point(|array| array.start <= word)].last()?;
        let (group, within) =
            ((word - array.start) / array.group, (word - array.start) % array.group);
        let group_of = |pair: &usize| pair << array.log_groups >> log_pairs;
        let query = self.pairs.binary_search_by_key(&group, group_of).ok()?;
        Some(&self.words[array.first + query * array.group + within..])
    }
}
