//! Times runs, and finds the fastest setting of a job on a sample.

use std::fmt::Debug;
use std::time::{Duration, Instant};

use tfhe::core_crypto::gpu::CudaStreams;

/// The number of items on which the settings are tried.
pub const SAMPLE: usize = 64;

/// Returns the time of each run, and the result of the last one.
pub fn time<T>(runs: usize, streams: &CudaStreams, work: impl Fn() -> T) -> (Vec<Duration>, T) {
    let mut times = Vec::new();
    loop {
        let start = Instant::now();
        let result = work();
        streams.synchronize();
        times.push(start.elapsed());
        if times.len() >= runs {
            return (times, result);
        }
    }
}

/// Returns the setting whose trial has the quickest run.
pub fn fastest<Setting: Copy + Debug>(
    settings: impl IntoIterator<Item = Setting>,
    trial: impl Fn(Setting) -> Vec<Duration>,
) -> Setting {
    let quickest = |&setting: &Setting| {
        let times = trial(setting);
        eprintln!("{setting:?}: {times:.1?}");
        times.into_iter().min()
    };
    settings.into_iter().min_by_key(quickest).expect("a job has a setting")
}
