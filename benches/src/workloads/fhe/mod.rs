//! Benchmarks of the PBS and of radix integers. TFHE-rs generates the keys, encrypts the operands
//! and decrypts the results.

mod programs;
mod stored;

use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use limbwise_fhe_pbs::{Blocks, Comparison, Export, Integers, ServerKey, Shift, Signedness, Table};
use limbwise_fixtures::uniform;
use limbwise_runtime::Device;
use rayon::prelude::*;
use tfhe::core_crypto::prelude::{LweDimension, PolynomialSize};
use tfhe::integer::RadixCiphertext;
use tfhe::shortint::parameters::{
    ClassicPBSParameters,
    PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as MULTI_BIT,
    PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as CLASSIC,
};
use tfhe::shortint::{Ciphertext, ClientKey, CompressedServerKey};

pub use self::programs::{Job, Program};
pub use self::stored::{Step, Stored};
use super::{RUNS, Start, Workload, bundled_peer, json_output, median_after_warm_up};

const AMOUNT: u64 = 7;

/// A parameter set with two message bits and two carry bits.
#[derive(Clone, Copy, Debug)]
pub enum Set {
    /// TFHE-rs' default set for the CPU, with a classic PBS.
    Classic,
    /// TFHE-rs' default set for the GPU, with a multi-bit PBS and a grouping factor of 4.
    MultiBit,
    /// The classic set with tiny keys, which is insecure, and quick enough to test the rows'
    /// checks.
    Toy,
}

impl Set {
    /// Generates the set's keys once in a process, because that takes longer than most rows do.
    fn host_keys(self) -> &'static (ClientKey, CompressedServerKey) {
        static KEYS: [OnceLock<(ClientKey, CompressedServerKey)>; 3] =
            [const { OnceLock::new() }; 3];
        KEYS[self as usize].get_or_init(|| {
            let client = match self {
                Self::Classic => ClientKey::new(CLASSIC),
                Self::MultiBit => ClientKey::new(MULTI_BIT),
                Self::Toy => ClientKey::new(ClassicPBSParameters {
                    lwe_dimension: LweDimension(2),
                    polynomial_size: PolynomialSize(256),
                    ..CLASSIC
                }),
            };
            let compressed = CompressedServerKey::new(&client);
            (client, compressed)
        })
    }
}

struct Keys {
    set: Set,
    client: &'static ClientKey,
    server: ServerKey,
}

impl Keys {
    /// Each row uploads its own copy of the server key, which counts towards its GPU memory.
    fn new(gpu: &Device, set: Set) -> Result<Self> {
        let (client, compressed) = set.host_keys();
        Ok(Self { set, client, server: ServerKey::from_tfhe(gpu, compressed)? })
    }

    fn encrypt(&self, messages: &[u64]) -> Vec<Ciphertext> {
        messages.par_iter().map(|&message| self.client.encrypt(message)).collect()
    }

    fn decrypts_to(
        &self,
        results: Option<&Results>,
        expected: impl Iterator<Item = u64>,
    ) -> Result<bool> {
        let Some(blocks) = results.map(Results::on_host).transpose()? else { return Ok(false) };
        Ok(blocks.iter().map(|block| self.client.decrypt_message_and_carry(block)).eq(expected))
    }
}

/// Runs the program in `peers/tfhe`, which generates its own keys and checks its own result.
///
/// A classic row represents a user whose key is already fixed, so the peer uses that set too.
/// In a multi-bit row, each library uses its faster set. For large batches, the peer's is the
/// classic one.
fn peer(
    set: Set,
    work: &str,
    size: u64,
    start: Start,
    runs: usize,
) -> Result<Option<(&'static str, Duration)>> {
    const CLASSIC: [&str; 2] = ["classic", "TFHE-rs 1.8.2 GPU, classic"];
    const MULTI_BIT: [&str; 2] = ["multi-bit", "TFHE-rs 1.8.2 GPU, multi-bit"];
    let Some(program) = bundled_peer("tfhe") else { return Ok(None) };
    let sets: &[_] = match set {
        Set::Classic => &[CLASSIC],
        Set::MultiBit => &[CLASSIC, MULTI_BIT],
        Set::Toy => &[],
    };
    let measure = |&[set, name]: &[&'static str; 2]| {
        let mut command = Command::new(&program);
        command.args([set, work, &size.to_string(), &(runs + 1).to_string()]);
        command.args((start == Start::OnHost).then_some("--from-host"));
        let times = json_output(command.env("CUDA_MODULE_LOADING", "EAGER"))?;
        Ok((name, median_after_warm_up(times)))
    };
    let measured = sets.iter().map(measure).collect::<Result<Vec<_>>>()?;
    Ok(measured.into_iter().min_by_key(|&(_, time)| time))
}

/// The output of a run, on the GPU or on the host.
enum Results {
    Blocks(Blocks),
    Integers(Integers),
    OnHost(Vec<Ciphertext>),
}

impl Results {
    /// Downloads the results if the row starts on the host, because such a row also ends there.
    fn ending_at(self, start: Start) -> Result<Self> {
        if start == Start::OnHost { self.on_host().map(Self::OnHost) } else { Ok(self) }
    }

    fn on_host(&self) -> Result<Vec<Ciphertext>> {
        Ok(match self {
            Self::Blocks(blocks) => blocks.to_tfhe(Export::Exact)?,
            Self::Integers(integers) => integers.blocks().to_tfhe(Export::Exact)?,
            Self::OnHost(blocks) => blocks.clone(),
        })
    }

    /// Makes the results wrong, by adding one to the last block.
    fn corrupt(results: &mut Option<Self>) -> Result<()> {
        let mut blocks = results.as_ref().context("no result yet")?.on_host()?;
        add_one(blocks.last_mut().context("no blocks")?);
        *results = Some(Self::OnHost(blocks));
        Ok(())
    }
}

/// A batch of keyswitches and bootstraps: the bitwise AND of pairs of blocks, which takes one PBS
/// for each pair.
pub struct Bootstraps {
    keys: Keys,
    start: Start,
    clear: [Vec<u64>; 2],
    encrypted: [Vec<Ciphertext>; 2],
    operands: Option<[Blocks; 2]>,
    results: Option<Results>,
}

impl Bootstraps {
    /// Encrypts `count` pairs of uniform messages.
    pub fn new(gpu: &Device, set: Set, count: usize, start: Start) -> Result<Self> {
        let keys = Keys::new(gpu, set)?;
        let clear =
            [1, 2].map(|seed| Vec::from_iter(uniform::<u64>(seed, count).iter().map(|x| x % 4)));
        let encrypted = clear.each_ref().map(|messages| keys.encrypt(messages));
        let mut workload = Self { keys, start, clear, encrypted, operands: None, results: None };
        workload.operands = (start == Start::OnDevice).then(|| workload.upload()).transpose()?;
        Ok(workload)
    }

    fn upload(&self) -> Result<[Blocks; 2]> {
        let [a, b] =
            self.encrypted.each_ref().map(|side| Blocks::from_tfhe(&self.keys.server, side));
        Ok([a?, b?])
    }
}

impl Workload for Bootstraps {
    fn run(&mut self) -> Result<()> {
        let key = &self.keys.server;
        let [a, b] = match &self.operands {
            Some(operands) => operands,
            None => &self.upload()?,
        };
        let table = Table::of_pairs(key.encoding(), |a, b| a & b)?;
        let results = Results::Blocks(key.look_up_pairs(a, b, &[table])?.run()?);
        self.results = Some(results.ending_at(self.start)?);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let [a, b] = &self.clear;
        self.keys.decrypts_to(self.results.as_ref(), a.iter().zip(b).map(|(a, b)| a & b))
    }

    fn corrupt(&mut self) -> Result<()> {
        Results::corrupt(&mut self.results)
    }

    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        peer(self.keys.set, "bootstrap", self.clear[0].len() as u64, self.start, RUNS)
    }
}

/// An operation on 64-bit integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    /// `u64 << 7`.
    ShiftLeft,
    /// `i64 >> 7`.
    ShiftRight,
    /// `u64 + u64`.
    Add,
    /// `u64 > u64`.
    Greater,
    /// `u64 * u64`.
    Mul,
}

/// A batch of integer operations. The time covers the whole call, including its planning and its
/// allocations.
pub struct Arithmetic {
    keys: Keys,
    work: Work,
    start: Start,
    clear: [Vec<u64>; 2],
    encrypted: [Vec<RadixCiphertext>; 2],
    operands: Option<[Integers; 2]>,
    results: Option<Results>,
}

impl Arithmetic {
    /// Encrypts `count` pairs of uniform integers. A shift uses only the first of each pair, and so
    /// cannot start on the host.
    pub fn new(gpu: &Device, set: Set, work: Work, count: usize, start: Start) -> Result<Self> {
        let is_shift = matches!(work, Work::ShiftLeft | Work::ShiftRight);
        ensure!(!is_shift || start == Start::OnDevice, "a shift would upload an unused operand");
        let (keys, clear) = (Keys::new(gpu, set)?, [3, 4].map(|seed| uniform::<u64>(seed, count)));
        let encrypt = |&value| keys.encrypt(&Vec::from_iter(messages(value))).into();
        let encrypted = clear.each_ref().map(|side| side.iter().map(encrypt).collect());
        let mut workload =
            Self { keys, work, start, clear, encrypted, operands: None, results: None };
        workload.operands = (start == Start::OnDevice).then(|| workload.upload()).transpose()?;
        Ok(workload)
    }

    fn upload(&self) -> Result<[Integers; 2]> {
        let [a, b] = self.encrypted.each_ref().map(|side| {
            let integers = Integers::from_tfhe(&self.keys.server, side)?;
            match self.work {
                Work::ShiftRight => {
                    Integers::from_blocks(integers.blocks(), 64, Signedness::Signed)
                }
                _ => Ok(integers),
            }
        });
        Ok([a?, b?])
    }
}

impl Workload for Arithmetic {
    fn run(&mut self) -> Result<()> {
        let key = &self.keys.server;
        let [a, b] = match &self.operands {
            Some(operands) => operands,
            None => &self.upload()?,
        };
        let operation = match self.work {
            Work::ShiftLeft => key.shift(a, Shift::Left, AMOUNT),
            Work::ShiftRight => key.shift(a, Shift::Right, AMOUNT),
            Work::Add => key.add(a, b),
            Work::Greater => key.compare(a, Comparison::Greater, b),
            Work::Mul => key.mul(a, b),
        };
        self.results = Some(Results::Integers(operation?.run()?).ending_at(self.start)?);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let result = |(&a, &b): (&u64, &u64)| match self.work {
            Work::ShiftLeft => a << AMOUNT,
            Work::ShiftRight => (a as i64 >> AMOUNT) as u64,
            Work::Add => a.wrapping_add(b),
            Work::Greater => (a > b).into(),
            Work::Mul => a.wrapping_mul(b),
        };
        let (results, width) = (
            self.clear[0].iter().zip(&self.clear[1]).map(result),
            if self.work == Work::Greater { 1 } else { 32 },
        );
        let expected = results.flat_map(|result| messages(result).take(width));
        self.keys.decrypts_to(self.results.as_ref(), expected)
    }

    fn corrupt(&mut self) -> Result<()> {
        Results::corrupt(&mut self.results)
    }

    /// The peer runs only single integers. TFHE-rs' arrays and its use of several streams are not
    /// timed.
    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        if self.clear[0].len() > 1 {
            return Ok(None);
        }
        let (work, second) = match self.work {
            Work::ShiftLeft => ("shift-left", AMOUNT),
            Work::ShiftRight => ("shift-right", AMOUNT),
            Work::Add => ("add", self.clear[1][0]),
            Work::Greater => ("greater", self.clear[1][0]),
            Work::Mul => ("mul", self.clear[1][0]),
        };
        peer(self.keys.set, work, second, self.start, RUNS)
    }
}

fn add_one(block: &mut Ciphertext) {
    let one = (1 << 63) / (block.message_modulus.0 * block.carry_modulus.0);
    let body = block.ct.get_mut_body().data;
    *body = body.wrapping_add(one);
}

fn messages(integer: u64) -> impl Iterator<Item = u64> {
    (0..32).map(move |block| (integer >> (2 * block)) % 4)
}
