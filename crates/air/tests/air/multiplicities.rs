//! The multiplicities of tables, against a count in a map.

use std::collections::HashMap;

use ark_ff::AdditiveGroup;
use limbwise_air::{ColumnId, Entries, Fraction, Graph, Multiplicities, Symbol};
use limbwise_field_cuda::{Extension, Goldilocks2, KoalaBear4};
use limbwise_fixtures::{assert_refused, rng};
use limbwise_runtime::{Device, Result, testing};
use rand::Rng;

use crate::BabyBear5;
use crate::table::{BIT_REVERSED, NATURAL, Order, ROTATED};

/// The entry of the value in column `index` of matrix 0, in one of two relations.
fn entry<E: Extension>(
    numerator: Symbol<E>,
    relation: u64,
    index: usize,
    offset: isize,
) -> Fraction<E> {
    let value = Symbol::cell(ColumnId { matrix: 0, index }, offset);
    Fraction { numerator, denominator: Symbol::constant(E::rand(&mut rng(relation))) - value }
}

fn multiplicity<E: Extension>(index: usize) -> Symbol<E> {
    Symbol::cell(ColumnId { matrix: 1, index }, 0)
}

/// One AIR looks the next row of `values` up in both relations: `weights` times, and once. Another
/// holds `table` in both, with multiplicities of opposite signs that do not start at zero.
fn check<E: Extension>(gpu: &Device, order: Order, log_size: u32, log_table: u32) -> Result<()> {
    let rng = &mut rng(log_size.into());
    // The table has repetitions, and some values are not in it.
    let mut small = |log: u32| {
        Vec::from_iter((0..1 << log).map(|_| E::Base::from(rng.gen_range(0..1u64 << log_table))))
    };
    let (values, table, initial) = (small(log_size), small(log_table), small(log_table));
    let weights = Vec::from_iter(small(log_size).into_iter().map(|weight| -weight));

    let (lookups, lookup_graph) = Graph::<E>::record(|| {
        [
            entry(Symbol::cell(ColumnId { matrix: 0, index: 1 }, 0), 0, 0, 1),
            entry(Symbol::ONE, 1, 0, 1),
        ]
    });
    let (rows, table_graph) =
        Graph::<E>::record(|| [entry(-multiplicity(1), 0, 0, 0), entry(multiplicity(2), 1, 0, 0)]);
    let airs = [
        Entries { graph: &lookup_graph, fractions: &lookups, log_size, multiplicities: None },
        Entries {
            graph: &table_graph,
            fractions: &rows,
            log_size: log_table,
            multiplicities: Some(1),
        },
    ];
    let columns = [
        order.upload(gpu, &[values.clone(), weights.clone()])?,
        order.upload(gpu, &[table.clone(), initial.clone(), initial.clone()])?,
    ];
    let counter = Multiplicities::new(gpu, order.on_device);
    let counted = counter.count(&airs, |air, id| Ok(columns[air][id.index].view()))?;

    let mut sums = HashMap::<_, [E::Base; 2]>::new();
    for (index, weight) in weights.iter().enumerate() {
        let [weighted, negated] = sums.entry(values[(index + 1) % values.len()]).or_default();
        *weighted += weight;
        *negated -= E::Base::from(1u64);
    }
    let (mut first, mut second) = (order.rows(&initial), order.rows(&initial));
    for (row, value) in order.rows(&table).iter().enumerate() {
        let [weighted, negated] = sums.remove(value).unwrap_or([E::Base::ZERO; 2]);
        first[row] += weighted;
        second[row] += negated;
    }
    assert!(
        counted[0].ids.is_empty()
            && counted[1].ids == [1, 2].map(|index| ColumnId { matrix: 1, index })
    );
    assert!(counted[1].columns.download()? == [first, second], "2^{log_size} in 2^{log_table}");
    Ok(())
}

#[test]
fn smoke_multiplicities() -> Result<()> {
    check::<KoalaBear4>(&testing::device(), BIT_REVERSED, 8, 5)
}

#[test]
fn tables_smaller_and_larger_than_their_lookups_in_each_field() -> Result<()> {
    for (log_size, log_table) in [(0, 0), (2, 9), (10, 1)] {
        check::<KoalaBear4>(&testing::device(), BIT_REVERSED, log_size, log_table)?;
    }
    check::<Goldilocks2>(&testing::device(), ROTATED, 9, 3)?;
    check::<BabyBear5>(&testing::device(), NATURAL, 6, 6)
}

#[test]
#[ignore = "needs a GPU"]
fn large_counts_with_and_without_contention() -> Result<()> {
    check::<KoalaBear4>(&testing::gpu(), BIT_REVERSED, 21, 19)?;
    check::<Goldilocks2>(&testing::gpu(), ROTATED, 21, 1)
}

#[test]
fn a_shared_or_short_column_of_multiplicities_is_refused() -> Result<()> {
    let gpu = testing::device();
    let (entries, graph) = Graph::<KoalaBear4>::record(|| {
        [0, 1].map(|relation| entry(multiplicity(0), relation, 0, 0))
    });
    let (counter, column) = (Multiplicities::new(&gpu, NATURAL.on_device), gpu.zeros(4)?);
    let count = |fractions, log_size| {
        let air = Entries { graph: &graph, fractions, log_size, multiplicities: Some(1) };
        counter.count(&[air], |_, _| Ok(column.view()))
    };
    assert_refused(count(&entries[..], 2), "entries of a multiplicity column");
    assert_refused(count(&entries[..1], 3), "column of an AIR");
    assert_refused(count(&entries[..1], 40), "log size of a trace");
    Ok(())
}
