//! Proves hashes from their messages. No column is ever in host memory.
#![expect(unsafe_code, reason = "a kernel launch")]

use anyhow::Result;
use limbwise_stwo::field_cuda::{M31, Matrix};
use limbwise_stwo::runtime::{Launch, Program, Source, kernels};
use limbwise_stwo::{Evaluation, Gpu, GpuBackend, GpuColumn, Logup, Stage, prove};
use stwo::core::channel::{Blake2sChannel, Channel};
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::PcsConfig;
use stwo::core::poly::circle::CanonicCoset;
use stwo::prover::CommitmentSchemeProver;
use stwo::prover::backend::Column;
use stwo::prover::poly::circle::PolyOps;

use super::air::{COLUMNS, Message, TABLE_LOG_SIZE, Xor, XorTable};
use super::protocol::{MerkleChannel, Proof, components};

kernels! {
    struct Kernels {
        fn write_hashes(trace: *mut M31, messages: *const Message, rows: u64);
    }
}

/// Keeps the trace kernel and the table of XORs on a GPU.
pub(crate) struct Prover {
    gpu: Gpu,
    kernels: Kernels,
    table: Vec<Evaluation>,
}

impl Prover {
    pub(crate) fn new(gpu: &Gpu) -> Result<Self> {
        let program = Program::new(Source::new("trace.cu", include_str!("trace.cu")));
        let (kernels, table) = (Kernels::load(gpu.device(), &program)?, XorTable::columns());
        Ok(Self { gpu: gpu.clone(), kernels, table: gpu.upload_slices(&table)? })
    }

    /// Compiles the kernels of a whole proof on all cores. They serve for any number of hashes.
    pub(crate) fn compile(&self) -> Result<()> {
        let (hashes, table) = components(TABLE_LOG_SIZE, Xor::dummy(), [QM31::default(); 2]);
        let stages = [Stage::Multiplicities, Stage::Interaction, Stage::Constraints];
        Ok(self.gpu.compile_all(&[&hashes, &table], &stages)?)
    }

    /// Returns the columns of the hashes, and then the table's multiplicities.
    pub(crate) fn trace(&self, messages: &[Message]) -> Result<Vec<Evaluation>> {
        let (device, rows) = (self.gpu.device(), messages.len());
        let mut matrix = Matrix::alloc(device, rows, COLUMNS)?;
        // SAFETY: the kernel reads one message and writes `COLUMNS` cells for each of `rows`.
        unsafe {
            let launch = Launch::covering(device, rows, 128);
            self.kernels.write_hashes(launch, matrix.values_mut(), messages, rows as u64)?;
        }
        let mut trace = self.gpu.adopt(matrix)?;

        trace.push(Evaluation::new(self.table[0].domain, GpuColumn::zeros(1 << TABLE_LOG_SIZE)));
        let any_relation = Xor::draw(&mut Blake2sChannel::default());
        let (hashes, table) = components(rows.ilog2(), any_relation, [QM31::default(); 2]);
        self.logup()?.count(&[&hashes], &[&table], &mut trace)?;
        Ok(trace)
    }

    /// The number of messages must be a power of two.
    pub(crate) fn prove(&self, messages: &[Message], config: PcsConfig) -> Result<Proof> {
        let (trace, log_size) = (self.trace(messages)?, messages.len().ilog2());
        self.gpu.run(|| {
            let extended = log_size.max(TABLE_LOG_SIZE) + config.fri_config.log_blowup_factor;
            let twiddles =
                GpuBackend::precompute_twiddles(CanonicCoset::new(extended).half_coset());
            let mut scheme = CommitmentSchemeProver::<_, MerkleChannel>::new(config, &twiddles);
            let mut commit = |columns: Vec<Evaluation>, channel: &mut Blake2sChannel| {
                let mut tree = scheme.tree_builder();
                tree.extend_evals(columns);
                tree.commit(channel);
            };
            let channel = &mut Blake2sChannel::default();
            channel.mix_u64(log_size.into());
            commit(self.table.clone(), channel);
            commit(trace.clone(), channel);

            let (xor, mut logup) = (Xor::draw(channel), self.logup()?);
            let (hashes, table) = components(log_size, xor.clone(), [QM31::default(); 2]);
            logup.add_all(&[&hashes, &table], &{ trace })?;
            let (interaction, sums): (Vec<_>, Vec<_>) = logup.finish()?.into_iter().unzip();
            channel.mix_felts(&sums);
            commit(interaction.into_iter().flatten().collect(), channel);

            let (hashes, table) = components(log_size, xor, [sums[0], sums[1]]);
            Ok((sums[0], prove(&[&hashes, &table], channel, scheme)?))
        })?
    }

    fn logup(&self) -> Result<Logup> {
        Ok(Logup::new(&self.gpu, XorTable::ids().into_iter().zip(self.table.clone()))?)
    }
}
