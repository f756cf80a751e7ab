//! A contribution's secret is fresh each time, and leaves no trace in the process's memory.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::{array, env};

use ark_bn254::{Bn254, Fr};
use ark_ff::{BigInt, BigInteger, Field, PrimeField};
use limbwise_fixtures::{CurveName, Rerun};
use limbwise_runtime::testing;
use limbwise_setup::{Backend, Result};
use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha20Rng;
use sha2::{Digest, Sha256};

use crate::circuits::tiny;
use crate::{BEACON_EXPONENT, BEACON_HASH, CPU, Inputs, beacon, contribute};

/// The child process gets the values to search for with their bits inverted, so it never holds them.
const INVERTED_VAR: &str = "LIMBWISE_TEST_INVERTED_SECRETS";

#[test]
fn the_same_entropy_gives_another_secret() -> Result<()> {
    let first = tiny::<Bn254>()?.groth16(CPU)?;
    assert!(contribute(CPU, &first, "")? != contribute(CPU, &first, "")?);
    Ok(())
}

/// A beacon takes the path of any contribution, with a secret that a test can know. Returns its seed,
/// and the secret, its inverse and their negations, both plain and in Montgomery form.
fn forms_of_the_secret() -> Vec<u8> {
    let hash = (0..1 << BEACON_EXPONENT)
        .fold(BEACON_HASH.to_vec(), |hash, _| Sha256::digest(hash).to_vec());
    let seed: [u8; 32] = array::from_fn(|index| hash[index ^ 3]);
    let mut rng = ChaCha20Rng::from_seed(seed);
    let secret = loop {
        let mut limbs = BigInt::<4>(array::from_fn(|_| rng.next_u64().rotate_left(32)));
        limbs.0[3] &= u64::MAX >> 2;
        if limbs < Fr::MODULUS {
            break Fr::new_unchecked(limbs);
        }
    };
    let values = [secret, secret.inverse().unwrap()].into_iter().flat_map(|x| [x, -x]);
    let forms = values.flat_map(|x| [x.0, x.into_bigint()]).flat_map(|limbs| limbs.to_bytes_le());
    forms.chain(seed).chain(hash).collect()
}

/// Counts the aligned 16-byte halves of the values in all writable memory but that of devices.
fn copies_in_memory(inverted: &[u8]) -> usize {
    let halves =
        Vec::from_iter(inverted.as_chunks().0.iter().map(|&half| u128::from_ne_bytes(half)));
    let (memory, mut page, mut copies) = (File::open("/proc/self/mem").unwrap(), vec![0; 4096], 0);
    for line in fs::read_to_string("/proc/self/maps").unwrap().lines() {
        let (start, rest) = line.split_once('-').unwrap();
        let (end, rest) = rest.split_once(' ').unwrap();
        if !rest.starts_with("rw") || rest.contains("/dev/nvidia") {
            continue;
        }
        let [start, end] = [start, end].map(|address| u64::from_str_radix(address, 16).unwrap());
        for address in (start..end).step_by(page.len()) {
            if memory.read_exact_at(&mut page, address).is_ok() && page != [0; 4096] {
                let words = page.windows(16).step_by(8).map(|bytes| bytes.try_into().unwrap());
                copies +=
                    words.filter(|&word| halves.contains(&!u128::from_ne_bytes(word))).count();
            }
        }
    }
    copies
}

fn leaves_no_copy(test: &str, backend: fn() -> Backend) -> Result<()> {
    if let Some(mut rerun) = Rerun::of(test) {
        let inverted = Vec::from_iter(forms_of_the_secret().iter().map(|byte| !byte));
        rerun.0.env(INVERTED_VAR, hex::encode(inverted));
        Rerun::pass(rerun.start());
        return Ok(());
    }
    let inverted = hex::decode(env::var(INVERTED_VAR).unwrap()).unwrap();
    let backend = backend();
    beacon(&backend, &Inputs::example(CurveName::Bn254).groth16(CPU)?)?;
    assert_eq!(copies_in_memory(&inverted), 0);
    let _kept = std::hint::black_box(forms_of_the_secret());
    assert!(copies_in_memory(&inverted) >= inverted.len() / 16, "the search finds a copy");
    Ok(())
}

#[test]
fn the_cpu_leaves_no_copy() -> Result<()> {
    leaves_no_copy("secret::the_cpu_leaves_no_copy", || Backend::Cpu)
}

/// The emulator keeps a kernel's registers in host memory, so it cannot stand in for a GPU here.
#[test]
#[ignore = "needs a GPU"]
fn a_gpu_leaves_no_copy_on_the_host() -> Result<()> {
    leaves_no_copy("secret::a_gpu_leaves_no_copy_on_the_host", || Backend::Gpu(testing::gpu()))
}
