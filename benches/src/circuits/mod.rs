//! Circuits of any size, with keys from known secrets. They need neither circom nor a ceremony.

mod groth16;
mod instances;
mod plonk;

use std::fmt::Debug;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use ark_ec::short_weierstrass::Affine;
use limbwise_circom::Witness;
use limbwise_fixtures::rng;
use limbwise_msm::Points;
use limbwise_prover::{Curve, Error, Precompute};
use limbwise_runtime::Device;

pub use self::instances::Instances;

/// The number of public signals in every circuit.
const PUBLIC: usize = 2;

/// A typed proving key for which a circuit of any size can be made.
///
/// The benchmarks prove through [`Self::into_engine`]. The last three methods give tests the typed
/// provers.
pub trait Key: Sized + PartialEq + Debug + 'static {
    /// The curve of the key.
    type Curve: Curve;
    /// The typed GPU prover.
    type Prover: Sync;
    /// The typed proof.
    type Proof: PartialEq + Debug + Sync;

    /// Makes the key of a circuit of `2^log_size` rows, and a witness that satisfies it. `gpu`
    /// computes the bases.
    fn synthetic(gpu: &Device, log_size: u32) -> Result<(Self, Witness<Self::Curve>)>;
    /// Writes the key as a `.zkey`.
    fn write(&self, path: &Path) -> io::Result<()>;
    /// Shares the key with the engine, without a copy.
    fn into_engine(self: Arc<Self>) -> limbwise_engine::ProvingKey;
    /// Loads the key on GPUs.
    fn load(&self, devices: &[Device], precompute: Precompute) -> Result<Self::Prover, Error>;
    /// Proves on the GPUs, always with the same blinding.
    fn prove(prover: &Self::Prover, witness: &Witness<Self::Curve>) -> Result<Self::Proof>;
    /// Makes the same proof with `host-ref`.
    fn prove_on_the_host(&self, witness: &Witness<Self::Curve>) -> Result<Self::Proof>;
}

macro_rules! key {
    ($protocol:ident) => {
        impl<E: Curve> Key for limbwise_circom::$protocol::ProvingKey<E> {
            type Curve = E;
            type Prover = limbwise_prover::$protocol::Prover<E>;
            type Proof = limbwise_circom::$protocol::Proof<E>;

            fn synthetic(gpu: &Device, log_size: u32) -> Result<(Self, Witness<E>)> {
                $protocol::synthetic(gpu, log_size)
            }

            fn write(&self, path: &Path) -> io::Result<()> {
                self.write_to(File::create(path)?).map_err(io::Error::other)
            }

            fn into_engine(self: Arc<Self>) -> limbwise_engine::ProvingKey {
                self.into()
            }

            fn load(&self, gpus: &[Device], precompute: Precompute) -> Result<Self::Prover, Error> {
                Self::Prover::sharded(gpus, self, precompute)
            }

            fn prove(prover: &Self::Prover, witness: &Witness<E>) -> Result<Self::Proof> {
                Ok(prover.prove_with_rng(witness, &mut rng(0))?)
            }

            fn prove_on_the_host(&self, witness: &Witness<E>) -> Result<Self::Proof> {
                Ok(limbwise_host_ref::$protocol::prove_with_rng(self, witness, &mut rng(0))?)
            }
        }
    };
}
key!(groth16);
key!(plonk);

/// Writes a witness as a `.wtns`.
pub fn write_witness<E: Curve>(path: &Path, witness: &Witness<E>) -> io::Result<()> {
    witness.write_to(File::create(path)?).map_err(io::Error::other)
}

/// Multiplies the generator by each scalar. The pieces are short, so that making a key takes less
/// device memory than the proofs whose peak is reported.
fn multiples<C: limbwise_msm::Curve>(
    gpu: &Device,
    scalars: &[C::ScalarField],
) -> Result<Vec<Affine<C>>> {
    let (kernels, mut points) = (Points::new(gpu)?, Vec::with_capacity(scalars.len()));
    for scalars in scalars.chunks(1 << 19) {
        let mut piece = gpu.alloc(scalars.len())?;
        kernels.multiples(&mut piece, C::GENERATOR, &gpu.upload(scalars)?)?;
        points.extend(piece.download()?);
    }
    Ok(points)
}
