//! Runs a schedule on the GPU. The host does not synchronise between waves.
#![expect(unsafe_code, reason = "the kernels follow the schedule")]

use std::ops::Range;

use limbwise_runtime::{Launch, Result, View, ViewMut};

use crate::core::THREADS;
use crate::core::jobs::Jobs;
use crate::core::workspace::{Arena, aligned_bytes, chunk_ranges, upload_lists};
use crate::integer::ServerKey;
use crate::integer::combine::{SAMPLES, Sum};
use crate::integer::schedule::{Schedule, Stage};

/// The number of bytes that `run` takes from its arena, for chunks of `size` bootstraps.
pub(crate) fn bytes(key: &ServerKey, schedule: &Schedule, operands: usize, size: usize) -> usize {
    let (combinations, rotations) = lists(schedule);
    aligned_bytes::<u64>(operands + schedule.results.len())
        + aligned_bytes::<u32>(total_len(&combinations))
        + aligned_bytes::<u64>(total_len(&rotations))
        + aligned_bytes::<u64>(pool_len(key, schedule))
        + aligned_bytes::<u64>(size * key.format.words)
        + key.pipeline.bytes(size)
}

/// # Safety
///
/// The schedule must come from a circuit of `key`, with places that lie within `operands` and
/// `results`.
pub(crate) unsafe fn run(
    key: &ServerKey,
    schedule: &Schedule,
    size: usize,
    operands: &[View<u64>],
    results: &mut [ViewMut<u64>],
    mut arena: Arena,
) -> Result<()> {
    let _span = tracing::info_span!("waves", bootstraps = schedule.jobs.len()).entered();
    let (first_result, len) = (operands.len() as u32, operands.len() + results.len());
    let mut addresses = arena.take(len)?;
    let mut list = |addresses: &mut ViewMut<u64>| {
        let launch = Launch::covering(key.device(), len, THREADS);
        // SAFETY: there is room for each address.
        unsafe {
            key.combiner.list_addresses(
                launch,
                addresses,
                operands,
                &mut *results,
                first_result,
                len as u32,
            )
        }
    };
    // The runtime tracks only the buffers that a launch takes as arguments. So `list_addresses`
    // runs before the stages, to wait for earlier uses of the buffers, and after them, to record
    // this use.
    list(&mut addresses)?;
    // SAFETY: the caller vouches for the schedule, and the listings enclose the stages.
    let queued = unsafe { run_stages(key, schedule, size, addresses.view(), first_result, arena) };
    queued.and(list(&mut addresses))
}

/// # Safety
///
/// As for [`run`], whose operands and results `addresses` must list.
unsafe fn run_stages(
    key: &ServerKey,
    schedule: &Schedule,
    size: usize,
    addresses: View<u64>,
    first_result: u32,
    mut arena: Arena,
) -> Result<()> {
    let (words, table_len) = (key.format.words, key.encoding().values() as usize);
    let (combinations, rotations) = lists(schedule);
    let mut narrow = arena.take(total_len(&combinations))?;
    let mut wide = arena.take(total_len(&rotations))?;
    let [input_sums, output_sums, terms] = upload_lists(&mut narrow, combinations)?;
    let [jobs, tables] = upload_lists(&mut wide, rotations)?;

    let combine =
        |inputs: Option<ViewMut<u64>>, sums: View<u32>, range: Range<_>, pool: View<_>| {
            let sum_len = size_of::<Sum>() / size_of::<u32>();
            let sums = sums.slice(range.start * sum_len..range.end * sum_len)?;
            let launch = Launch::new(key.device(), range.len(), THREADS);
            let (words, size) = (words as u32, key.polynomial_size);
            // SAFETY: each sum has its own input or its own block of a result, and its terms name operands'
            // blocks or slots of the pool.
            unsafe {
                key.combiner.combine(
                    launch,
                    inputs,
                    sums,
                    terms,
                    pool,
                    addresses,
                    first_result,
                    words,
                    size,
                )
            }
        };

    let mut pool = arena.take(pool_len(key, schedule))?;
    for Stage { outputs, wave } in &schedule.stages {
        combine(None, output_sums, outputs.clone(), pool.view())?;
        for chunk in chunk_ranges(wave.clone(), size) {
            let mut arena = arena.reborrow();
            let mut inputs = arena.take(chunk.len() * words)?;
            combine(Some((&mut inputs).into()), input_sums, chunk.clone(), pool.view())?;
            // SAFETY: a LUT has no more entries than a polynomial has coefficients, and each job of
            // a wave has its own slot.
            let jobs = unsafe { Jobs::new(jobs.slice(chunk)?, tables, table_len, SAMPLES) };
            key.pipeline.run((&mut pool).into(), inputs.view(), jobs, arena)?;
        }
    }
    Ok(())
}

fn pool_len(key: &ServerKey, schedule: &Schedule) -> usize {
    schedule.slots * (key.dimension() + SAMPLES)
}

fn lists(schedule: &Schedule) -> ([&[u32]; 3], [&[u64]; 2]) {
    let Schedule { inputs, outputs, terms, jobs, tables, .. } = schedule;
    ([inputs.as_flattened(), outputs.as_flattened(), terms.as_flattened()], [jobs, tables])
}

fn total_len<T>(lists: &[&[T]]) -> usize {
    lists.iter().map(|list| list.len()).sum()
}
