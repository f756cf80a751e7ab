//! The conditions of a server: a GPU that runs out of memory, many threads, and many jobs in a row.

use std::ops::Range;
use std::thread;

use anyhow::{Context, Result, ensure};
use limbwise_benches::rows::Build;
use limbwise_benches::workloads::Workload;
use limbwise_fixtures::Rerun;
use limbwise_runtime::{Device, Error, testing};

use crate::jobs::{self, MIXED, run, run_and_check};

fn bytes_in_buffers(gpu: &Device) -> Result<usize> {
    let counters = gpu.counters()?;
    Ok(counters.memory_in_use + counters.pinned_memory_in_use)
}

fn is_out_of_memory(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(limbwise_engine::Error::OutOfMemory(_)))
        || matches!(
            error.downcast_ref(),
            Some(Error::OutOfMemory { .. } | Error::OutOfHostMemory { .. })
        )
}

/// Builds and runs a job while a range of its allocations fails, and then runs the job again.
/// Returns whether the first attempt succeeded, and how many allocations it requested.
fn survive(gpu: &Device, build: &Build, refused: Range<u64>) -> Result<(bool, u64)> {
    let mut loaded: Option<Box<dyn Workload>> = None;
    let (outcome, asked) =
        testing::with_failing_allocations(gpu, refused, || run(&mut **loaded.insert(build(gpu)?)));
    let mut workload = loaded.map_or_else(|| build(gpu), Ok)?;
    match &outcome {
        Ok(()) => ensure!(workload.check()?, "the result is wrong"),
        Err(error) => ensure!(is_out_of_memory(error), "the error is {error:#}"),
    }
    run_and_check(&mut *workload).context("the next call")?;
    drop(workload);
    ensure!(bytes_in_buffers(gpu)? == 0, "buffers are left");
    Ok((outcome.is_ok(), asked))
}

/// Makes up to `max_failures` of a job's allocations fail in turn, evenly spread over the job.
fn fail_allocations(gpu: &Device, build: &Build, max_failures: u64) -> Result<()> {
    // The first job on a stream also allocates the buffers that the stream keeps.
    survive(gpu, build, 0..0)?;
    let (_, count) = survive(gpu, build, 0..0)?;
    ensure!(count > 0);
    let step = count.div_ceil(max_failures);
    for first in (0..count).rev().step_by(step as usize) {
        let context = || format!("allocation {first} of {count}");
        let (succeeded, _) = survive(gpu, build, first..u64::MAX).with_context(context)?;
        ensure!(!succeeded, "the job succeeded without {}", context());
        // A job may recover from one failure, by evicting polynomials or with a smaller workspace.
        survive(gpu, build, first..first + 1).with_context(context)?;
    }
    println!("{} of {count} allocations failed in turn", count.div_ceil(step));
    Ok(())
}

macro_rules! allocation_tests {
    ($($job:ident: $quick:expr),*) => {$(
        mod $job {
            use super::*;

            #[test]
            fn survives_failed_allocations() -> Result<()> {
                fail_allocations(&testing::private_device(), &jobs::$job(), $quick)
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn survives_many_failed_allocations() -> Result<()> {
                fail_allocations(&testing::gpu(), &jobs::$job(), 24)
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn study_of_a_failure_at_each_allocation() -> Result<()> {
                fail_allocations(&testing::gpu(), &jobs::$job(), u64::MAX)
            }
        }
    )*};
}
// A SNARK proof takes seconds on the emulator, so only one of its allocations fails there.
allocation_tests!(groth16: 1, plonk: 1, stark: 16, stock_stark: 16, shift: 16);

/// Runs jobs on eight threads, four of which also share a stream. No program is loaded beforehand.
fn share_a_device(gpu: &Device, jobs_each: usize) -> Result<()> {
    let work = |thread: usize| {
        let stream = if thread.is_multiple_of(2) { gpu.clone() } else { gpu.new_stream()? };
        let mut jobs = MIXED.iter().cycle().skip(thread).take(jobs_each);
        jobs.try_for_each(|job| run_and_check(&mut *job()(&stream)?))
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..8).map(|thread| scope.spawn(move || work(thread))));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    ensure!(bytes_in_buffers(gpu)? == 0, "buffers are left");
    Ok(())
}

#[test]
fn eight_threads_share_a_device() -> Result<()> {
    share_a_device(&testing::private_device(), 1)
}

#[test]
#[ignore = "needs a GPU"]
fn eight_threads_share_a_gpu_and_each_runs_every_job() -> Result<()> {
    share_a_device(&testing::gpu(), 2 * MIXED.len())
}

/// Returns the bytes that `malloc` has handed out, to Rust and to the driver.
#[expect(unsafe_code, reason = "glibc's statistics")]
fn heap_bytes() -> usize {
    // SAFETY: `mallinfo2` has no preconditions.
    let heap = unsafe { libc::mallinfo2() };
    heap.uordblks + heap.hblkhd
}

#[test]
#[ignore = "needs a GPU"]
fn hundreds_of_mixed_jobs_leave_memory_flat() -> Result<()> {
    leaves_memory_flat("faults::hundreds_of_mixed_jobs_leave_memory_flat", 32)
}

#[test]
#[ignore = "needs a GPU"]
fn study_of_memory_over_a_thousand_mixed_jobs() -> Result<()> {
    leaves_memory_flat("faults::study_of_memory_over_a_thousand_mixed_jobs", 100)
}

/// Reads the memory in use eleven times. Jobs alternate between keys that stay loaded, and new keys
/// on new streams.
fn leaves_memory_flat(test: &str, jobs_per_reading: usize) -> Result<()> {
    // The test runs in a process of its own, because other tests would disturb the heap.
    if let Some(mut alone) = Rerun::of(test) {
        // Free blocks in glibc's per-thread caches would count as used.
        alone.0.env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
        Rerun::pass(alone.start());
        return Ok(());
    }
    let (gpu, builds) = (testing::gpu(), MIXED.map(|job| job()));
    let mut loaded = builds.iter().map(|build| build(&gpu)).collect::<Result<Vec<_>>>()?;
    let mut after = |jobs: usize| -> Result<_> {
        for _ in 0..jobs.div_ceil(2 * MIXED.len()) {
            for (build, workload) in builds.iter().zip(&mut loaded) {
                run_and_check(&mut **workload)?;
                run_and_check(&mut *build(&gpu.new_stream()?)?)?;
            }
        }
        gpu.synchronize()?;
        Ok([bytes_in_buffers(&gpu)?, testing::bytes_held(&gpu)?, heap_bytes()])
    };
    // The first hundred jobs fill the caches.
    let jobs = [100].into_iter().chain([jobs_per_reading; 10]);
    let readings = jobs.map(&mut after).collect::<Result<Vec<_>>>()?;
    println!("bytes in buffers, pools and the heap, every {jobs_per_reading} jobs: {readings:?}");
    // The driver's memory grows in occasional steps, whereas a leak shows in every reading.
    for (kind, usual, total) in [(0, 0, 0), (1, 0, 64 << 20), (2, 64 << 10, 16 << 20)] {
        let growth = |[before, after]: &[[usize; 3]; 2]| after[kind].saturating_sub(before[kind]);
        assert!(readings.array_windows().filter(|pair| growth(pair) > usual).count() < 5);
        assert!(growth(&[readings[0], readings[10]]) <= total);
    }
    Ok(())
}
