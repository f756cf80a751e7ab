//! The TFHE-rs GPU peer. It times one operation or job on a `CudaServerKey`, checks the last
//! result, and prints the times as JSON.

mod expand;
mod programs;
mod set;
mod squash;
mod stored;
mod threads;
mod timing;
mod transfer;

use std::ffi::c_int;

use anyhow::{Result, bail, ensure};
use clap::{Parser, ValueEnum};
use tfhe::core_crypto::gpu::CudaStreams;
use tfhe::core_crypto::gpu::vec::GpuIndex;
use tfhe::integer::gpu::CudaServerKey;
use tfhe::integer::gpu::ciphertext::{CudaSignedRadixCiphertext, CudaUnsignedRadixCiphertext};
use tfhe::integer::{IntegerCiphertext, RadixCiphertext};

use crate::programs::Job;
use crate::set::Set;
use crate::timing::time;

const VALUE: u64 = 0x9e37_79b9_7f4a_7c15;
/// The number of blocks in a `u64`.
const BLOCKS: usize = 32;

#[derive(Parser)]
struct Options {
    set: Set,
    work: Work,
    /// The number of blocks or of items, the amount of a shift, or the second operand
    size: u64,
    runs: usize,
    /// Time the upload of the operands and the download of the result too
    #[arg(long)]
    from_host: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Work {
    Bootstrap,
    ShiftLeft,
    ShiftRight,
    Add,
    Greater,
    Mul,
    Transfers,
    Sum,
    Max,
    Div,
    DivClear,
    StoredTransfers,
    Expand,
    Squash,
}

/// The entry point is exported by hand, because nvcc links this program instead of rustc.
#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    run(&Options::parse()).inspect_err(|error| eprintln!("{error:#}")).is_err().into()
}

fn run(&Options { set, work, size, runs, from_host }: &Options) -> Result<()> {
    let client = set.new_client();
    let streams = &CudaStreams::new_single_gpu(GpuIndex::new(0));
    let key = CudaServerKey::new(&client, streams);
    let upload = |radix: &_| CudaUnsignedRadixCiphertext::from_radix_ciphertext(radix, streams);
    let operands = || [VALUE, size].map(|value| client.encrypt_radix(value, BLOCKS));
    let time_pair = |pair: [RadixCiphertext; 2],
                     work: &dyn Fn(&_, &_) -> CudaUnsignedRadixCiphertext| {
        if from_host {
            let job = || work(&upload(&pair[0]), &upload(&pair[1])).to_radix_ciphertext(streams);
            return time(runs, streams, job);
        }
        let [a, b] = pair.each_ref().map(upload);
        let (times, last) = time(runs, streams, || work(&a, &b));
        (times, last.to_radix_ciphertext(streams))
    };

    let job = |job: Job, items| job.time(&client, &key, items as usize, runs);

    let (times, right) = match work {
        Work::Transfers => job(Job::Transfers, size),
        Work::Sum => job(Job::Sum, size),
        Work::Max => job(Job::Max, size),
        Work::Div => job(Job::Div, 1),
        Work::DivClear => job(Job::DivClear(size), 1),
        Work::StoredTransfers => stored::time_transfers(set, &client, &key, size as usize, runs),
        Work::Expand => expand::time_expansion(set, &client, &key, size as usize, runs),
        Work::Squash => squash::time_squashing(set, &client, &key, size as usize, runs),
        Work::Bootstrap => {
            let pairs = || (0..size).map(|index| [index % 4, index / 4 % 4]);
            let sides = [0, 1].map(|side| {
                let blocks = pairs().map(|pair| client.encrypt_one_block(pair[side]));
                RadixCiphertext::from(blocks.collect::<Vec<_>>())
            });
            let (times, last) = time_pair(sides, &|a, b| key.unchecked_bitand(a, b, streams));
            let values = last.blocks().iter().map(|block| client.decrypt_one_block(block));
            (times, values.eq(pairs().map(|[a, b]| a & b)))
        }
        Work::ShiftLeft | Work::ShiftRight | Work::Greater if from_host => {
            bail!("this work has no run from the host")
        }
        Work::ShiftLeft => {
            let input = upload(&client.encrypt_radix(VALUE, BLOCKS));
            let (times, last) =
                time(runs, streams, || key.scalar_left_shift(&input, size, streams));
            let value: u64 = client.decrypt_radix(&last.to_radix_ciphertext(streams));
            (times, value == VALUE << size)
        }
        Work::ShiftRight => {
            let input = client.encrypt_signed_radix(VALUE as i64, BLOCKS);
            let input = CudaSignedRadixCiphertext::from_signed_radix_ciphertext(&input, streams);
            let (times, last) =
                time(runs, streams, || key.scalar_right_shift(&input, size, streams));
            let value: i64 = client.decrypt_signed_radix(&last.to_signed_radix_ciphertext(streams));
            (times, value == VALUE as i64 >> size)
        }
        Work::Add | Work::Mul => {
            let adds = matches!(work, Work::Add);
            let (times, last) = time_pair(operands(), &|a, b| match adds {
                true => key.add(a, b, streams),
                false => key.mul(a, b, streams),
            });
            let value: u64 = client.decrypt_radix(&last);
            (times, value == if adds { VALUE.wrapping_add(size) } else { VALUE.wrapping_mul(size) })
        }
        Work::Greater => {
            let [a, b] = operands().each_ref().map(upload);
            let (times, last) = time(runs, streams, || key.gt(&a, &b, streams));
            (times, client.decrypt_bool(&last.to_boolean_block(streams)) == (VALUE > size))
        }
    };
    ensure!(right, "the result is wrong");
    println!("{}", serde_json::to_string(&times)?);
    Ok(())
}

/// Returns the clear inputs of a job. Each third one is small, so most transfers have the funds.
fn values(count: usize) -> Vec<u64> {
    (0..count as u64).map(|index| VALUE.wrapping_mul(index + 1) >> (index % 3 * 9)).collect()
}
