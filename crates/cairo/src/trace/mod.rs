//! A run's main trace, which is planned on the host and then written on the GPU.

mod checks;
mod device;
mod host;
mod layout;
mod public;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::{fmt, thread};

use cairo_air::claims::CairoClaim;
use cairo_air::relations::CommonLookupElements;
use limbwise_stwo::{Evaluation, Gpu, GpuColumn, GpuComponent, Logup, Stage};
use parking_lot::Mutex;
use rayon::prelude::*;
use stwo::core::channel::{Blake2sChannel, Channel};
use stwo::core::pcs::TreeVec;
use stwo::core::poly::circle::CanonicCoset;
use stwo::prover::backend::Column;
use stwo_cairo_adapter::memory::Memory;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTrace;
use stwo_cairo_prover::witness::builtins::get_builtins;
use stwo_cairo_prover::witness::cairo_claim_generator::get_sub_components;
use stwo_cairo_prover::witness::opcodes::get_opcodes;
use stwo_cairo_prover::witness::range_checks::get_range_checks;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;
use stwo_constraint_framework::{FrameworkComponent, ORIGINAL_TRACE_IDX, TraceLocationAllocator};
use tracing::debug_span;

use self::device::DeviceMemory;
pub use self::device::registry;
use self::layout::Opcode;
use self::public::PublicReads;
use crate::components::{self, Kind, Listed, unnamed};
use crate::error::guarded;
use crate::{Error, PreProcessedTraceVariant, ProverInput, Result};

/// Besides the range checks, upstream has these tables in every proof, whether it uses them or not.
const XOR_TABLES: [&str; 4] = [
    "verify_bitwise_xor_4",
    "verify_bitwise_xor_7",
    "verify_bitwise_xor_8",
    "verify_bitwise_xor_9",
];

/// The preprocessed columns are generated this many at a time, which bounds the host's memory.
const COLUMNS_PER_UPLOAD: usize = 16;

/// Makes the main traces of runs on a GPU, where it keeps the preprocessed columns. A
/// [`Prover`](crate::Prover) has one, so this type is for those who commit and prove by themselves.
pub struct TraceWriter {
    pub(crate) gpu: Gpu,
    pub(crate) ids: Vec<PreProcessedColumnId>,
    pub(crate) preprocessed: Vec<Evaluation>,
    description: Arc<PreProcessedTrace>,
    generators: host::Generators,
    /// The names of the components whose kernels are loaded.
    compiled: Mutex<HashSet<&'static str>>,
}

/// What upstream's `write_trace` returns, with the columns on the GPU.
pub struct MainTrace {
    /// The public data, and the size of each component.
    pub claim: CairoClaim,
    /// The columns of all components.
    pub columns: Vec<Evaluation>,
}

/// A run after all the work that needs no GPU.
pub(crate) struct Plan {
    claim: CairoClaim,
    memory: Arc<Memory>,
    opcodes: Vec<Opcode>,
    pcs: Vec<u32>,
    on_host: HashMap<&'static str, host::Columns>,
}

impl TraceWriter {
    /// Generates a preprocessed trace on all cores, and uploads it.
    ///
    /// # Errors
    ///
    /// [`Error::TooLarge`] if it does not fit on the GPU.
    pub fn new(gpu: &Gpu, variant: PreProcessedTraceVariant) -> Result<Self> {
        let _span = debug_span!("preprocessed trace").entered();
        let (description, mut preprocessed) =
            (Arc::new(variant.to_preprocessed_trace()), Vec::new());
        // The first Pedersen column builds the table of all on rayon's pool, behind a lock. A worker
        // that started on another such column meanwhile would wait for itself.
        let is_pedersen = |id: &PreProcessedColumnId| id.id.starts_with("pedersen");
        if let Some(id) = description.ids().into_iter().find(is_pedersen) {
            description.get_column(&id).packed_at(0);
        }
        for columns in description.columns.chunks(COLUMNS_PER_UPLOAD) {
            let columns: Vec<_> =
                columns.par_iter().map(|column| column.gen_column_simd()).collect();
            preprocessed.extend(gpu.upload(&columns)?);
        }
        Ok(Self {
            gpu: gpu.clone(),
            ids: description.ids(),
            preprocessed,
            generators: host::Generators::new(description.clone()),
            description,
            compiled: Mutex::default(),
        })
    }

    /// Returns a run's main trace, which equals upstream's.
    ///
    /// # Errors
    ///
    /// Those of [`Prover::prove`](crate::Prover::prove), except that no constraint is checked.
    pub fn write(&self, input: ProverInput) -> Result<MainTrace> {
        self.write_planned(self.plan(input)?, 0, &[Stage::Multiplicities])
    }

    pub(crate) fn plan(&self, input: ProverInput) -> Result<Plan> {
        let _span = debug_span!("plan").entered();
        let (public_data, builtins) = (public::data(&input)?, self.builtins(&input)?);
        let (mut steps, memory) =
            (input.state_transitions.casm_states_by_opcode, Arc::new(input.memory));
        let roots = [get_opcodes(&steps), builtins.clone()].concat();
        let used = roots.into_iter().flat_map(get_sub_components).chain(get_range_checks());
        let used = HashSet::<_>::from_iter(used.chain(XOR_TABLES));
        let mut claim = components::claim(public_data, |name| used.contains(name));
        self.check_rows("a memory", layout::claim_memory(&memory, &mut claim))?;

        let opcodes = layout::take_opcodes(&mut steps, &mut claim);
        let rare =
            [&steps.blake_compress_opcode, &steps.generic_opcode, &steps.qm_31_add_mul_opcode];
        let all = opcodes.iter().map(|opcode| &opcode.steps).chain(rare).map(Vec::as_slice);
        let pcs = layout::claim_instructions(&Vec::from_iter(all), &memory, &mut claim)?;
        let roots = [get_opcodes(&steps), builtins].concat();
        if !roots.is_empty() {
            checks::run(&memory, &steps.generic_opcode, &input.builtin_segments)?;
        }
        let on_host = guarded(Error::InvalidRun, || {
            self.generators.write(&roots, steps, &input.builtin_segments, &memory, &mut claim)
        })?;
        Ok(Plan { claim, memory, opcodes, pcs, on_host })
    }

    /// `salt` varies the challenges of the count. The kernels of all `stages` are compiled together.
    pub(crate) fn write_planned(
        &self,
        plan: Plan,
        salt: u32,
        stages: &[Stage],
    ) -> Result<MainTrace> {
        let _span = debug_span!("main trace").entered();
        let mut channel = Blake2sChannel::default();
        channel.mix_u64(salt.into());
        let relations = CommonLookupElements::draw(&mut channel);
        let all = components::build(&plan.claim, &relations, None, &self.ids)?;
        let list = components::list(&all);
        self.compile(&list, &plan.opcodes, stages)?;

        let mut columns = self.uncounted(&plan, &list)?;
        let (width, places) = (columns.len(), &mut TraceLocationAllocator::default());
        places.next_for_structure(&TreeVec(vec![vec![], vec![(); width]]));
        columns.extend(self.gpu.upload_slices(&PublicReads::columns(&plan.claim.public_data))?);
        let reads = PublicReads { log_size: columns[width].domain.log_size(), relations };
        let reads = FrameworkComponent::new(places, reads, 0.into());

        let (work, tables): (Vec<_>, Vec<_>) =
            list.into_iter().partition(|one| one.kind == Kind::Work);
        let others = [unnamed(work), vec![&reads as &dyn GpuComponent]].concat();
        self.logup()?.count(&others, &unnamed(tables), &mut columns)?;
        columns.truncate(width);
        Ok(MainTrace { claim: plan.claim, columns })
    }

    pub(crate) fn logup(&self) -> Result<Logup> {
        Ok(Logup::new(&self.gpu, self.ids.iter().cloned().zip(self.preprocessed.iter().cloned()))?)
    }

    /// Returns the columns of all components, with zeros for the tables' multiplicities.
    fn uncounted(&self, plan: &Plan, list: &[Listed]) -> Result<Vec<Evaluation>> {
        let _span = debug_span!("write").entered();
        let (memory, mut written) =
            (DeviceMemory::upload(&self.gpu, &plan.memory)?, HashMap::new());
        for opcode in &plan.opcodes {
            written.insert(opcode.name, memory.opcode(opcode)?);
        }
        for (&name, columns) in &plan.on_host {
            written.insert(name, self.gpu.upload(columns)?);
        }
        written.insert("verify_instruction", memory.instructions(&plan.pcs)?);
        written.insert("memory_id_to_big", memory.big_values()?);
        written.insert("memory_id_to_small", memory.small_values()?);
        written.insert("memory_address_to_id", memory.into_ids()?);

        let zeros = |&log_size: &u32| {
            Evaluation::new(
                CanonicCoset::new(log_size).circle_domain(),
                GpuColumn::zeros(1 << log_size),
            )
        };
        let own = |Listed { name, kind, component }: &Listed| match kind {
            Kind::Fixed => {
                component.trace_log_degree_bounds()[ORIGINAL_TRACE_IDX].iter().map(zeros).collect()
            }
            // The first component of big values brings the columns of all.
            _ => written.remove(name).unwrap_or_default(),
        };
        Ok(list.iter().flat_map(own).collect())
    }

    /// Loads the kernels of the components that no earlier run had.
    fn compile(&self, list: &[Listed], opcodes: &[Opcode], stages: &[Stage]) -> Result<()> {
        let new = Vec::from_iter(
            list.iter().copied().filter(|one| !self.compiled.lock().contains(one.name)),
        );
        if new.is_empty() {
            return Ok(());
        }
        thread::scope(|scope| {
            let own = scope.spawn(|| {
                self.gpu
                    .device()
                    .load_all(&device::programs(opcodes.iter().map(|opcode| opcode.name)))
            });
            let generated = self.gpu.compile_all(&unnamed(new.iter().copied()), stages);
            own.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(generated)
        })?;
        self.compiled.lock().extend(new.iter().map(|one| one.name));
        Ok(())
    }

    /// Returns the components of the run's builtins, after checking that they have their tables.
    fn builtins(&self, input: &ProverInput) -> Result<Vec<&'static str>> {
        use PreProcessedTraceVariant::{CanonicalSmall, CanonicalWithoutPedersen};
        let (segments, variant) = (&input.builtin_segments, self.description.variant);
        let missing = match variant {
            CanonicalWithoutPedersen => segments.pedersen_builtin.map(|_| "the pedersen builtin"),
            CanonicalSmall => segments.ec_op_builtin.map(|_| "the ec_op builtin"),
            _ => None,
        };
        if let Some(needed) = missing {
            return Err(Error::MissingTable { variant, needed: needed.to_owned() });
        }
        let (names, counts) = guarded(Error::InvalidRun, || {
            (get_builtins(segments, self.description.clone()), segments.get_counts())
        })?;
        for (name, count) in counts.into_iter().filter(|(name, _)| name.to_str() != "output") {
            self.check_rows(&format!("the {} builtin", name.to_str()), layout::log_size(count))?;
        }
        let compressions =
            input.state_transitions.casm_states_by_opcode.blake_compress_opcode.len();
        self.check_rows("the Blake2s opcode", layout::log_size(compressions))?;
        Ok(names)
    }

    /// Checks that the preprocessed trace can number the rows of a component.
    fn check_rows(&self, what: &str, log_size: u32) -> Result<()> {
        let variant = self.description.variant;
        if log_size > variant.max_log_trace_size() {
            return Err(Error::MissingTable {
                variant,
                needed: format!("{what} of 2^{log_size} rows"),
            });
        }
        Ok(())
    }
}

impl fmt::Debug for TraceWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TraceWriter")
            .field("variant", &self.description.variant)
            .finish_non_exhaustive()
    }
}
