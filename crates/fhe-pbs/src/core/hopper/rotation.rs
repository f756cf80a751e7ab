//! The Hopper blind rotation that stages each step's GGSW ciphertext in shared memory. It runs
//! every classic PBS, and small batches of the multi-bit PBS.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{Buffer, Device, Launch, Program, Result, View, ViewMut, kernels, source};

use super::{LOG_SIZE, SPECTRUM, TEAM};
use crate::core::jobs::{Jobs, Layout, Rotate};
use crate::core::workspace::Arena;
use crate::core::{BootstrapParameters, Complex};

kernels! {
    pub(super) struct Kernels {
        fn blind_rotate(
            outputs: *mut u64,
            jobs: *const u64,
            tables: *const u64,
            layout: Layout,
            powers: *const u32,
            ggsws: *const Complex,
            steps: u32,
            roots: *const Complex,
            progress: *const u32,
            count: u32,
        );
    }
}

/// The number of teams in a thread block, each of which takes one ciphertext.
fn teams(parameters: &BootstrapParameters) -> usize {
    if parameters.is_classic() { 2 } else { 1 }
}

/// Shared memory holds one GGSW ciphertext, each team's two spectra and its classic accumulator,
/// and a few words for synchronisation.
fn shared_bytes(parameters: &BootstrapParameters) -> usize {
    (4 + (2 + usize::from(parameters.is_classic())) * teams(parameters)) * SPECTRUM + 32
}

pub(super) fn program(parameters: &BootstrapParameters) -> Program {
    super::program(source!("core/hopper/rotation.cu"), parameters)
        .define("TEAMS", teams(parameters))
        .define("SHARED_BYTES", shared_bytes(parameters))
}

#[derive(Debug)]
pub(super) struct Rotator {
    pub(super) parameters: BootstrapParameters,
    pub(super) roots: Buffer<Complex>,
    kernels: Kernels,
}

impl Rotator {
    pub(super) fn new(device: &Device, parameters: BootstrapParameters) -> Result<Self> {
        let kernels = Kernels::load(device, &program(&parameters))?;
        Ok(Self { parameters, roots: device.upload(&super::roots::team_roots())?, kernels })
    }

    /// # Safety
    ///
    /// `ggsws` must be a classic key, or else the key bundles of the jobs. With `progress`, the
    /// kernel starts early, by programmatic dependent launch. The previous kernel on the stream
    /// must then be the one that computes those bundles, and must count `progress` up from zero.
    pub(super) unsafe fn launch(
        &self,
        outputs: ViewMut<u64>,
        jobs: Jobs,
        powers: View<u32>,
        ggsws: View<Complex>,
        progress: Option<View<u32>>,
    ) -> Result<()> {
        let (parameters, stream, count) = (&self.parameters, outputs.device(), jobs.len());
        let ((jobs, tables, layout), teams) = (jobs.arguments(LOG_SIZE), teams(parameters));
        let launch = Launch::new(stream, super::blocks(stream, count, teams), teams * TEAM);
        // SAFETY: each job has its powers and its GGSW ciphertexts, and `Jobs` guarantees the LUTs
        // and the outputs.
        unsafe {
            self.kernels.blind_rotate(
                launch
                    .shared_bytes(shared_bytes(parameters))
                    .programmatic_launch(progress.is_some()),
                outputs,
                jobs,
                tables,
                layout,
                powers.slice(..count * parameters.powers())?,
                ggsws,
                parameters.steps() as u32,
                &self.roots,
                progress,
                count as u32,
            )
        }
    }
}

/// This implementation serves classic keys only. `MultiBit` calls `launch` itself.
impl Rotate for Rotator {
    fn bytes(&self, _: usize) -> usize {
        0
    }

    fn run(
        &self,
        outputs: ViewMut<u64>,
        jobs: Jobs,
        powers: View<u32>,
        key: View<Complex>,
        _: Arena,
    ) -> Result<()> {
        assert!(self.parameters.is_classic(), "a multi-bit key goes through its bundles");
        let key = key.slice(..self.parameters.rotation_len())?;
        // SAFETY: the key is classic and whole.
        unsafe { self.launch(outputs, jobs, powers, key, None) }
    }
}
