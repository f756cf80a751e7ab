//! The multi-bit blind rotation on Hopper. A small batch stores its key bundles in the workspace,
//! and a large one computes them in registers in a fused kernel. Both give the same bits.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_runtime::{
    Buffer, Device, Error, Launch, Program, Result, Variant, View, ViewMut, kernels, source,
};

use super::{LOG_SIZE, Rotator, SPECTRUM, STEPS_PER_POLL, TEAM, roots};
use crate::core::jobs::{Jobs, Layout, Rotate};
use crate::core::workspace::{Arena, aligned_bytes, chunk_ranges};
use crate::core::{BootstrapParameters, Complex};

const THREADS: usize = 2 * TEAM;
/// The size of `RunRoots` in `bundle.cuh`.
const RUN_ROOTS_BYTES: usize = SPECTRUM / 8;
/// The most ciphertexts in a thread block of `fused.cu`, whose spectra then fill shared memory.
const BLOCK_BATCH: usize = 7;
const FUSED_BYTES: usize = 2 * BLOCK_BATCH * SPECTRUM + RUN_ROOTS_BYTES;
/// The number of ciphertexts whose key bundles one MMA instruction computes, as in `batch.cuh`.
const MMA_BATCH: usize = 8;
/// This many thread blocks compute the bundles of `MMA_BATCH` ciphertexts faster than their
/// rotations consume them. More would only delay the first step.
const BUNDLE_BLOCKS: usize = 16;
/// Up to this many ciphertexts for each SM, storing key bundles costs less than the fused kernel,
/// in which every SM reads the whole key.
const MAX_SMALL_ROUNDS: usize = 3;

kernels! {
    struct Bundles {
        fn make_key_bundles(
            bundles: *mut Complex,
            progress: *mut u32,
            key: *const Complex,
            unit_roots: *const Complex,
            powers: *const u32,
            steps: u32,
            count: u32,
        );
    }
}

kernels! {
    struct Fused {
        fn blind_rotate_fused(
            outputs: *mut u64,
            jobs: *const u64,
            tables: *const u64,
            layout: Layout,
            powers: *const u32,
            key: *const Complex,
            steps: u32,
            roots: *const Complex,
            unit_roots: *const Complex,
            count: u32,
        );
    }
}

fn programs(parameters: &BootstrapParameters) -> [Program; 2] {
    [
        super::program(source!("core/hopper/bundles.cu"), parameters)
            .define("SHARED_BYTES", RUN_ROOTS_BYTES),
        super::program(source!("core/hopper/fused.cu"), parameters)
            .define("BLOCK_BATCH", BLOCK_BATCH)
            .define("SHARED_BYTES", FUSED_BYTES),
    ]
}

pub(super) fn variants(label: &str, parameters: &BootstrapParameters) -> [Variant; 2] {
    let [bundles, fused] = programs(parameters);
    [Bundles::variant(label, bundles), Fused::variant(label, fused)]
}

#[derive(Debug)]
pub(super) struct MultiBit {
    rotator: Rotator,
    unit_roots: Buffer<Complex>,
    bundles: Bundles,
    fused: Fused,
}

impl MultiBit {
    pub(super) fn new(device: &Device, parameters: BootstrapParameters) -> Result<Self> {
        let [bundles, fused] = programs(&parameters);
        Ok(Self {
            rotator: Rotator::new(device, parameters)?,
            unit_roots: device.upload(&roots::unit_roots())?,
            bundles: Bundles::load(device, &bundles)?,
            fused: Fused::load(device, &fused)?,
        })
    }

    fn multiprocessors(&self) -> usize {
        self.unit_roots.device().info().multiprocessors
    }

    /// Runs up to one ciphertext on each SM, with key bundles in the workspace. If at least half of
    /// the SMs stay idle, they compute the bundles during the rotation.
    fn run_small(
        &self,
        outputs: ViewMut<u64>,
        jobs: Jobs,
        powers: View<u32>,
        key: View<Complex>,
        mut arena: Arena,
    ) -> Result<()> {
        let (parameters, count, sm_count) =
            (&self.rotator.parameters, jobs.len(), self.multiprocessors());
        let mut bundles = arena.take(count * parameters.rotation_len())?;
        let mut progress = arena.take(parameters.steps().div_ceil(STEPS_PER_POLL))?;
        progress.zero()?;
        let overlaps = 2 * count <= sm_count;
        let blocks = if overlaps {
            (sm_count - count).min(BUNDLE_BLOCKS * count.div_ceil(MMA_BATCH))
        } else {
            sm_count
        };
        let launch = Launch::new(outputs.device(), blocks, THREADS).shared_bytes(RUN_ROOTS_BYTES);
        // SAFETY: the key is whole, each job has its powers and its bundles, and any power is
        // reduced to an index of `unit_roots`. The rotation directly follows the kernel that
        // increments `progress`.
        unsafe {
            self.bundles.make_key_bundles(
                launch,
                &mut bundles,
                &mut progress,
                key,
                &self.unit_roots,
                powers,
                parameters.steps() as u32,
                count as u32,
            )?;
            self.rotator.launch(
                outputs,
                jobs,
                powers,
                bundles.view(),
                overlaps.then(|| progress.view()),
            )
        }
    }

    /// Runs any number of ciphertexts through the fused kernel, which needs no workspace.
    fn run_large(
        &self,
        outputs: ViewMut<u64>,
        jobs: Jobs,
        powers: View<u32>,
        key: View<Complex>,
    ) -> Result<()> {
        let (stream, count, (jobs, tables, layout)) =
            (outputs.device(), jobs.len(), jobs.arguments(LOG_SIZE));
        let launch = Launch::new(stream, super::blocks(stream, count, BLOCK_BATCH), THREADS);
        // SAFETY: the key is whole, each job has its powers, any power is reduced to an index of
        // `unit_roots`, and `Jobs` guarantees the LUTs and the outputs.
        unsafe {
            self.fused.blind_rotate_fused(
                launch.shared_bytes(FUSED_BYTES),
                outputs,
                jobs,
                tables,
                layout,
                powers,
                key,
                self.rotator.parameters.steps() as u32,
                &self.rotator.roots,
                &self.unit_roots,
                count as u32,
            )
        }
    }
}

impl Rotate for MultiBit {
    fn bytes(&self, count: usize) -> usize {
        let parameters = &self.rotator.parameters;
        aligned_bytes::<Complex>(count.min(self.multiprocessors()) * parameters.rotation_len())
            + aligned_bytes::<u32>(parameters.steps().div_ceil(STEPS_PER_POLL))
    }

    fn run(
        &self,
        mut outputs: ViewMut<u64>,
        jobs: Jobs,
        powers: View<u32>,
        key: View<Complex>,
        mut arena: Arena,
    ) -> Result<()> {
        let (parameters, count) = (&self.rotator.parameters, jobs.len());
        Error::check_len("spectra of a key", parameters.key_len() / 2, key.len())?;
        Error::check_len("powers", count * parameters.powers(), powers.len())?;
        // A round of the fused kernel reads the whole key however few ciphertexts it has, so a
        // short last round goes to `run_small`.
        let sm_count = self.multiprocessors();
        let rest = count % (BLOCK_BATCH * sm_count);
        let fused = if rest <= MAX_SMALL_ROUNDS * sm_count { count - rest } else { count };
        self.run_large((&mut outputs).into(), jobs.slice(0..fused)?, powers, key)?;
        chunk_ranges(fused..count, sm_count).try_for_each(|chunk| {
            let powers = powers.slice(chunk.start * parameters.powers()..)?;
            self.run_small((&mut outputs).into(), jobs.slice(chunk)?, powers, key, arena.reborrow())
        })
    }
}
