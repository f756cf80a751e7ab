//! Bad input gives an error that names it, and leaves the prover usable.

use std::borrow::Cow;

use limbwise_fixtures::assert_refused;
use limbwise_plonky3::{
    Config, Error, Hiding, Poseidon2, Prover, ProverData, Result, RoundConstants,
};
use limbwise_plonky3::{prove, prove_batch, prove_with_preprocessed, setup_preprocessed};
use limbwise_plonky3_airs::{Seeded, Shape, WithLookups};
use limbwise_runtime::testing;
use p3_air::{Air, BaseAir, BoundaryEnd, BoundaryPublic, WindowAccess};
use p3_field::PrimeCharacteristicRing;
use p3_koala_bear::KoalaBear;
use p3_lookup::{IndexedLookupBuilder, InteractionBuilder, LookupError};
use p3_matrix::dense::RowMajorMatrix;

use crate::compare::{Batch, Usual, full, prover, usual, verified};

#[test]
fn parameters_out_of_range_are_refused_by_name() {
    type Change = fn(&mut Config<Usual>);
    let changes: [(&str, Change); 11] = [
        ("log_blowup", |config| config.fri.log_blowup = 0),
        ("log_blowup", |config| config.fri.log_blowup = usize::MAX),
        ("log_final_poly_len", |config| config.fri.log_final_poly_len = 25),
        ("max_log_arity", |config| config.fri.max_log_arity = 0),
        ("num_queries", |config| config.fri.num_queries = 0),
        ("num_queries", |config| config.fri.num_queries = usize::MAX),
        ("batch_proof_of_work_bits", |config| config.fri.batch_proof_of_work_bits = 31),
        ("commit_proof_of_work_bits", |config| config.fri.commit_proof_of_work_bits = 31),
        ("query_proof_of_work_bits", |config| config.fri.query_proof_of_work_bits = 64),
        ("lookup_proof_of_work_bits", |config| config.lookup_proof_of_work_bits = 31),
        ("ood_proof_of_work_bits", |config| config.ood_proof_of_work_bits = 31),
    ];
    let gpu = testing::device();
    for (name, change) in changes {
        let mut config = usual();
        change(&mut config);
        assert_refused(Prover::new(&gpu, &config), name);
    }
    let few = usual().with_privacy(Hiding::<4> { random_codewords: 3 });
    assert_refused(Prover::new(&gpu, &few), "random_codewords");

    let mut short = RoundConstants::default();
    (short.initial, short.terminal) = (short.initial.split_off(2), short.terminal.split_off(2));
    assert_refused(Poseidon2::<KoalaBear>::new(short, RoundConstants::default()), "initial rounds");
    assert_refused(Poseidon2::<KoalaBear, 16, 16>::with_default_constants(), "rate");
}

#[test]
fn a_false_trace_gives_no_proof() -> Result<()> {
    let (prover, air) = (prover(&usual()), Seeded::new(0, full(3)));
    let preprocessed = setup_preprocessed(&prover, &air, 3)?.map(|setup| setup.0);
    let is_false = |trace: &RowMajorMatrix<_>, values: &[_]| {
        let proof = prove_with_preprocessed(&prover, &air, trace, values, preprocessed.as_ref());
        matches!(proof, Err(Error::FalseTrace { instance: 0, .. }))
    };
    let (trace, values) = (air.trace::<KoalaBear>(), air.public_values());
    // The cells are a flag of the first row, the counter of another, and a result of the last.
    for cell in [0, 3 * trace.width + 7, trace.values.len() - 1] {
        let mut wrong = trace.clone();
        wrong.values[cell] += KoalaBear::TWO;
        assert!(is_false(&wrong, &values), "cell {cell}");
    }
    assert!(is_false(&trace, &[KoalaBear::ZERO, values[1]]));
    verified(&prover, &air).map(drop)
}

#[test]
fn a_false_instance_and_unbalanced_lookups_give_no_proof() {
    let (prover, hiding) = (prover(&usual()), prover(&usual().hiding()));
    let mut batch = Batch::<KoalaBear>::new(WithLookups::pairs(0, [full(5)]));
    *batch.traces[1].values.last_mut().unwrap() += KoalaBear::ONE;
    assert!(matches!(batch.prove(&prover), Err(Error::FalseTrace { instance: 1, .. })));
    assert!(matches!(batch.prove(&hiding), Err(Error::FalseTrace { instance: 1, .. })));

    batch.airs.pop();
    assert!(matches!(batch.prove(&prover), Err(Error::Lookups(LookupError::TerminalSumNonZero))));
}

#[test]
fn shapes_that_do_not_fit_are_refused() -> Result<()> {
    let (plain, air) = (prover(&usual()), Seeded::new(0, Shape::wide(2)));
    let zeros = |height, width| RowMajorMatrix::new(KoalaBear::zero_vec(height * width), width);
    assert_refused(prove(&plain, &air, &zeros(4, 49), &[]), "columns of a trace");
    assert_refused(prove(&plain, &air, &zeros(6, 50), &[]), "height of a trace");
    assert_refused(prove(&plain, &air, &zeros(0, 50), &[]), "height of a trace");
    assert_refused(prove(&plain, &air, &zeros(0, 0), &[]), "cells of a trace");
    assert_refused(prove(&plain, &air, &zeros(4, 50), &[KoalaBear::ONE]), "public values");
    assert_refused(prove(&prover(&usual().hiding()), &air, &zeros(8, 50), &[]), "hidden trace");

    let mut config = usual();
    config.fri.log_final_poly_len = 2;
    assert_refused(prove(&prover(&config), &air, &zeros(4, 50), &[]), "final polynomial");
    (config.fri.log_final_poly_len, config.fri.log_blowup) = (0, 23);
    assert_refused(prove(&prover(&config), &air, &zeros(4, 50), &[]), "extended trace");

    let air = Seeded::new(0, full(3));
    let (values, preprocessed) =
        (air.public_values(), setup_preprocessed(&plain, &air, 3)?.unwrap().0);
    assert_refused(setup_preprocessed(&plain, &air, 4), "preprocessed trace");
    assert_refused(prove(&plain, &air, &zeros(8, 19), &values), "preprocessed columns");
    let taller =
        prove_with_preprocessed(&plain, &air, &zeros(16, 19), &values, Some(&preprocessed));
    assert_refused(taller, "preprocessed trace");
    let (trace, preprocessed) = (air.trace(), Some(&preprocessed));
    let foreign = prove_with_preprocessed(&prover(&usual()), &air, &trace, &values, preprocessed);
    assert_refused(foreign, "this prover's");
    let wider = Seeded::new(0, Shape { preprocessed: 3, ..full(3) });
    let too_few = prove_with_preprocessed(&plain, &wider, &wider.trace(), &values, preprocessed);
    assert_refused(too_few, "preprocessed columns");

    let batch = Batch::new(WithLookups::pairs(0, [Shape::wide(2)]));
    let instances = batch.instances(plain.config());
    assert_refused(ProverData::new(&plain, &batch.airs[..0], &[]), "AIRs of a batch");
    assert_refused(ProverData::new(&plain, &batch.airs, &[2]), "heights");
    assert_refused(ProverData::new(&plain, &batch.airs, &[2, 99]), "log height");
    let dense = ProverData::with_lookup_budgets(&plain, &batch.airs, &[2, 2], &[6, 6]);
    assert_refused(dense, "lookup budget");
    let data = ProverData::new(&plain, &batch.airs, &[2, 3])?;
    assert_refused(prove_batch(&plain, &instances[..1], &data), "instances");
    assert_refused(prove_batch(&plain, &instances, &data), "rows of an instance");
    Ok(())
}

/// An AIR of one column, with one thing that Plonky3 refuses too.
#[derive(Clone, Copy, PartialEq)]
enum Odd {
    BoundaryIo,
    IndexedLookup,
    LongPeriod,
    HugeDegree,
    RaggedBus,
    HugeCount,
    UndeclaredNextRow,
}

impl BaseAir<KoalaBear> for Odd {
    fn width(&self) -> usize {
        1
    }

    fn public_boundary_io(&self) -> &[BoundaryPublic] {
        const FIRST_CELL: &[BoundaryPublic] = &[BoundaryPublic::new(0, BoundaryEnd::First, 0)];
        if *self == Self::BoundaryIo { FIRST_CELL } else { &[] }
    }

    fn num_periodic_columns(&self) -> usize {
        usize::from(*self == Self::LongPeriod)
    }

    fn periodic_columns(&self) -> Cow<'_, [Vec<KoalaBear>]> {
        vec![KoalaBear::zero_vec(8); self.num_periodic_columns()].into()
    }

    fn max_constraint_degree(&self) -> Option<usize> {
        (*self == Self::HugeDegree).then_some(usize::MAX)
    }

    fn main_next_row_columns(&self) -> Vec<usize> {
        Vec::new()
    }
}

impl<AB: InteractionBuilder<F = KoalaBear> + IndexedLookupBuilder> Air<AB> for Odd {
    fn eval(&self, builder: &mut AB) {
        let main = builder.main();
        let cell = main.current_slice()[0];
        match self {
            Self::IndexedLookup => builder.push_indexed_read("table", 0, [0]),
            Self::RaggedBus => [1, 2].into_iter().for_each(|width| {
                builder.push_interaction("bus", vec![cell; width], 1);
            }),
            Self::HugeCount => builder.push_interaction("bus", [cell], i32::MAX),
            _ => builder.assert_eq(cell, main.next_slice()[0]),
        }
    }
}

#[test]
fn airs_that_plonky3_refuses_are_refused_by_name() {
    let (prover, trace) = (prover(&usual()), RowMajorMatrix::new_col(vec![KoalaBear::ONE; 4]));
    for (air, cause) in [
        (Odd::BoundaryIo, "boundary-IO public values"),
        (Odd::IndexedLookup, "indexed lookups"),
        (Odd::LongPeriod, "periodic column 0"),
        (Odd::HugeDegree, "quotient domain"),
        (Odd::RaggedBus, "tuple widths 1 and 2"),
        (Odd::HugeCount, "multiplicity"),
        (Odd::UndeclaredNextRow, "next_row_columns"),
    ] {
        let instance =
            limbwise_plonky3::Instance { air: &air, trace: (&trace).into(), public_values: &[] };
        let data = ProverData::new(&prover, &[air], &[2]);
        assert_refused(data.and_then(|data| prove_batch(&prover, [instance], &data)), cause);
    }
}
