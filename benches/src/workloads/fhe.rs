//! Bootstraps and integers under keys of TFHE-rs, which decrypts the results.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use limbwise_fhe_pbs::{Blocks, Comparison, Export, Integers, ServerKey, Shift, Signedness, Table};
use limbwise_fixtures::uniform;
use limbwise_runtime::Device;
use rayon::prelude::*;
use tfhe::core_crypto::prelude::{LweDimension, PolynomialSize};
use tfhe::shortint::parameters::{
    ClassicPBSParameters,
    PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as MULTI_BIT,
    PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128 as CLASSIC,
};
use tfhe::shortint::{ClientKey, CompressedServerKey};

use super::{RUNS, Workload, bundled_peer, json_output, median_after_warm_up};

const AMOUNT: u64 = 7;

/// TFHE-rs' default parameters for blocks of two bits.
#[derive(Clone, Copy, Debug)]
pub enum Set {
    /// For the CPU.
    Classic,
    /// For the GPU: groups of 4.
    MultiBit,
    /// Classic with tiny keys: insecure, and quick enough to test the checks.
    Toy,
}

struct Keys {
    set: Set,
    client: ClientKey,
    server: ServerKey,
}

impl Keys {
    fn new(gpu: &Device, set: Set) -> Result<Self> {
        let client = match set {
            Set::Classic => ClientKey::new(CLASSIC),
            Set::MultiBit => ClientKey::new(MULTI_BIT),
            Set::Toy => ClientKey::new(ClassicPBSParameters {
                lwe_dimension: LweDimension(2),
                polynomial_size: PolynomialSize(256),
                ..CLASSIC
            }),
        };
        let server = ServerKey::from_tfhe(gpu, &CompressedServerKey::new(&client))?;
        Ok(Self { set, client, server })
    }

    fn encrypt(&self, messages: &[u64]) -> Result<Blocks> {
        let blocks: Vec<_> =
            messages.par_iter().map(|&message| self.client.encrypt(message)).collect();
        Ok(Blocks::from_tfhe(&self.server, &blocks)?)
    }

    fn decrypts_to(
        &self,
        blocks: Option<&Blocks>,
        expected: impl Iterator<Item = u64>,
    ) -> Result<bool> {
        let Some(blocks) = blocks else { return Ok(false) };
        let blocks = blocks.to_tfhe(Export::Exact)?;
        Ok(blocks.iter().map(|block| self.client.decrypt_message_and_carry(block)).eq(expected))
    }

    /// The program of `peers/tfhe`, which makes its own keys and checks its own result.
    fn peer(&self, work: &str, size: u64) -> Result<Option<(&'static str, Duration)>> {
        let Some(program) = bundled_peer("tfhe") else { return Ok(None) };
        let set = match self.set {
            Set::Classic => "classic",
            Set::MultiBit => "multi-bit",
            Set::Toy => return Ok(None),
        };
        let times = json_output(
            Command::new(program)
                .args([set, work, &size.to_string(), &(RUNS + 1).to_string()])
                .env("CUDA_MODULE_LOADING", "EAGER"),
        )?;
        Ok(Some(("TFHE-rs 1.8.2 GPU", median_after_warm_up(times))))
    }
}

/// The bitwise and of pairs of blocks, which is one bootstrap each.
pub struct Bootstraps {
    keys: Keys,
    clear: [Vec<u64>; 2],
    operands: [Blocks; 2],
    results: Option<Blocks>,
}

impl Bootstraps {
    /// Of `count` pairs of uniform messages.
    pub fn new(gpu: &Device, set: Set, count: usize) -> Result<Self> {
        let keys = Keys::new(gpu, set)?;
        let clear =
            [1, 2].map(|seed| Vec::from_iter(uniform::<u64>(seed, count).iter().map(|x| x % 4)));
        let operands = [keys.encrypt(&clear[0])?, keys.encrypt(&clear[1])?];
        Ok(Self { keys, clear, operands, results: None })
    }
}

impl Workload for Bootstraps {
    fn run(&mut self) -> Result<()> {
        let (key, [a, b]) = (&self.keys.server, &self.operands);
        let table = Table::of_pairs(key.encoding(), |a, b| a & b)?;
        self.results = Some(key.look_up_pairs(a, b, &[table])?.run()?);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let [a, b] = &self.clear;
        self.keys.decrypts_to(self.results.as_ref(), a.iter().zip(b).map(|(a, b)| a & b))
    }

    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        self.keys.peer("bootstrap", self.clear[0].len() as u64)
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

/// The whole call, with its planning and its allocations.
pub struct Arithmetic {
    keys: Keys,
    work: Work,
    clear: [Vec<u64>; 2],
    operands: [Integers; 2],
    results: Option<Integers>,
}

impl Arithmetic {
    /// On `count` uniform integers, or pairs of them.
    pub fn new(gpu: &Device, set: Set, work: Work, count: usize) -> Result<Self> {
        let (keys, clear) = (Keys::new(gpu, set)?, [3, 4].map(|seed| uniform::<u64>(seed, count)));
        let signedness =
            if work == Work::ShiftRight { Signedness::Signed } else { Signedness::Unsigned };
        let encrypt = |clear: &[u64]| -> Result<_> {
            let blocks = keys.encrypt(&Vec::from_iter(clear.iter().copied().flat_map(messages)))?;
            Ok(Integers::from_blocks(&blocks, 64, signedness)?)
        };
        let operands = [encrypt(&clear[0])?, encrypt(&clear[1])?];
        Ok(Self { keys, work, clear, operands, results: None })
    }
}

impl Workload for Arithmetic {
    fn run(&mut self) -> Result<()> {
        let (key, [a, b]) = (&self.keys.server, &self.operands);
        let operation = match self.work {
            Work::ShiftLeft => key.shift(a, Shift::Left, AMOUNT),
            Work::ShiftRight => key.shift(a, Shift::Right, AMOUNT),
            Work::Add => key.add(a, b),
            Work::Greater => key.compare(a, Comparison::Greater, b),
            Work::Mul => key.mul(a, b),
        };
        self.results = Some(operation?.run()?);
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
        self.keys.decrypts_to(self.results.as_ref().map(Integers::blocks), expected)
    }

    /// The peer has no call for many integers.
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
        self.keys.peer(work, second)
    }
}

fn messages(integer: u64) -> impl Iterator<Item = u64> {
    (0..32).map(move |block| (integer >> (2 * block)) % 4)
}
