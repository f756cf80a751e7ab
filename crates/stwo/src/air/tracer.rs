//! An `EvalAtRow` that runs an AIR once on symbols, and collects its constraints and lookups.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Mul;

use limbwise_air::{ColumnId, Graph};
use limbwise_field_cuda::{CircleDomain, QM31};
use limbwise_runtime::{Error, Result};
use num_traits::Zero;
use stwo::core::Fraction;
use stwo::core::fields::m31::BaseField;
use stwo::core::fields::qm31::SecureField;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;
use stwo_constraint_framework::{
    EvalAtRow, FrameworkEval, INTERACTION_TRACE_IDX, PREPROCESSED_TRACE_IDX,
};

use super::list::Recorded;
use super::symbol::{Symbol, Value};

/// What one run of an AIR's `evaluate` declared.
///
/// In its graph, the `matrix` of a [`ColumnId`] is a commitment tree, and the `index` counts the
/// component's own columns in that tree.
#[derive(Default)]
pub(super) struct Traced {
    /// The expressions that must vanish, including those of the LogUp columns.
    pub(super) constraints: Vec<Symbol>,
    /// The multiplicity and the combined tuple of each lookup.
    pub(super) entries: Vec<limbwise_air::Fraction<QM31>>,
    /// The sum of each batch of lookups.
    pub(super) fractions: Vec<limbwise_air::Fraction<QM31>>,
    /// The names of the component's columns in the preprocessed tree.
    pub(super) preprocessed: Vec<PreProcessedColumnId>,
    /// The number of columns read from each tree.
    columns_read: BTreeMap<usize, usize>,
}

impl Traced {
    pub(super) fn columns(&self, tree: usize) -> usize {
        self.columns_read.get(&tree).copied().unwrap_or(0)
    }
}

/// Records an AIR. It checks the AIR itself, because `Logup` and `Gpu::compile` may run before stwo
/// has seen the AIR.
pub(super) fn trace(air: &impl FrameworkEval, claimed_sum: SecureField) -> Result<Recorded> {
    let row_share = claimed_sum / BaseField::from(CircleDomain::canonic(air.log_size())?.size());
    let (Tracer { traced, unbatched, .. }, graph) =
        Graph::record(|| air.evaluate(Tracer { row_share, ..Tracer::default() }));
    if !unbatched.is_empty() {
        let got = format_args!("{} in no batch", unbatched.len());
        return Err(Error::invalid("lookups", "to be finalized, with a batch for each", got));
    }
    if traced.columns(PREPROCESSED_TRACE_IDX) != traced.preprocessed.len() {
        return Err(Error::invalid("preprocessed column", "`get_preprocessed_column`", "a mask"));
    }
    Ok(Recorded { traced, graph, log_size: air.log_size() })
}

fn symbols(fraction: Fraction<Value, Value>) -> limbwise_air::Fraction<QM31> {
    limbwise_air::Fraction { numerator: fraction.numerator.0, denominator: fraction.denominator.0 }
}

#[derive(Default)]
struct Tracer {
    traced: Traced,
    /// The lookups that are not finalized yet.
    unbatched: Vec<Fraction<Value, Value>>,
    /// The claimed sum divided by the number of rows.
    row_share: SecureField,
}

impl EvalAtRow for Tracer {
    type F = Value;
    type EF = Value;

    fn next_interaction_mask<const N: usize>(
        &mut self,
        tree: usize,
        offsets: [isize; N],
    ) -> [Value; N] {
        let read = self.traced.columns_read.entry(tree).or_default();
        let column = ColumnId { matrix: tree, index: mem::replace(read, *read + 1) };
        offsets.map(|offset| Value(Symbol::cell(column, offset)))
    }

    fn get_preprocessed_column(&mut self, id: PreProcessedColumnId) -> Value {
        self.traced.preprocessed.push(id);
        self.next_interaction_mask(PREPROCESSED_TRACE_IDX, [0])[0]
    }

    fn add_constraint<G>(&mut self, constraint: G)
    where
        Value: Mul<G, Output = Value> + From<G>,
    {
        self.traced.constraints.push(<Value as From<G>>::from(constraint).0);
    }

    fn combine_ef(coordinates: [Value; 4]) -> Value {
        Value(Symbol::from_coordinates(&coordinates.map(|coordinate| coordinate.0)))
    }

    fn write_logup_frac(&mut self, fraction: Fraction<Value, Value>) {
        self.traced.entries.push(symbols(fraction));
        self.unbatched.push(fraction);
    }

    /// Adds the constraints of `LogupLayout::Cumulative`. Each batch has a column, which exceeds the
    /// previous column by the batch's sum. The last column also accumulates down the rows, minus each
    /// row's share of the claimed sum, so that it wraps around to its start.
    fn finalize_logup_batched(&mut self, batch_of_each: &Vec<usize>) {
        if batch_of_each.len() != self.unbatched.len() {
            // The lookups stay unbatched, which `trace` reports.
            return;
        }
        let mut batches = BTreeMap::<usize, Fraction<Value, Value>>::new();
        for (&batch, fraction) in batch_of_each.iter().zip(mem::take(&mut self.unbatched)) {
            batches.entry(batch).and_modify(|sum| *sum = *sum + fraction).or_insert(fraction);
        }
        let mut previous_sum = Value::zero();
        while let Some((_, batch @ Fraction { numerator, denominator })) = batches.pop_first() {
            let sum = if batches.is_empty() {
                let [previous_row, current_row] =
                    self.next_extension_interaction_mask(INTERACTION_TRACE_IDX, [-1, 0]);
                current_row - previous_row + self.row_share
            } else {
                self.next_extension_interaction_mask(INTERACTION_TRACE_IDX, [0])[0]
            };
            self.traced.constraints.push(((sum - previous_sum) * denominator - numerator).0);
            self.traced.fractions.push(symbols(batch));
            previous_sum = sum;
        }
    }

    fn finalize_logup(&mut self) {
        self.finalize_logup_batched(&(0..self.unbatched.len()).collect());
    }

    fn finalize_logup_in_pairs(&mut self) {
        self.finalize_logup_batched(&(0..self.unbatched.len()).map(|index| index / 2).collect());
    }
}
