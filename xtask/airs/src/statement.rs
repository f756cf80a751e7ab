//! Which components a proof has, and their traces.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use stwo::core::air::Component;
use stwo::core::fields::qm31::QM31;
use stwo::prover::backend::Column as _;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;
use stwo_constraint_framework::{FrameworkComponent, TraceLocationAllocator};

use crate::range::{self, InRange};
use crate::{Column, Fibonacci, RangeTable, Trace, Walk};

const DISABLED: Fibonacci = Fibonacci { log_size: 9, columns: 4 };

/// A list of components. The range table joins it if there is a walk of 16 rows or more.
#[derive(Clone, Debug, Default)]
pub struct Statement {
    /// The log size of each walk.
    pub walks: Vec<u32>,
    /// The wide Fibonacci components.
    pub fibonaccis: Vec<Fibonacci>,
    /// How many disabled components follow them.
    pub disabled: usize,
    /// The log size of a preprocessed column that no component reads.
    pub unused_preprocessed: Option<u32>,
}

pub(crate) struct Components {
    pub(crate) walks: Vec<FrameworkComponent<Walk>>,
    pub(crate) table: Option<FrameworkComponent<RangeTable>>,
    pub(crate) fibonaccis: Vec<FrameworkComponent<Fibonacci>>,
}

impl Statement {
    /// Wide Fibonacci alone.
    pub fn fibonacci(log_size: u32, columns: usize) -> Self {
        Self { fibonaccis: vec![Fibonacci { log_size, columns }], ..Self::default() }
    }

    /// A trace that satisfies it.
    pub fn trace(&self, seed: u64) -> Trace {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let mut trace: Trace = self.walks.iter().flat_map(|&log| Walk::trace(log, rng)).collect();
        if self.looks_up() {
            let walks = trace.chunks(Walk::COLUMNS).zip(&self.walks);
            let digits = walks.filter(|&(_, &log)| Walk::looks_up(log));
            let digits = digits.flat_map(|(walk, _)| Walk::digits(walk));
            trace.push(RangeTable::uses(digits.flat_map(|digit| digit.values.to_cpu())));
        }
        trace.extend(self.fibonaccis.iter().flat_map(|fibonacci| fibonacci.trace(rng)));
        trace.extend(vec![Column::zero_padding(); self.disabled * DISABLED.columns]);
        trace
    }

    pub(crate) fn looks_up(&self) -> bool {
        self.walks.iter().copied().any(Walk::looks_up)
    }

    pub(crate) fn largest_log_size(&self) -> u32 {
        let fibonaccis = self.fibonaccis.iter().map(|fibonacci| fibonacci.log_size);
        let table = self.looks_up().then_some(range::BITS);
        let sizes = fibonaccis.chain(self.walks.iter().copied()).chain(table);
        sizes.chain(self.unused_preprocessed).max().unwrap_or(1)
    }

    pub(crate) fn preprocessed(&self) -> (Vec<PreProcessedColumnId>, Trace) {
        let mut sizes: Vec<u32> =
            self.walks.iter().copied().chain(self.unused_preprocessed).collect();
        sizes.sort_unstable_by(|a, b| b.cmp(a));
        sizes.dedup();
        let firsts = sizes.into_iter().map(|log| (Walk::is_first_id(log), Walk::is_first(log)));
        firsts.chain(self.looks_up().then(|| (RangeTable::id(), RangeTable::values()))).unzip()
    }

    /// The interaction trace, and the logup sum of each walk and of the table.
    pub(crate) fn interaction(&self, trace: &[Column], in_range: &InRange) -> (Trace, Vec<QM31>) {
        let walks = self.walks.iter().zip(trace.chunks(Walk::COLUMNS)).map(|(&log_size, trace)| {
            Walk { log_size, in_range: in_range.clone() }.interaction(trace)
        });
        let table =
            RangeTable(in_range.clone()).interaction(&trace[self.walks.len() * Walk::COLUMNS]);
        let (traces, sums): (Vec<_>, _) = walks.chain([table]).unzip();
        (traces.concat(), sums)
    }

    pub(crate) fn components(
        &self,
        preprocessed: &[PreProcessedColumnId],
        in_range: &InRange,
        sums: &[QM31],
    ) -> Components {
        let places = &mut TraceLocationAllocator::new_with_preprocessed_columns(preprocessed);
        let sum = |index: usize| sums.get(index).copied().unwrap_or_default();
        let walks = self.walks.iter().enumerate().map(|(index, &log_size)| {
            FrameworkComponent::new(
                places,
                Walk { log_size, in_range: in_range.clone() },
                sum(index),
            )
        });
        let walks: Vec<_> = walks.collect();
        let table = self.looks_up().then(|| {
            FrameworkComponent::new(places, RangeTable(in_range.clone()), sum(walks.len()))
        });
        let enabled = self.fibonaccis.iter();
        let mut fibonaccis: Vec<_> =
            enabled.map(|&air| FrameworkComponent::new(places, air, QM31::default())).collect();
        fibonaccis
            .extend((0..self.disabled).map(|_| FrameworkComponent::disabled(places, DISABLED)));
        Components { walks, table, fibonaccis }
    }
}

impl Components {
    pub(crate) fn all(&self) -> Vec<&dyn Component> {
        let walks = self.walks.iter().map(|walk| walk as &dyn Component);
        let table = self.table.iter().map(|table| table as _);
        walks.chain(table).chain(self.fibonaccis.iter().map(|air| air as _)).collect()
    }
}
