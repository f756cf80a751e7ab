//! TFHE-rs has no batched integer operations, so its own benchmarks fill a GPU from several
//! threads, each with its own streams. So does every job here.

use std::thread;

use tfhe::core_crypto::gpu::CudaStreams;
use tfhe::core_crypto::gpu::vec::GpuIndex;

pub struct Threads {
    streams: Vec<CudaStreams>,
    streams_each: usize,
}

impl Threads {
    pub const MOST: usize = 32;

    pub fn new(streams_each: usize) -> Self {
        let stream = |_| CudaStreams::new_single_gpu(GpuIndex::new(0));
        Self { streams: (0..Self::MOST * streams_each).map(stream).collect(), streams_each }
    }

    pub fn first_stream(&self) -> &CudaStreams {
        &self.streams[0]
    }

    /// Gives each share a thread and its streams.
    pub fn run<'s, Share: Send, Output: Send>(
        &'s self,
        shares: impl Iterator<Item = Share>,
        work: impl Fn(Share, &'s [CudaStreams]) -> Output + Sync,
    ) -> Vec<Output> {
        at_once(shares.zip(self.streams.chunks(self.streams_each)), |(share, streams)| {
            work(share, streams)
        })
    }

    /// Shares the items among at most `threads` threads, and returns their outputs in order.
    pub fn flat_map<Item: Sync, Outputs: IntoIterator<Item: Send>>(
        &self,
        threads: usize,
        items: &[Item],
        work: impl Fn(&Item, &[CudaStreams]) -> Outputs + Sync,
    ) -> Vec<Outputs::Item> {
        let shares = self.run(items.chunks(items.len().div_ceil(threads)), |share, streams| {
            Vec::from_iter(share.iter().flat_map(|item| work(item, streams)))
        });
        shares.into_iter().flatten().collect()
    }
}

/// Gives each input a thread.
pub fn at_once<Input: Send, Output: Send>(
    inputs: impl Iterator<Item = Input>,
    work: impl Fn(Input) -> Output + Sync,
) -> Vec<Output> {
    thread::scope(|scope| {
        let work = &work;
        let threads = Vec::from_iter(inputs.map(|input| scope.spawn(move || work(input))));
        threads.into_iter().map(|thread| thread.join().expect("no panic")).collect()
    })
}
