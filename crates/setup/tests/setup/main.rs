//! The set-up against snarkjs, the GPU against the CPU, and bad keys and files.

mod circuits;
mod devices;
mod refusals;
mod secret;
mod snarkjs;
mod verify;

use std::fs;
use std::io::Cursor;

use limbwise_circom::Protocol;
use limbwise_fixtures::{Circuit, CurveName};
use limbwise_setup::groth16::{self, Beacon, Name, Summary};
use limbwise_setup::{Backend, Result, plonk, powers};

const CPU: &Backend = &Backend::Cpu;
const BEACON_HASH: [u8; 5] = [0x01, 0x23, 0x45, 0xab, 0xcd];
const BEACON_EXPONENT: u8 = 10;

/// A circuit and its powers of tau, as files.
#[derive(Clone)]
struct Inputs {
    r1cs: Vec<u8>,
    ptau: Vec<u8>,
}

impl Inputs {
    fn example(curve: CurveName) -> Self {
        let circuit = Circuit::example(Protocol::Groth16, curve);
        Self { r1cs: fs::read(circuit.r1cs()).unwrap(), ptau: fs::read(circuit.ptau()).unwrap() }
    }

    fn groth16(&self, backend: &Backend) -> Result<Vec<u8>> {
        written(|key| {
            groth16::setup(backend, Cursor::new(&self.r1cs), Cursor::new(&self.ptau), key)
        })
    }

    fn plonk(&self, backend: &Backend) -> Result<Vec<u8>> {
        written(|key| plonk::setup(backend, Cursor::new(&self.r1cs), Cursor::new(&self.ptau), key))
    }

    fn verify(&self, backend: &Backend, zkey: &[u8]) -> Result<Summary> {
        groth16::verify(
            backend,
            Cursor::new(&self.r1cs),
            Cursor::new(&self.ptau),
            Cursor::new(zkey),
        )
    }
}

/// Returns what `write` writes, and checks that it writes nothing if it fails.
fn written<T>(write: impl FnOnce(&mut Vec<u8>) -> Result<T>) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let result = write(&mut file);
    assert_eq!(result.is_err(), file.is_empty());
    result.map(|_| file)
}

fn prepare(backend: &Backend, ptau: &[u8]) -> Result<Vec<u8>> {
    written(|prepared| powers::prepare(backend, Cursor::new(ptau), prepared))
}

fn contribute(backend: &Backend, zkey: &[u8], name: &str) -> Result<Vec<u8>> {
    let name = Name::new(name).unwrap();
    written(|new| groth16::contribute(backend, Cursor::new(zkey), new, name, b"the same entropy"))
}

fn beacon(backend: &Backend, zkey: &[u8]) -> Result<Vec<u8>> {
    let (name, beacon) = (Name::new("Zoë").unwrap(), Beacon::new(&BEACON_HASH, BEACON_EXPONENT));
    written(|new| groth16::beacon(backend, Cursor::new(zkey), new, name, beacon.unwrap()))
}
