//! The programs of this crate, for tools that check them ahead of time.

use limbwise_field_cuda::{Extension, Goldilocks2, KoalaBear4};
use limbwise_runtime::Variant;

use crate::codegen::{self, Statement};
use crate::{ColumnId, Graph, LogupLayout, RowOrder, Symbol};
use crate::{constraints, fractions, multiplicities, running_sums};

/// Every program of this crate, for a 31-bit and a 64-bit base field. Between them, the two use both
/// built-in row orders and both LogUp layouts.
pub fn registry() -> Vec<Variant> {
    [
        registry_of::<KoalaBear4>("koalabear4", RowOrder::BIT_REVERSED, LogupLayout::Accumulator),
        registry_of::<Goldilocks2>("goldilocks2", RowOrder::NATURAL, LogupLayout::Cumulative),
    ]
    .concat()
}

/// Every program of this crate, for one prover's field, row order and layout.
///
/// Real kernels are generated from an AIR at run time. These come from a small sample AIR that has
/// every kind of node.
pub fn registry_of<E: Extension>(
    label: &str,
    order: RowOrder,
    layout: LogupLayout,
) -> Vec<Variant> {
    let (roots, graph) = Graph::<E>::record(sample::<E>);
    let roots = graph.ids(roots.into_iter()).expect("the sample's symbols belong to its graph");
    let text = |kind| codegen::split::<E>(&graph.dag, kind, &roots).swap_remove(0).1;
    let constraints = constraints::program::<E>(order, &text(Statement::Constraint));
    let fractions = fractions::program::<E>(order, layout, &text(Statement::Fraction));
    let entries = multiplicities::program::<E>(order, &text(Statement::Entry));
    vec![
        constraints::Kernels::<E>::variant(label, constraints),
        fractions::Kernels::<E>::variant(label, fractions),
        running_sums::Kernels::<E>::variant(label, running_sums::program::<E>(order, layout)),
        multiplicities::Kernels::<E>::variant(label, entries),
        multiplicities::Balance::<E>::variant(label, multiplicities::balance_program::<E>()),
    ]
}

/// Four constraints, which also serve as the numerators and denominators of two fractions.
fn sample<E: Extension>() -> [Symbol<E>; 4] {
    let [a, b] = [0, 1].map(|index| ColumnId { matrix: 0, index });
    let (current, next, periodic) =
        (Symbol::cell(a, 0), Symbol::cell(a, 1), Symbol::periodic(b, 1));
    let base = (Symbol::ONE - current * Symbol::base_constant(2u8.into())).inverse();
    let tuple = Symbol::constant(E::ONE) * next + Symbol::constant(E::ONE) * periodic;
    [base, tuple, Symbol::from_coordinates(&vec![current; E::DEGREE]) * tuple, -next]
}
