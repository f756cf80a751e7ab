//! The header of a `.zkey`, which is enough to read a witness, choose a device and load its kernels.

use std::io::{Read, Seek};
use std::time::Duration;

use limbwise_circom::{CurveId, KeyKind, KeySize, Protocol, WitnessError};
use limbwise_prover::Workload;
use limbwise_witness::{Output, Program};

use crate::protocols::Readers;
use crate::{Devices, Precompute, Result, Witness};

/// Precomputation takes about as much time as it saves in this many proofs.
const MIN_PROOFS_TO_PRECOMPUTE: usize = 64;

// These hold on both curves.
const SCALAR_BYTES: usize = 32;
const WTNS_HEADER_BYTES: usize = 76;

// The times of a whole proof on BN254, the reading of its key included, in microseconds of one thread.
// They were fitted on 16 busy threads of a Xeon with AVX-512 IFMA, at the sizes where a GPU draws level.
const GROTH16_ROW: f64 = 7.0;
const GROTH16_VALUE: f64 = 2.5;
const GROTH16_WIDE_VALUE: f64 = 19.0;
const PLONK_ROW: f64 = 100.0;
const BLINDING_AND_VERIFYING: f64 = 3000.0;
const BLS12_381_FACTOR: f64 = 1.9;
const WITHOUT_IFMA_FACTOR: f64 = 2.5;

/// The header of a `.zkey`. A caller can refuse a bad witness by it, choose a device and prepare that
/// device, all without spending seconds on reading a large key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyHeader {
    /// The protocol and the curve.
    pub kind: KeyKind,
    /// The number of values in a witness.
    pub witness_len: usize,
    /// The base-2 logarithm of the number of rows.
    pub log_size: u32,
}

impl KeyHeader {
    /// Reads the header of a `.zkey`, and skips the rest of the file.
    ///
    /// # Errors
    ///
    /// [`Error::BadInput`](crate::Error::BadInput) if the file is not a supported key.
    pub fn read(mut zkey: impl Read + Seek) -> Result<Self> {
        let (kind, size) = (KeyKind::of_zkey(&mut zkey)?, KeySize::of_zkey(zkey)?);
        Ok(Self { kind, witness_len: size.witness_len, log_size: size.log_size })
    }

    /// Reads a `.wtns` for this key from a file, a pipe or a slice.
    ///
    /// # Errors
    ///
    /// [`Error::BadWitness`](crate::Error::BadWitness) if the witness has another length, which is
    /// found before its values are read. [`Error::BadInput`](crate::Error::BadInput) if the file is
    /// malformed or for another curve, and [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the
    /// values do not fit in host memory.
    pub fn read_witness(&self, mut wtns: impl Read) -> Result<Witness> {
        (Readers::of(self.kind)?.witness)(&mut wtns, self.witness_len)
    }

    /// Returns the size in bytes of a `.wtns` for this key, as snarkjs and circom write it.
    pub fn wtns_bytes(&self) -> usize {
        WTNS_HEADER_BYTES + self.witness_len * SCALAR_BYTES
    }

    /// Checks that a witness program is for this key's circuit, as far as it tells without running.
    ///
    /// # Errors
    ///
    /// [`Error::BadWitness`](crate::Error::BadWitness) if its witnesses have another length.
    pub fn check_program(&self, program: &Program) -> Result<()> {
        let check = |len| WitnessError::check_len(self.witness_len, len);
        Ok(program.witness_len().map_or(Ok(()), check)?)
    }

    /// Converts what a witness program has computed into a witness for this key.
    ///
    /// # Errors
    ///
    /// [`Error::WitnessProgram`](crate::Error::WitnessProgram) if the program is for another prime,
    /// and [`Error::BadWitness`](crate::Error::BadWitness) if the witness has another length.
    pub fn witness_from(&self, output: &Output) -> Result<Witness> {
        (Readers::of(self.kind)?.calculated_witness)(output, self.witness_len)
    }

    /// Estimates the time of one proof on one CPU thread, for
    /// [`DeviceChoice::prefers_cpu_for`](crate::DeviceChoice::prefers_cpu_for). `wide_share` is that of
    /// [`Witness::wide_share`], so 0 gives the least time of any witness.
    pub fn cpu_work(&self, wide_share: f64) -> Duration {
        let (rows, values) = (f64::from(self.log_size).exp2(), self.witness_len as f64);
        let proving = match self.kind.protocol {
            Protocol::Groth16 => {
                rows * GROTH16_ROW + values * (GROTH16_VALUE + wide_share * GROTH16_WIDE_VALUE)
            }
            _ => rows * PLONK_ROW,
        };
        let curve = if self.kind.curve == CurveId::Bn254 { 1.0 } else { BLS12_381_FACTOR };
        let cpu = if limbwise_host_ref::uses_ifma() { 1.0 } else { WITHOUT_IFMA_FACTOR };
        Duration::from_micros(((proving + BLINDING_AND_VERIFYING) * curve * cpu) as u64)
    }

    /// Returns the precomputation that pays off for this many proofs on one device.
    pub fn precompute_for(&self, proofs: usize) -> Precompute {
        if proofs < MIN_PROOFS_TO_PRECOMPUTE { Precompute::None } else { Precompute::AllWindows }
    }

    /// Loads the kernels that each GPU needs to make this many proofs, with the precomputation of
    /// [`Self::precompute_for`]. Those that the kernel cache lacks are compiled into it, on all cores.
    ///
    /// A [`Prover`](crate::Prover) loads its own kernels. This call only lets that happen while the
    /// key is being read.
    ///
    /// # Errors
    ///
    /// [`Error::Device`](crate::Error::Device) if a kernel does not compile or load.
    pub fn load_kernels(&self, devices: &Devices, proofs: usize) -> Result<()> {
        self.load_kernels_for(devices, &[proofs])
    }

    /// Loads the kernels for any number of proofs, as [`Self::load_kernels`] does for one number.
    ///
    /// # Errors
    ///
    /// The same as [`Self::load_kernels`].
    pub fn warm(&self, devices: &Devices) -> Result<()> {
        // These are the largest batches with precomputation and without it.
        self.load_kernels_for(devices, &[usize::MAX, MIN_PROOFS_TO_PRECOMPUTE - 1])
    }

    fn load_kernels_for(&self, devices: &Devices, counts: &[usize]) -> Result<()> {
        let Devices::Gpus(gpus) = devices else { return Ok(()) };
        let (Self { log_size, witness_len, .. }, programs) =
            (*self, Readers::of(self.kind)?.programs);
        let workload = |&proofs: &usize| Workload {
            log_size,
            witness_len,
            precompute: self.precompute_for(proofs),
            proofs,
        };
        for gpu in gpus {
            gpu.load_all(&Vec::from_iter(
                counts.iter().flat_map(|count| programs(gpu, workload(count))),
            ))?;
        }
        Ok(())
    }
}
