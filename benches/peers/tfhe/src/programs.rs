//! Whole jobs on `u64`, from ciphertexts on the host to ciphertexts on the host.
//!
//! A job first tries each [`Setting`] on a sample, and keeps the best.

use std::time::Duration;

use tfhe::core_crypto::gpu::CudaStreams;
use tfhe::integer::gpu::CudaServerKey;
use tfhe::integer::gpu::ciphertext::{
    CudaIntegerRadixCiphertext, CudaUnsignedRadixCiphertext as OnGpu,
};
use tfhe::integer::{ClientKey, RadixCiphertext};

use crate::threads::Threads;
use crate::timing::{SAMPLE, fastest, time};
use crate::transfer::{Form, expected_balances};
use crate::{BLOCKS, values};

const STREAMS: [usize; 5] = [1, 4, 8, 16, Threads::MOST];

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

struct Server<'a> {
    key: &'a CudaServerKey,
    pool: Threads,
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
            Self::Transfers => expected_balances(values),
            Self::Sum => vec![values.iter().fold(0, |sum, value| value.wrapping_add(sum))],
            Self::Max => Vec::from_iter(values.iter().copied().max()),
            Self::Div => vec![values[0] / values[1]],
            Self::DivClear(divisor) => vec![values[0] / divisor],
        }
    }

    fn settings(self, items: usize) -> Vec<Setting> {
        let forms: &[_] = match self {
            Self::Transfers => &Form::ALL,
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
        let values = values(items * self.arity());
        let inputs = Vec::from_iter(values.iter().map(|&x| client.encrypt_radix(x, BLOCKS)));
        let server = Server { key, pool: Threads::new(2) };
        let time = |runs, setting, inputs| {
            time(runs, server.pool.first_stream(), || server.run(self, setting, inputs))
        };

        // A sum is quick, and its best setting depends on its length.
        let sample = if self == Self::Sum { items } else { items.min(SAMPLE) };
        let tries = if sample == SAMPLE { 1 } else { 2 };
        time(1, self.settings(sample)[0], &inputs[..self.arity()]);
        let trial = |setting| time(tries, setting, &inputs[..sample * self.arity()]).0;
        let mut settings = self.settings(sample);
        settings.retain(|setting| setting.streams > 1 || sample == 1 || self == Self::Sum);
        let (times, last) = time(runs, fastest(settings, trial), &inputs);
        let results = last.iter().map(|result| client.decrypt_radix::<u64>(result));
        (times, results.eq(self.expected(&values)))
    }
}

impl Server<'_> {
    fn run(&self, job: Job, setting: Setting, inputs: &[RadixCiphertext]) -> Vec<RadixCiphertext> {
        let (key, first) = (self.key, self.pool.first_stream());
        let upload = |share: &[RadixCiphertext], streams: &CudaStreams| {
            Vec::from_iter(share.iter().map(|radix| OnGpu::from_radix_ciphertext(radix, streams)))
        };
        let share = (inputs.len() / job.arity()).div_ceil(setting.streams) * job.arity();
        let result = match job {
            Job::Transfers => {
                let download = |balance: OnGpu, streams: &_| balance.to_radix_ciphertext(streams);
                let (items, _) = inputs.as_chunks::<3>();
                return self.pool.flat_map(setting.streams, items, |item, streams| {
                    let item = upload(item, &streams[0]);
                    setting.form.transfer(key, [&item[0], &item[1], &item[2]], streams, download)
                });
            }
            Job::Sum => {
                let sum = |terms, streams| key.sum_ciphertexts(terms, streams).expect("a term");
                let mut sums = self.pool.run(inputs.chunks(share), |share, streams| {
                    sum(upload(share, &streams[0]), &streams[0])
                });
                if sums.len() == 1 { sums.remove(0) } else { sum(sums, first) }
            }
            Job::Max => {
                let max = |all: &[OnGpu], streams: &CudaStreams| {
                    let first = all[0].duplicate(streams);
                    all[1..].iter().fold(first, |max, next| key.max(&max, next, streams))
                };
                let mut left = self.pool.run(inputs.chunks(share), |share, streams| {
                    max(&upload(share, &streams[0]), &streams[0])
                });
                while left.len() > 1 {
                    left = self.pool.run(left.chunks(2), |pair, streams| max(pair, &streams[0]));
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
}
