//! Tests `Logup` against `host-ref` and stwo's `LogupTraceGenerator`.

use limbwise_airs::{
    Air, Coefficients, Driver, Proof, Statement, Trace, simd_interaction, with_columns,
};
use limbwise_fixtures::assert_refused;
use limbwise_host_ref::stark::logup;
use limbwise_runtime::{Result, testing};
use limbwise_stwo::{Evaluation, Gpu, GpuBackend, GpuColumn, GpuComponent, Logup, Stage};
use num_traits::One;
use stwo::core::Fraction;
use stwo::core::channel::Blake2sChannel;
use stwo::core::fields::m31::BaseField;
use stwo::core::fields::qm31::SecureField;
use stwo::core::pcs::PcsConfig;
use stwo::core::utils::bit_reverse_coset_to_circle_domain_order;
use stwo::core::vcs_lifted::blake2_merkle::{Blake2sMerkleChannel, Blake2sMerkleHasher};
use stwo::prover::backend::Column;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;
use stwo_constraint_framework::{EvalAtRow, FrameworkComponent, FrameworkEval};

use crate::{config, drivers, gpu, prover, random};

fn interaction(
    gpu: &Gpu,
    statement: &Statement,
    airs: &[Air],
    trace: &[Evaluation],
) -> Result<(Trace<GpuBackend>, Vec<SecureField>)> {
    let (ids, preprocessed) = statement.preprocessed();
    let mut logup = Logup::new(gpu, ids.into_iter().zip(gpu.upload(&preprocessed)?))?;
    with_columns(airs, trace).into_iter().try_for_each(|(air, own)| logup.add(air, own))?;
    let (columns, sums): (Vec<_>, _) = logup.finish()?.into_iter().unzip();
    Ok((columns.concat(), sums))
}

/// Proves a statement, with an interaction trace that is generated on the device.
pub(crate) fn prove(
    gpu: &Gpu,
    statement: &Statement,
    config: PcsConfig,
    driver: Driver<GpuBackend, Blake2sMerkleChannel>,
) -> Proof<Blake2sMerkleHasher> {
    let trace = gpu.upload(&statement.trace(1)).unwrap();
    let interaction = |airs: &_| anyhow::Ok(interaction(gpu, statement, airs, &trace)?);
    let prover = || prover::<Blake2sMerkleChannel>(gpu, statement, config, Coefficients::Stored);
    gpu.run(|| prover().driven_by(driver).prove_with(trace.clone(), 0, interaction))
        .unwrap()
        .unwrap()
}

/// The components of a statement, with the relations of a new channel.
fn components(statement: &Statement) -> Vec<FrameworkComponent<Air>> {
    statement.components(
        &statement.preprocessed().0,
        statement.airs(&mut Blake2sChannel::default()),
        &[],
    )
}

fn listed(components: &[FrameworkComponent<Air>]) -> Vec<&dyn GpuComponent> {
    components.iter().map(|component| component as _).collect()
}

fn values(columns: &[Evaluation]) -> Vec<Vec<BaseField>> {
    columns.iter().map(|column| column.values.to_cpu()).collect()
}

#[test]
fn a_list_of_components_finds_its_own_columns_and_multiplicities() -> Result<()> {
    let statement = Statement { walks: vec![4, 3, 7], disabled: 1, ..Statement::fibonacci(4, 3) };
    let (gpu, components, (ids, preprocessed)) =
        (gpu(), components(&statement), statement.preprocessed());
    let mut logup = Logup::new(&gpu, ids.into_iter().zip(gpu.upload(&preprocessed)?))?;
    let (all, expected) = (listed(&components), gpu.upload(&statement.trace(1))?);

    let (mut others, mut trace) = (all.clone(), expected.clone());
    let (table, counts) = (others.remove(3), components[3].trace_locations()[1].col_start);
    trace[counts].values = GpuColumn::zeros(16);
    assert_refused(logup.count(&others, &[table], &mut trace[..counts]), "main columns");
    logup.count(&others, &[table], &mut trace)?;
    assert_eq!(values(&trace), values(&expected));

    logup.add_all(&all, &trace)?;
    let (columns, mut sums): (Vec<_>, Vec<_>) = logup.finish()?.into_iter().unzip();
    assert_eq!(sums.pop(), Some(SecureField::default()), "the disabled component has a sum");
    let (one_by_one, their_sums) =
        interaction(&gpu, &statement, &statement.airs(&mut Blake2sChannel::default()), &trace)?;
    assert_eq!((values(&columns.concat()), sums), (values(&one_by_one), their_sums));
    Ok(())
}

#[test]
fn only_the_named_stages_are_compiled() -> Result<()> {
    let gpu = Gpu::new(&testing::private_device())?;
    let components = components(&Statement { walks: vec![5], ..Statement::default() });
    for stage in [Stage::Constraints, Stage::Interaction, Stage::Multiplicities] {
        for is_new in [true, false] {
            gpu.device().reset_counters()?;
            gpu.compile_all(&listed(&components), &[stage])?;
            assert_eq!(gpu.device().counters()?.programs_loaded > 0, is_new, "{stage:?}");
        }
    }
    Ok(())
}

fn check_against_stwos_generator(statement: &Statement) -> Result<()> {
    let (gpu, trace) = (Gpu::new(&testing::private_device())?, statement.trace(1));
    let (airs, uploaded) = (statement.airs(&mut Blake2sChannel::default()), gpu.upload(&trace)?);
    gpu.device().reset_counters()?;
    let (columns, sums) = interaction(&gpu, statement, &airs, &uploaded)?;
    assert_eq!(gpu.device().counters()?.downloads, 1);

    let (expected, expected_sums) = simd_interaction(&airs, &trace);
    assert_eq!((columns.len(), sums), (expected.len(), expected_sums));
    for (ours, theirs) in columns.iter().zip(expected) {
        assert!(ours.domain == theirs.domain && ours.values.to_cpu() == theirs.values.to_cpu());
    }
    Ok(())
}

#[test]
fn components_of_every_kind_match_stwos_generator() -> Result<()> {
    check_against_stwos_generator(&Statement {
        walks: vec![4, 3, 7],
        wide: vec![5],
        ..Statement::fibonacci(4, 3)
    })
}

#[test]
#[ignore = "needs a GPU"]
fn large_components_match_stwos_generator() -> Result<()> {
    check_against_stwos_generator(&Statement { walks: vec![19], ..Statement::wide() })
}

/// An AIR with the fraction `a[k - 2] / (z + b[-3k] * fixed)` for each `k` below `fractions`, where
/// brackets hold mask offsets. The last denominator omits `z`, so it is in M31.
struct Shifted {
    log_size: u32,
    fractions: isize,
    z: SecureField,
    tree_of_b: usize,
}

fn fixed_id() -> PreProcessedColumnId {
    PreProcessedColumnId { id: "fixed".to_owned() }
}

impl FrameworkEval for Shifted {
    fn log_size(&self) -> u32 {
        self.log_size
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        self.log_size + 1
    }

    fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
        let fixed = eval.get_preprocessed_column(fixed_id());
        for k in 0..self.fractions {
            let ([a], [b]) = (
                eval.next_interaction_mask(1, [k - 2]),
                eval.next_interaction_mask(self.tree_of_b, [-3 * k]),
            );
            let product = b * fixed.clone();
            let denominator =
                if k + 1 == self.fractions { product.into() } else { product + self.z };
            eval.write_logup_frac(Fraction::new(a.into(), denominator));
        }
        eval.finalize_logup();
        eval
    }
}

impl Shifted {
    fn new(log_size: u32, fractions: isize) -> Self {
        Self { log_size, fractions, z: random(0, 1)[0], tree_of_b: 1 }
    }

    /// Returns the preprocessed column and then the main trace, with rows in the order of the steps.
    fn steps(&self) -> Vec<Vec<BaseField>> {
        (0..=2 * self.fractions as u64).map(|seed| random(seed, 1 << self.log_size)).collect()
    }

    fn on_device(
        &self,
        gpu: &Gpu,
        mut steps: Vec<Vec<BaseField>>,
    ) -> Result<(Vec<Evaluation>, SecureField)> {
        steps.iter_mut().for_each(|column| bit_reverse_coset_to_circle_domain_order(column));
        let columns = gpu.upload_slices(&steps)?;
        let mut logup = Logup::new(gpu, [(fixed_id(), columns[0].clone())])?;
        logup.add(self, &columns[1..])?;
        Ok(logup.finish()?.remove(0))
    }

    fn check_against_host_ref(&self, gpu: &Gpu) -> Result<()> {
        let (steps, rows) = (self.steps(), 1isize << self.log_size);
        let cell =
            |column: isize, step: isize| steps[column as usize][step.rem_euclid(rows) as usize];
        let fraction = |k, step| {
            let z = if k + 1 == self.fractions { 0.into() } else { self.z };
            let denominator = z + cell(2 * k + 2, step - 3 * k) * cell(0, step);
            [cell(2 * k + 1, step + k - 2).into(), denominator].map(host_ref_value)
        };
        let fractions =
            (0..self.fractions).map(|k| Vec::from_iter((0..rows).map(|step| fraction(k, step))));
        let (expected, sum) = logup(&Vec::from_iter(fractions));

        let (columns, claimed) = self.on_device(gpu, steps.clone())?;
        assert_eq!((columns.len(), host_ref_value(claimed)), (4 * expected.len(), sum));
        for (coordinates, mut expected) in columns.as_chunks::<4>().0.iter().zip(expected) {
            bit_reverse_coset_to_circle_domain_order(&mut expected);
            let coordinates = coordinates.each_ref().map(|column| column.values.to_cpu());
            let value = |row: usize| {
                host_ref_value(SecureField::from_m31_array(
                    coordinates.each_ref().map(|column| column[row]),
                ))
            };
            assert!((0..rows as usize).map(value).eq(expected), "2^{} rows", self.log_size);
        }
        Ok(())
    }
}

fn host_ref_value(value: SecureField) -> limbwise_field_cuda::QM31 {
    limbwise_field_cuda::from_coordinates(value.to_m31_array().map(|part| part.0.into()))
}

#[test]
fn smoke_logup() -> Result<()> {
    Shifted::new(7, 5).check_against_host_ref(&gpu())
}

#[test]
fn mask_offsets_at_each_depth_of_the_running_sum() -> Result<()> {
    [1, 2, 3, 6, 7, 8, 13]
        .into_iter()
        .try_for_each(|log_size| Shifted::new(log_size, 5).check_against_host_ref(&gpu()))
}

#[test]
fn many_fractions_are_split_and_other_challenges_reuse_their_kernels() -> Result<()> {
    let (gpu, air) = (Gpu::new(&testing::private_device())?, Shifted::new(3, 70));
    let programs_for = |z| -> Result<u64> {
        gpu.device().reset_counters()?;
        Shifted { z, ..air }.check_against_host_ref(&gpu)?;
        Ok(gpu.device().counters()?.programs_loaded)
    };
    assert!(programs_for(air.z)? > 2);
    assert_eq!(programs_for(SecureField::one())?, 0);
    Ok(())
}

#[test]
fn a_proof_compiles_nothing_for_airs_that_were_compiled_ahead() -> Result<()> {
    let (gpu, statement) = (
        Gpu::new(&testing::private_device())?,
        Statement { wide: vec![5], ..Statement::default() },
    );
    // A proof of another AIR loads the kernels that all AIRs share.
    let other = Statement { walks: vec![5], ..Statement::default() };
    prove(&gpu, &other, config(1, 1), limbwise_stwo::prove);
    let components = components(&statement);
    gpu.compile_all(&listed(&components), &[Stage::Interaction, Stage::Constraints])?;
    gpu.device().reset_counters()?;
    for driver in drivers() {
        prove(&gpu, &statement, config(1, 1), driver);
    }
    assert_eq!(gpu.device().counters()?.programs_loaded, 0);
    Ok(())
}

enum Misuse {
    NotFinalized,
    TooFewBatches,
    PreprocessedMask,
}

impl FrameworkEval for Misuse {
    fn log_size(&self) -> u32 {
        4
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        5
    }

    fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
        (0..2).for_each(|_| eval.write_logup_frac(Fraction::new(One::one(), One::one())));
        match self {
            Self::NotFinalized => (),
            Self::TooFewBatches => eval.finalize_logup_batched(&vec![0]),
            Self::PreprocessedMask => {
                eval.next_interaction_mask(0, [0]);
                eval.finalize_logup();
            }
        }
        eval
    }
}

#[test]
fn bad_airs_traces_and_denominators_are_refused() -> Result<()> {
    let (gpu, air) = (gpu(), Shifted::new(3, 4));
    let mut with_zero = air.steps();
    with_zero[8][5] = 0.into();
    assert_refused(air.on_device(&gpu, with_zero), "expected no zero, got one in AIR 0");
    assert_refused(air.on_device(&gpu, air.steps()[1..].to_vec()), "columns of a component");
    assert_refused(air.on_device(&gpu, Shifted::new(4, 4).steps()), "column of an AIR");
    assert_refused(Shifted::new(40, 4).on_device(&gpu, air.steps()), "40");
    let of_later_tree = Shifted { tree_of_b: 3, ..air };
    assert_refused(of_later_tree.on_device(&gpu, air.steps()[..5].to_vec()), "one of tree 3");

    let mut logup = Logup::new(&gpu, [])?;
    assert_refused(logup.add(&air, &gpu.upload_slices(&air.steps()[1..])?), "\"fixed\"");
    for misuse in [Misuse::NotFinalized, Misuse::TooFewBatches] {
        assert_refused(logup.add(&misuse, &[]), "got 2 in no batch");
    }
    assert_refused(logup.add(&Misuse::PreprocessedMask, &[]), "`get_preprocessed_column`");
    assert!(logup.finish()?.is_empty());
    air.check_against_host_ref(&gpu)
}
