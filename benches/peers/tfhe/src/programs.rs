//! Whole jobs on `u64`, from ciphertexts on the host to ciphertexts on the host.
//!
//! TFHE-rs has no batched integer operations, so its own benchmarks fill a GPU from several
//! threads, each with a stream. A job first tries each [`Setting`] on a sample, and keeps the best.

use std::thread;
use std::time::Duration;

use tfhe::core_crypto::gpu::CudaStreams;
use tfhe::core_crypto::gpu::vec::GpuIndex;
use tfhe::integer::gpu::CudaServerKey;
use tfhe::integer::gpu::ciphertext::{
    CudaIntegerRadixCiphertext, CudaUnsignedRadixCiphertext as OnGpu,
};
use tfhe::integer::{ClientKey, RadixCiphertext};

use crate::{VALUE, time};

const BLOCKS: usize = 32;
const STREAMS: [usize; 5] = [1, 4, 8, 16, 32];
/// The number of items on which the settings are tried.
const SAMPLE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Transfers,
    Sum,
    Max,
    Div,
    DivClear(u64),
}

#[derive(Clone, Copy, Debug)]
struct Setting {
    streams: usize,
    form: Form,
}

/// The ways to write a transfer, as in TFHE-rs' own ERC-20 benchmark.
#[derive(Clone, Copy, Debug)]
enum Form {
    Select,
    Multiply,
    Overflow,
}

struct Server<'a> {
    key: &'a CudaServerKey,
    streams: Vec<CudaStreams>,
}

impl Job {
    /// The number of integers in one item.
    fn arity(self) -> usize {
        match self {
            Self::Transfers => 3,
            Self::Div => 2,
            Self::Sum | Self::Max | Self::DivClear(_) => 1,
        }
    }

    fn expected(self, values: &[u64]) -> Vec<u64> {
        match self {
            Self::Transfers => Vec::from_iter(values.chunks(3).flat_map(|item| {
                let moved = if item[0] >= item[2] { item[2] } else { 0 };
                [item[0] - moved, item[1].wrapping_add(moved)]
            })),
            Self::Sum => vec![values.iter().fold(0, |sum, value| value.wrapping_add(sum))],
            Self::Max => Vec::from_iter(values.iter().copied().max()),
            Self::Div => vec![values[0] / values[1]],
            Self::DivClear(divisor) => vec![values[0] / divisor],
        }
    }

    fn settings(self, items: usize) -> Vec<Setting> {
        let forms: &[_] = match self {
            Self::Transfers => &[Form::Select, Form::Multiply, Form::Overflow],
            _ => &[Form::Select],
        };
        let streams = STREAMS.into_iter().filter(|&streams| streams <= items);
        streams
            .flat_map(|streams| forms.iter().map(move |&form| Setting { streams, form }))
            .collect()
    }

    /// Returns the time of each run on `items` items, and whether the last result is right.
    pub fn time(
        self,
        client: &ClientKey,
        key: &CudaServerKey,
        items: usize,
        runs: usize,
    ) -> (Vec<Duration>, bool) {
        let value = |index: u64| VALUE.wrapping_mul(index + 1) >> (index % 3 * 9);
        let values = Vec::from_iter((0..(items * self.arity()) as u64).map(value));
        let inputs = Vec::from_iter(values.iter().map(|&x| client.encrypt_radix(x, BLOCKS)));
        let stream = |_| CudaStreams::new_single_gpu(GpuIndex::new(0));
        let server = Server { key, streams: (0..2 * STREAMS[4]).map(stream).collect() };
        let time = |runs, setting, inputs| {
            time(runs, &server.streams[0], || server.run(self, setting, inputs))
        };

        // A sum is quick, and its best setting depends on its length.
        let sample = if self == Self::Sum { items } else { items.min(SAMPLE) };
        let tries = if sample == SAMPLE { 1 } else { 2 };
        time(1, self.settings(sample)[0], &inputs[..self.arity()]);
        let trial = |setting: &Setting| {
            let (times, _) = time(tries, *setting, &inputs[..sample * self.arity()]);
            eprintln!("{self:?} of {sample}, {setting:?}: {times:.1?}");
            times.into_iter().min()
        };
        let mut settings = self.settings(sample);
        settings.retain(|setting| setting.streams > 1 || sample == 1 || self == Self::Sum);
        let best = settings.into_iter().min_by_key(trial).expect("a job has a setting");
        let (times, last) = time(runs, best, &inputs);
        let results = last.iter().map(|result| client.decrypt_radix::<u64>(result));
        (times, results.eq(self.expected(&values)))
    }
}

impl Server<'_> {
    fn run(&self, job: Job, setting: Setting, inputs: &[RadixCiphertext]) -> Vec<RadixCiphertext> {
        let (key, first) = (self.key, &self.streams[0]);
        let upload = |share: &[RadixCiphertext], streams: &CudaStreams| {
            Vec::from_iter(share.iter().map(|radix| OnGpu::from_radix_ciphertext(radix, streams)))
        };
        let share = (inputs.len() / job.arity()).div_ceil(setting.streams) * job.arity();
        let result = match job {
            Job::Transfers => {
                let transfers = |share: &[_], streams: &[CudaStreams]| {
                    let transfer = |item| {
                        let item = upload(item, &streams[0]);
                        self.transfer(setting.form, [&item[0], &item[1], &item[2]], streams)
                    };
                    Vec::from_iter(share.chunks(3).flat_map(transfer))
                };
                return self.on_threads(inputs.chunks(share), transfers).concat();
            }
            Job::Sum => {
                let sum = |terms, streams| key.sum_ciphertexts(terms, streams).expect("a term");
                let mut sums = self.on_threads(inputs.chunks(share), |share, streams| {
                    sum(upload(share, &streams[0]), &streams[0])
                });
                if sums.len() == 1 { sums.remove(0) } else { sum(sums, first) }
            }
            Job::Max => {
                let max = |all: &[OnGpu], streams: &CudaStreams| {
                    let first = all[0].duplicate(streams);
                    all[1..].iter().fold(first, |max, next| key.max(&max, next, streams))
                };
                let mut left = self.on_threads(inputs.chunks(share), |share, streams| {
                    max(&upload(share, &streams[0]), &streams[0])
                });
                while left.len() > 1 {
                    left = self.on_threads(left.chunks(2), |pair, streams| max(pair, &streams[0]));
                }
                left.remove(0)
            }
            Job::Div => {
                let pair = upload(inputs, first);
                key.div(&pair[0], &pair[1], first)
            }
            Job::DivClear(divisor) => key.scalar_div(&upload(inputs, first)[0], divisor, first),
        };
        vec![result.to_radix_ciphertext(first)]
    }

    /// Updates the two balances at once, each on its own stream.
    fn transfer(
        &self,
        form: Form,
        [from, to, amount]: [&OnGpu; 3],
        streams: &[CudaStreams],
    ) -> [RadixCiphertext; 2] {
        let (key, [first, second]) = (self.key, [&streams[0], &streams[1]]);
        let times = |truth, streams| {
            key.mul(amount, &key.cast_to_unsigned::<OnGpu>(truth, BLOCKS, streams), streams)
        };
        let both = |debit: &(dyn Fn() -> OnGpu + Sync), credit: &dyn Fn() -> OnGpu| {
            thread::scope(|scope| {
                let from = scope.spawn(|| debit().to_radix_ciphertext(second));
                let to = credit().to_radix_ciphertext(first);
                [from.join().expect("no panic"), to]
            })
        };
        let moved = match form {
            Form::Select => {
                let zero = key.create_trivial_zero_radix(BLOCKS, first);
                key.if_then_else(&key.ge(from, amount, first), amount, &zero, first)
            }
            Form::Multiply => times(key.ge(from, amount, first).0, first),
            Form::Overflow => {
                let (rest, lacks) = key.unsigned_overflowing_sub(from, amount, first);
                return both(&|| key.if_then_else(&lacks, from, &rest, second), &|| {
                    key.add(to, &times(key.boolean_bitnot(&lacks, first).0, first), first)
                });
            }
        };
        both(&|| key.sub(from, &moved, second), &|| key.add(to, &moved, first))
    }

    /// Gives each share a thread and two streams.
    fn on_threads<'s, Share: Send, Output: Send>(
        &'s self,
        shares: impl Iterator<Item = Share>,
        work: impl Fn(Share, &'s [CudaStreams]) -> Output + Sync,
    ) -> Vec<Output> {
        thread::scope(|scope| {
            let start = |(share, streams)| {
                let work = &work;
                scope.spawn(move || work(share, streams))
            };
            let threads = Vec::from_iter(shares.zip(self.streams.chunks(2)).map(start));
            threads.into_iter().map(|thread| thread.join().expect("no panic")).collect()
        })
    }
}
