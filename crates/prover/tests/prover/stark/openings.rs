//! Rows, cosets and pruned authentication paths.

use std::collections::BTreeSet;

use limbwise_field_cuda::{Goldilocks, KoalaBear, KoalaBear4, M31};
use limbwise_fixtures::uniform;
use limbwise_host_ref::{circle, stark as host};
use limbwise_prover::stark::{Gather, Lifting, Openings};
use limbwise_runtime::{Buffer, Device, Plain, Result, View, testing};

use super::upload;

const LOG_DOMAIN: u32 = 6;
/// Unsorted queries, with a repetition, two siblings and two rows of one coset of four.
const QUERIES: [usize; 8] = [41, 7, 6, 63, 41, 0, 20, 22];

/// A digest whose size is not a power of two.
type Digest = [KoalaBear; 5];

/// Random layers from `2^log_leaves` nodes down to `2^(log_cap + 1)`. Openings do not hash
/// anything.
fn layers(log_leaves: u32, log_cap: u32) -> Vec<Vec<Digest>> {
    let layer = |log: u32| uniform::<KoalaBear>(log.into(), 5 << log).as_chunks().0.to_vec();
    (log_cap + 1..=log_leaves).rev().map(layer).collect()
}

fn upload_all<T: Plain>(gpu: &Device, arrays: &[Vec<T>]) -> Result<Vec<Buffer<T>>> {
    arrays.iter().map(|array| gpu.upload(array)).collect()
}

fn views<T: Plain>(buffers: &[Buffer<T>]) -> Vec<View<'_, T>> {
    buffers.iter().map(Buffer::view).collect()
}

#[test]
fn smoke_rows_and_paths_of_several_trees_take_one_transfer() -> Result<()> {
    let gpu = testing::private_device();
    let columns = [64, 8, 1].map(|rows| uniform::<Goldilocks>(0, rows));
    let shapes = [(6, 0), (6, 2), (3, 0), (0, 0)];
    let trees = shapes.map(|(log_leaves, log_cap)| layers(log_leaves, log_cap));
    let uploaded_columns = upload_all(&gpu, &columns)?;
    let uploaded_trees: Vec<_> =
        trees.iter().map(|tree| upload_all(&gpu, tree)).collect::<Result<_>>()?;

    let mut openings = Openings::new(&QUERIES, LOG_DOMAIN, Lifting::Rows)?;
    let rows = openings.rows(&views(&uploaded_columns))?;
    let by_query = openings.rows_by_query(&views(&uploaded_columns))?;
    let paths: Vec<_> = uploaded_trees.iter().map(|tree| openings.paths(&views(tree))).collect();
    let opened = openings.download(&Gather::new(&gpu)?)?;
    let counters = gpu.counters()?;
    assert_eq!((counters.launches, counters.downloads), (1, 1));

    for ((ticket, tree), (log_leaves, _)) in paths.into_iter().zip(&trees).zip(shapes).rev() {
        let leaves = QUERIES.map(|query| query >> (LOG_DOMAIN - log_leaves));
        assert_eq!(opened.take(ticket?)?, host::pruned_paths(tree, &leaves));
    }
    let expected = columns.map(|column| QUERIES.map(|query| column[query * column.len() / 64]));
    assert_eq!(opened.take(rows)?, expected);
    let transposed = (0..QUERIES.len()).map(|query| expected.map(|column| column[query]));
    assert_eq!(opened.take(by_query)?, Vec::from_iter(transposed));
    Ok(())
}

#[test]
fn lifting_by_pairs_keeps_the_lowest_bit_in_smaller_and_larger_trees() -> Result<()> {
    let gpu = testing::device();
    for log_size in [1, 3, 6, 8] {
        let (column, tree) = (uniform::<M31>(0, 1 << log_size), layers(log_size, 0));
        let (uploaded_column, uploaded_tree) = (gpu.upload(&column)?, upload_all(&gpu, &tree)?);
        let mut openings = Openings::new(&QUERIES, LOG_DOMAIN, Lifting::Pairs)?;
        let rows = openings.rows(&[uploaded_column.view()])?;
        let paths = openings.paths(&views(&uploaded_tree))?;
        let opened = openings.download(&Gather::new(&gpu)?)?;

        let indices = Vec::from_iter(0..column.len());
        let leaves = QUERIES.map(|query| match log_size {
            8 => query / 2 * 8 + query % 2,
            _ => circle::lifted(&indices, 64, query),
        });
        assert_eq!(opened.take(rows)?, [leaves.map(|leaf| column[leaf])]);
        assert_eq!(opened.take(paths)?, host::pruned_paths(&tree, &leaves));
    }
    Ok(())
}

#[test]
fn whole_groups_come_once_and_in_order() -> Result<()> {
    let gpu = testing::device();
    for (log_size, log_group) in [(6, 1), (6, 3), (4, 2), (2, 2)] {
        let array = uniform::<M31>(0, 1 << log_size);
        let (uploaded, mut openings) =
            (gpu.upload(&array)?, Openings::new(&QUERIES, LOG_DOMAIN, Lifting::Pairs)?);
        let ticket = openings.groups(&[uploaded.view()], log_group)?;
        let queried = QUERIES.map(|query| query >> (LOG_DOMAIN - log_size + log_group));
        let expected = array
            .into_iter()
            .enumerate()
            .filter(|(index, _)| queried.contains(&(index >> log_group)));
        assert_eq!(
            openings.download(&Gather::new(&gpu)?)?.take(ticket)?,
            [Vec::from_iter(expected)]
        );
    }
    Ok(())
}

#[test]
fn fri_layers_open_the_rest_of_each_coset() -> Result<()> {
    let gpu = testing::device();
    for (log_size, log_arity) in [(6, 1), (6, 2), (4, 3), (2, 2)] {
        let (values, tree) =
            (uniform::<KoalaBear4>(0, 1 << log_size), layers(log_size - log_arity, 0));
        let (matrix, uploaded_tree) = (upload(&gpu, &values)?, upload_all(&gpu, &tree)?);
        let rows = QUERIES.map(|query| query >> (LOG_DOMAIN - log_size));
        let coset = |row: usize| {
            (0..values.len()).filter(move |other| other >> log_arity == row >> log_arity)
        };
        let siblings =
            rows.map(|row| Vec::from_iter(coset(row).filter(|&i| i != row).map(|i| values[i])));
        let unknown =
            BTreeSet::from_iter(rows.into_iter().flat_map(coset).filter(|i| !rows.contains(i)));

        for lifting in [Lifting::Rows, Lifting::Pairs] {
            let mut openings = Openings::new(&QUERIES, LOG_DOMAIN, lifting)?;
            let each = openings.cosets::<KoalaBear4>(&matrix, log_arity)?;
            let pruned = openings.pruned_cosets::<KoalaBear4>(&matrix, log_arity)?;
            let paths = openings.folded_paths(&views(&uploaded_tree))?;
            let opened = openings.download(&Gather::new(&gpu)?)?;
            assert_eq!(opened.take(each)?, siblings);
            assert_eq!(opened.take(pruned)?, Vec::from_iter(unknown.iter().map(|&i| values[i])));
            assert_eq!(
                opened.take(paths)?,
                host::pruned_paths(&tree, &rows.map(|row| row >> log_arity))
            );
        }
    }
    Ok(())
}
