//! Runs an AIR once, on symbols.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Mul;

use limbwise_field_cuda::CircleDomain;
use limbwise_runtime::{Error, Result};
use num_traits::Zero;
use stwo::core::Fraction;
use stwo::core::fields::m31::BaseField;
use stwo::core::fields::qm31::SecureField;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;
use stwo_constraint_framework::{
    EvalAtRow, FrameworkEval, INTERACTION_TRACE_IDX, PREPROCESSED_TRACE_IDX,
};

use super::graph::{ColumnId, Graph, Id, Node};
use super::symbol::{self, Symbol};

/// What an AIR did.
#[derive(Default)]
pub(super) struct Traced {
    /// The expressions that must vanish.
    pub(super) constraints: Vec<Id>,
    /// The numerator and the denominator of each batch of lookups.
    pub(super) batches: Vec<[Id; 2]>,
    /// The names of its columns in the preprocessed tree.
    pub(super) preprocessed: Vec<PreProcessedColumnId>,
    /// By tree.
    columns_read: BTreeMap<usize, usize>,
}

impl Traced {
    pub(super) fn columns(&self, tree: usize) -> usize {
        self.columns_read.get(&tree).copied().unwrap_or(0)
    }
}

/// It may come before stwo has checked the AIR.
pub(super) fn trace(air: &impl FrameworkEval, claimed_sum: SecureField) -> Result<(Traced, Graph)> {
    let share = claimed_sum / BaseField::from(CircleDomain::canonic(air.log_size())?.size());
    let (Tracer { traced, fractions, .. }, graph) =
        symbol::record(|| air.evaluate(Tracer { share, ..Tracer::default() }));
    if !fractions.is_empty() {
        let expected = "to be finalized, with a batch for each";
        return Err(Error::invalid(
            "lookups",
            expected,
            format_args!("{} in no batch", fractions.len()),
        ));
    }
    if traced.columns(PREPROCESSED_TRACE_IDX) != traced.preprocessed.len() {
        return Err(Error::invalid("preprocessed column", "`get_preprocessed_column`", "a mask"));
    }
    Ok((traced, graph))
}

#[derive(Default)]
struct Tracer {
    traced: Traced,
    fractions: Vec<Fraction<Symbol, Symbol>>,
    /// Of each row in the claimed sum of the fractions.
    share: SecureField,
}

impl EvalAtRow for Tracer {
    type F = Symbol;
    type EF = Symbol;

    fn next_interaction_mask<const N: usize>(
        &mut self,
        tree: usize,
        offsets: [isize; N],
    ) -> [Symbol; N] {
        let read = self.traced.columns_read.entry(tree).or_default();
        let column = ColumnId { tree, index: mem::replace(read, *read + 1) };
        offsets.map(|offset| Symbol::of(Node::Cell { column, offset }))
    }

    fn get_preprocessed_column(&mut self, id: PreProcessedColumnId) -> Symbol {
        self.traced.preprocessed.push(id);
        self.next_interaction_mask(PREPROCESSED_TRACE_IDX, [0])[0]
    }

    fn add_constraint<G>(&mut self, constraint: G)
    where
        Symbol: Mul<G, Output = Symbol> + From<G>,
    {
        self.traced.constraints.push(<Symbol as From<G>>::from(constraint).0);
    }

    fn combine_ef(coordinates: [Symbol; 4]) -> Symbol {
        Symbol::of(Node::Combined(coordinates.map(|coordinate| coordinate.0)))
    }

    fn write_logup_frac(&mut self, fraction: Fraction<Symbol, Symbol>) {
        self.fractions.push(fraction);
    }

    /// Each batch has a column, which adds the batch's sum to the column before. The last also runs
    /// down the rows, less each row's share, so that it comes back to its start.
    fn finalize_logup_batched(&mut self, batch_of_each: &Vec<usize>) {
        if batch_of_each.len() != self.fractions.len() {
            return;
        }
        let mut sums = BTreeMap::<usize, Fraction<Symbol, Symbol>>::new();
        for (&batch, fraction) in batch_of_each.iter().zip(mem::take(&mut self.fractions)) {
            sums.entry(batch).and_modify(|sum| *sum = *sum + fraction).or_insert(fraction);
        }
        let mut before = Symbol::zero();
        while let Some((_, sum)) = sums.pop_first() {
            let running = if sums.is_empty() {
                let [above, here] =
                    self.next_extension_interaction_mask(INTERACTION_TRACE_IDX, [-1, 0]);
                here - above + self.share
            } else {
                self.next_extension_interaction_mask(INTERACTION_TRACE_IDX, [0])[0]
            };
            self.traced.batches.push([sum.numerator.0, sum.denominator.0]);
            self.traced.constraints.push(((running - before) * sum.denominator - sum.numerator).0);
            before = running;
        }
    }

    fn finalize_logup(&mut self) {
        self.finalize_logup_batched(&(0..self.fractions.len()).collect());
    }

    fn finalize_logup_in_pairs(&mut self) {
        self.finalize_logup_batched(&(0..self.fractions.len()).map(|index| index / 2).collect());
    }
}
