//! A list of components to prove together, and their traces.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use stwo::core::channel::Channel;
use stwo::core::fields::qm31::QM31;
use stwo::prover::backend::Column as _;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;
use stwo_constraint_framework::{FrameworkComponent, TraceLocationAllocator};

use crate::range::{self, InRange};
use crate::wide::Bus;
use crate::{Air, Column, Fibonacci, RangeTable, Trace, Walk, Wide};

const DISABLED: Fibonacci = Fibonacci { log_size: 9, columns: 4 };

/// A list of components. The range table is added if any walk has 16 rows or more.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Statement {
    /// The log size of each [`Walk`] component.
    pub walks: Vec<u32>,
    /// The log size of each pair of [`Wide`] components, which is at least 4.
    pub wide: Vec<u32>,
    /// The wide Fibonacci components.
    pub fibonaccis: Vec<Fibonacci>,
    /// The number of disabled components, which come last.
    pub disabled: usize,
    /// The log size of a preprocessed column that no component reads.
    pub unused_preprocessed: Option<u32>,
}

impl Statement {
    /// A statement of one wide Fibonacci component.
    pub fn fibonacci(log_size: u32, columns: usize) -> Self {
        Self { fibonaccis: vec![Fibonacci { log_size, columns }], ..Self::default() }
    }

    /// A statement of 20 different components of 2^12 to 2^20 rows, four of them with 2^20. Together
    /// they have 1,000 columns, 100 lookups, and 1,500 constraints besides the LogUp constraints.
    pub fn wide() -> Self {
        Self { wide: (12..=20).chain([20]).collect(), ..Self::default() }
    }

    /// Returns a valid main trace.
    pub fn trace(&self, seed: u64) -> Trace {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let mut trace: Trace = self.walks.iter().flat_map(|&log| Walk::trace(log, rng)).collect();
        if self.has_table() {
            let walks = trace.chunks(Walk::COLUMNS).zip(&self.walks);
            let digits = walks.filter(|&(_, &log)| Walk::looks_up(log));
            let digits = digits.flat_map(|(walk, _)| Walk::digits(walk));
            trace.push(RangeTable::multiplicities(digits.flat_map(|digit| digit.values.to_cpu())));
        }
        trace.extend(self.wide_airs(Bus::dummy()).flat_map(|air| air.trace(seed)));
        trace.extend(self.fibonaccis.iter().flat_map(|fibonacci| fibonacci.trace(rng)));
        trace.extend(vec![Column::zero_padding(); self.disabled * DISABLED.columns]);
        trace
    }

    /// Whether the statement has lookups, and so an interaction trace.
    pub fn looks_up(&self) -> bool {
        self.has_table() || !self.wide.is_empty()
    }

    fn has_table(&self) -> bool {
        self.walks.iter().copied().any(Walk::looks_up)
    }

    /// The largest log size among the components and the preprocessed columns.
    pub fn largest_log_size(&self) -> u32 {
        let fibonaccis = self.fibonaccis.iter().map(|fibonacci| fibonacci.log_size);
        let table = self.has_table().then_some(range::BITS);
        let sizes = fibonaccis.chain(self.walks.iter().chain(&self.wide).copied()).chain(table);
        sizes.chain(self.unused_preprocessed).max().unwrap_or(1)
    }

    /// Returns the names and the values of the preprocessed columns.
    pub fn preprocessed(&self) -> (Vec<PreProcessedColumnId>, Trace) {
        let mut sizes: Vec<u32> =
            self.walks.iter().copied().chain(self.unused_preprocessed).collect();
        sizes.sort_unstable_by(|a, b| b.cmp(a));
        sizes.dedup();
        let firsts = sizes.into_iter().map(|log| (Walk::is_first_id(log), Walk::is_first(log)));
        firsts.chain(self.has_table().then(|| (RangeTable::id(), RangeTable::values()))).unzip()
    }

    /// Draws the relations, and returns the AIR of every component that is not disabled.
    pub fn airs(&self, channel: &mut impl Channel) -> Vec<Air> {
        let (in_range, bus) = (InRange::draw(channel), Bus::draw(channel));
        let walk = |&log_size| Air::Walk(Walk { log_size, in_range: in_range.clone() });
        let table = self.has_table().then(|| Air::Table(RangeTable(in_range.clone())));
        let wide = self.wide_airs(bus).map(|air| Air::Wide(air.into()));
        let fibonaccis = self.fibonaccis.iter().copied().map(Air::Fibonacci);
        self.walks.iter().map(walk).chain(table).chain(wide).chain(fibonaccis).collect()
    }

    fn wide_airs(&self, bus: Bus) -> impl Iterator<Item = Wide> {
        (0..2 * self.wide.len())
            .map(move |number| Wide::new(number, self.wide[number / 2], bus.clone()))
    }

    /// `sums` has the claimed sum of each AIR, or is empty if the statement has no lookups.
    pub fn components(
        &self,
        preprocessed: &[PreProcessedColumnId],
        airs: Vec<Air>,
        sums: &[QM31],
    ) -> Vec<FrameworkComponent<Air>> {
        let places = &mut TraceLocationAllocator::new_with_preprocessed_columns(preprocessed);
        let enabled = airs.into_iter().enumerate().map(|(index, air)| {
            FrameworkComponent::new(places, air, sums.get(index).copied().unwrap_or_default())
        });
        let mut components = Vec::from_iter(enabled);
        let disabled = |_| FrameworkComponent::disabled(places, Air::Fibonacci(DISABLED));
        components.extend((0..self.disabled).map(disabled));
        components
    }
}
