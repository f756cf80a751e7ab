//! The OpenVM peer. It times proofs of the Keccak AIR, from a row-major trace on the host to a
//! proof on the host. It verifies the last one, and prints the times as JSON.

use std::array;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Parser, value_parser};
use openvm_cuda_backend::data_transporter::transport_matrix_h2d_row;
use openvm_cuda_backend::prelude::{F, SC};
use openvm_cuda_backend::{BabyBearPoseidon2GpuEngine, GpuBackend, GpuProverConfig};
use openvm_cuda_common::d_buffer::DeviceBuffer;
use openvm_cuda_common::pinned::{register_region, unregister_region};
use openvm_stark_backend::p3_air::{Air, AirBuilder, BaseAir};
use openvm_stark_backend::p3_matrix::dense::RowMajorMatrix;
use openvm_stark_backend::prover::{AirProvingContext, DeviceDataTransporter, ProvingContext};
use openvm_stark_backend::soundness::SoundnessCalculator;
use openvm_stark_backend::{
    BaseAirWithPublicValues, PartitionedBaseAir, StarkEngine, SystemParams,
};
use openvm_stark_sdk::config::app_params_with_100_bits_security;
use p3_keccak_air::{KeccakAir, NUM_KECCAK_COLS, NUM_ROUNDS, generate_trace_rows};

/// The most device memory that the zerocheck takes for intermediate values.
const SCRATCH_BYTES: usize = 6 << 30;

#[derive(Parser)]
struct Options {
    #[arg(value_parser = value_parser!(u8).range(5..24))]
    log_rows: u8,
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// The logarithm of the height of the matrix into which the trace's columns are stacked
    #[arg(long, default_value_t = 21, value_parser = value_parser!(u8).range(11..=24))]
    log_stacked_height: u8,
    /// The number of variables that the first round of each sumcheck binds at once
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u8).range(..=9))]
    skip: u8,
    /// Encode a copy of the stacked matrix, instead of stacking straight into the codewords
    #[arg(long)]
    cache_stacked: bool,
    /// Leave the trace in pageable memory, instead of page-locking it before the clock starts
    #[arg(long)]
    pageable: bool,
}

impl Options {
    fn params(&self) -> Result<SystemParams> {
        let (height, l_skip) = (usize::from(self.log_stacked_height), usize::from(self.skip));
        let preset = app_params_with_100_bits_security(height);
        // Only the verifier checks the stacked width, which would waste all the runs.
        let fits = NUM_KECCAK_COLS << self.log_rows.max(self.skip) <= preset.w_stack << height;
        ensure!(fits, "the trace needs a greater --log-stacked-height");
        // The preset's queries and grinding depend only on the sum of these two.
        Ok(SystemParams { l_skip, n_stack: height - l_skip, ..preset })
    }
}

/// OpenVM's traits for an AIR can be implemented only for a local type.
struct Keccak;

impl BaseAir<F> for Keccak {
    fn width(&self) -> usize {
        NUM_KECCAK_COLS
    }
}

impl BaseAirWithPublicValues<F> for Keccak {}

impl PartitionedBaseAir<F> for Keccak {}

impl<B: AirBuilder<F = F>> Air<B> for Keccak {
    fn eval(&self, builder: &mut B) {
        KeccakAir {}.eval(builder);
    }
}

/// Returns the trace of as many permutations as fit in `2^log_rows` rows.
fn trace(log_rows: u8) -> RowMajorMatrix<F> {
    let word = |index: usize| (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let input = |index| array::from_fn(|lane| word(25 * index + lane));
    generate_trace_rows((0..(1 << log_rows) / NUM_ROUNDS).map(input).collect(), 0)
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut engine = BabyBearPoseidon2GpuEngine::new(options.params()?);
    *engine.device_mut().prover_config_mut() = GpuProverConfig {
        cache_stacked_matrix: options.cache_stacked,
        // Otherwise the prover encodes the trace again to answer the queries.
        cache_rs_code_matrix: true,
        // Saving memory limits the zerocheck to what the lookups took, and this AIR has none.
        zerocheck_save_memory: false,
    };
    let device = engine.device();
    let (proving_key, verifying_key) = engine.keygen(&[Arc::new(Keccak)]);
    let key = DeviceDataTransporter::<SC, GpuBackend>::transport_pk_to_device(device, &proving_key);
    let bits = SoundnessCalculator::calculate_from_vk(&verifying_key).total_bits;
    eprintln!("{bits:.1} bits of security from {:?}", engine.params());

    let mut trace = trace(options.log_rows);
    let (start, bytes) = (trace.values.as_mut_ptr().cast(), size_of_val(&*trace.values));
    ensure!(
        options.pageable || register_region(start, bytes),
        "page-locking failed: try --pageable"
    );
    // The pool keeps this as one free region, so the runs need not create or remap its pages.
    drop(DeviceBuffer::<u8>::with_capacity_on(5 * bytes + SCRATCH_BYTES, &device.device_ctx));

    let (mut times, mut last) = (Vec::new(), None);
    for _ in 0..options.runs {
        let clock = Instant::now();
        // This waits for the transposition on the device, so the split below is exact.
        let columns = transport_matrix_h2d_row(&trace, &device.device_ctx)?;
        let transfer = clock.elapsed();
        let context = ProvingContext::new(vec![(0, AirProvingContext::simple_no_pis(columns))]);
        let proof = engine.prove(&key, context)?;
        let time = clock.elapsed();
        eprintln!("{time:.1?}: transfer {transfer:.1?}, proving {:.1?}", time - transfer);
        times.push(time);
        last = Some(proof);
    }
    if !options.pageable {
        unregister_region(start);
    }

    let last = last.expect("there is at least one run");
    engine.verify(&verifying_key, &last).context("the proof is rejected")?;
    println!("{}", serde_json::to_string(&times)?);
    Ok(())
}
