//! Constraint quotients over random columns, which need not satisfy the constraints.

use ark_ff::Field;
use limbwise_air::{ColumnId, Constraints, Graph, QuotientDomain};
use limbwise_field_cuda::{Extension, Goldilocks2, KoalaBear4, Matrix};
use limbwise_fixtures::uniform;
use limbwise_runtime::{Device, Result, testing};

use crate::BabyBear5;
use crate::random_air::{Program, Step};
use crate::table::{self, BIT_REVERSED, NATURAL, Order, ROTATED};

struct Case<E> {
    gpu: Device,
    order: Order,
    kernels: Constraints<E>,
}

impl<E: Extension> Case<E> {
    fn new(gpu: Device, order: Order) -> Self {
        Self { kernels: Constraints::new(&gpu, order.on_device), gpu, order }
    }

    /// Checks the constraints `roots` of a program, added to sums that do not start at zero.
    fn check(
        &self,
        program: &Program,
        roots: &[usize],
        log_trace: u32,
        log_blowup: u32,
    ) -> Result<()> {
        let size = 1 << (log_trace + log_blowup);
        let columns = program.columns::<E>(log_trace + log_blowup, log_blowup);
        let (weights, start) = (uniform::<E>(1, roots.len()), uniform::<E>(2, size));
        let inverses = uniform::<E::Base>(3, 1 << log_blowup);

        let values = program.values::<E>(&columns, size, log_blowup);
        let expected = Vec::from_iter((0..size).map(|index| {
            let sum: E = roots.iter().zip(&weights).map(|(&root, w)| values[index][root] * w).sum();
            start[index] + sum.mul_by_base_prime_field(&inverses[index % inverses.len()])
        }));

        let (symbols, graph) = Graph::record(|| program.symbols::<E>());
        let constraints = Vec::from_iter(roots.iter().map(|&root| symbols[root]));
        let uploaded = self.order.upload(&self.gpu, &columns)?;
        let column = |id: ColumnId| Ok(uploaded[id.index].view());
        let mut sums = Matrix::upload(&self.gpu, &table::coordinates(&self.order.rows(&start)))?;
        let domain = QuotientDomain { log_blowup, vanishing_inverses: &inverses };
        self.kernels.add_quotients(&mut sums, &graph, &constraints, &weights, domain, column)?;
        assert_eq!(table::download::<E>(&sums)?, [self.order.rows(&expected)]);
        Ok(())
    }

    /// Checks a random program, in which two results out of three are constraints.
    fn check_random(&self, program: &Program, log_trace: u32, log_blowup: u32) -> Result<()> {
        let roots = Vec::from_iter((0..program.steps.len()).filter(|step| step % 3 > 0));
        self.check(program, &roots, log_trace, log_blowup)
    }

    fn programs_loaded_by(&self, work: impl FnOnce() -> Result<()>) -> Result<u64> {
        self.gpu.reset_counters()?;
        work()?;
        Ok(self.gpu.counters()?.programs_loaded)
    }
}

#[test]
fn smoke_constraints() -> Result<()> {
    let case = Case::<KoalaBear4>::new(testing::device(), BIT_REVERSED);
    case.check_random(&Program::random::<KoalaBear4>(0, 60), 2, 1)
}

#[test]
fn random_airs_in_each_row_order_at_each_blowup() -> Result<()> {
    for (seed, order) in (0..).zip([BIT_REVERSED, NATURAL, ROTATED]) {
        let case = Case::<KoalaBear4>::new(testing::device(), order);
        let program = Program::random::<KoalaBear4>(seed, 60);
        // The last domain spans two blocks, and its inverses do not all fit among the parameters.
        for (log_trace, log_blowup) in [(1, 0), (3, 1), (1, 2), (2, 3), (5, 4)] {
            case.check_random(&program, log_trace, log_blowup)?;
        }
    }
    Ok(())
}

#[test]
fn a_quadratic_extension_of_a_64_bit_field() -> Result<()> {
    let case = Case::<Goldilocks2>::new(testing::device(), NATURAL);
    case.check_random(&Program::random::<Goldilocks2>(3, 80), 2, 3)
}

#[test]
fn a_quintic_extension() -> Result<()> {
    let case = Case::<BabyBear5>::new(testing::device(), BIT_REVERSED);
    case.check_random(&Program::random::<BabyBear5>(4, 60), 2, 2)
}

#[test]
fn a_long_air_is_split_and_other_constants_and_sizes_reuse_its_kernels() -> Result<()> {
    let case = Case::<KoalaBear4>::new(testing::private_device(), BIT_REVERSED);
    let program = Program::random::<KoalaBear4>(5, 300);
    // All constants of the first proof are equal, which must not merge them.
    let ones = Program { constants: None, ..program.clone() };
    assert!(case.programs_loaded_by(|| case.check_random(&ones, 2, 1))? > 1);
    assert_eq!(case.programs_loaded_by(|| case.check_random(&program, 3, 2))?, 0);
    Ok(())
}

#[test]
fn a_weighted_sum_of_more_columns_and_constants_than_fit_among_the_parameters() -> Result<()> {
    let mut program = Program { constants: Some(6), ..Program::default() };
    let mut sum = program.push(Step::Zero);
    for column in 1..=200 {
        let [weight, cell] =
            [Step::Constant, Step::Cell { column, offset: 0 }].map(|step| program.push(step));
        let term = program.push(Step::Mul(weight, cell));
        sum = program.push(Step::Add(sum, term));
    }
    Case::<Goldilocks2>::new(testing::device(), NATURAL).check(&program, &[sum], 1, 1)
}

#[test]
fn the_host_evaluates_a_graph_as_its_program_does() -> Result<()> {
    let program = Program::random::<KoalaBear4>(6, 200);
    let columns = program.columns::<KoalaBear4>(3, 0);
    let (symbols, graph) = Graph::record(|| program.symbols::<KoalaBear4>());
    for (row, expected) in program.values::<KoalaBear4>(&columns, 8, 0).into_iter().enumerate() {
        let cell = |id: ColumnId, offset| {
            let column = &columns[id.index];
            Ok(KoalaBear4::from_base_prime_field(
                column[row.wrapping_add_signed(offset) % column.len()],
            ))
        };
        assert_eq!(graph.evaluate(&symbols, cell)?, expected);
    }
    Ok(())
}

#[test]
fn no_constraints_leave_the_sums_unchanged() -> Result<()> {
    Case::<KoalaBear4>::new(testing::device(), NATURAL).check(&Program::default(), &[], 1, 1)
}
