//! Bootstraps and shifts under keys of TFHE-rs, which decrypts the results.

use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use limbwise_fhe_pbs::{Blocks, Export, Integers, ServerKey, Shift, Signedness, Table};
use limbwise_fixtures::uniform;
use limbwise_runtime::Device;
use rayon::prelude::*;
use tfhe::core_crypto::prelude::LweDimension;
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
    /// Classic with an LWE key of two bits: insecure, and quick enough to test the checks.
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
            Set::Toy => {
                ClientKey::new(ClassicPBSParameters { lwe_dimension: LweDimension(2), ..CLASSIC })
            }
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
        let table = Table::of_two(key.encoding(), |a, b| a & b)?;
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

/// `u64 << 7` or `i64 >> 7`.
pub struct Shifts {
    keys: Keys,
    clear: Vec<u64>,
    integers: Integers,
    results: Option<Integers>,
}

impl Shifts {
    /// Of `count` uniform integers, in one call.
    pub fn new(gpu: &Device, set: Set, signedness: Signedness, count: usize) -> Result<Self> {
        let (keys, clear) = (Keys::new(gpu, set)?, uniform::<u64>(3, count));
        let blocks = keys.encrypt(&Vec::from_iter(clear.iter().copied().flat_map(messages)))?;
        let integers = Integers::from_blocks(&blocks, 64, signedness)?;
        Ok(Self { keys, clear, integers, results: None })
    }

    fn is_signed(&self) -> bool {
        self.integers.signedness() == Signedness::Signed
    }
}

impl Workload for Shifts {
    fn run(&mut self) -> Result<()> {
        let shift = if self.is_signed() { Shift::Right } else { Shift::Left };
        self.results = Some(self.keys.server.shift(&self.integers, shift, &[AMOUNT])?.run()?);
        Ok(())
    }

    fn check(&self) -> Result<bool> {
        let shift =
            |&x: &u64| if self.is_signed() { (x as i64 >> AMOUNT) as u64 } else { x << AMOUNT };
        let expected = self.clear.iter().map(shift).flat_map(messages);
        self.keys.decrypts_to(self.results.as_ref().map(Integers::blocks), expected)
    }

    /// The peer has no call for many integers.
    fn peer(&self) -> Result<Option<(&'static str, Duration)>> {
        if self.clear.len() > 1 {
            return Ok(None);
        }
        self.keys.peer(if self.is_signed() { "shift-right" } else { "shift-left" }, AMOUNT)
    }
}

fn messages(integer: u64) -> impl Iterator<Item = u64> {
    (0..32).map(move |block| (integer >> (2 * block)) % 4)
}
