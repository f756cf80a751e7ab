//! Tests the generated constraint kernels against stwo's `CpuDomainEvaluator`, on seeded AIRs that use
//! every method of `EvalAtRow`.

use std::any::type_name;

use limbwise_fixtures::rng;
use limbwise_runtime::testing;
use limbwise_stwo::{Gpu, GpuBackend};
use num_traits::{One, Zero};
use rand::Rng;
use rand::seq::SliceRandom;
use stwo::core::Fraction;
use stwo::core::air::Component;
use stwo::core::fields::FieldExpOps;
use stwo::core::fields::m31::BaseField;
use stwo::core::fields::qm31::SecureField;
use stwo::core::poly::circle::CanonicCoset;
use stwo::prover::backend::{Backend, Column, CpuBackend};
use stwo::prover::poly::circle::CircleCoefficients;
use stwo::prover::{ComponentProver, ComponentProvers, Poly, Trace};
use stwo_constraint_framework::TraceLocationAllocator;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;
use stwo_constraint_framework::{EvalAtRow, FrameworkComponent, FrameworkEval};

use crate::{gpu, random};

const LOG_SIZE: u32 = 4;

/// A random AIR. `shape` seeds its operations and `constants` seeds its constants, which are all one
/// without a seed.
#[derive(Clone, Copy)]
struct RandomAir {
    shape: u64,
    steps: usize,
    constants: Option<u64>,
}

impl FrameworkEval for RandomAir {
    fn log_size(&self) -> u32 {
        LOG_SIZE
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        LOG_SIZE + 1
    }

    fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
        let (shape, mut constants) = (&mut rng(self.shape), self.constants.map(rng));
        let fixed = eval.get_preprocessed_column(PreProcessedColumnId { id: "fixed".to_owned() });
        let (mut base, mut secure) =
            (vec![E::F::zero(), E::F::one(), fixed], vec![E::EF::zero(), E::EF::one()]);
        for _ in 0..self.steps {
            let [a, b] = [(); 2].map(|()| base.choose(shape).unwrap().clone());
            let [x, y] = [(); 2].map(|()| secure.choose(shape).unwrap().clone());
            let q: SecureField = constants.as_mut().map_or(One::one(), Rng::r#gen);
            let m: BaseField = q.to_m31_array()[0];
            match shape.gen_range(0..12) {
                0 => base.extend(eval.next_interaction_mask(1, [0, shape.gen_range(-40..40)])),
                1 => secure.extend(eval.next_extension_interaction_mask(3, [1, -2])),
                2 => base.extend([a.clone() + b.clone(), a.clone() - b.clone(), a * b]),
                3 => base.extend([-a.clone(), a * m, m.into(), b.pow(5)]),
                // stwo's `InfoEvaluator`, which counts a component's columns, cannot invert.
                4 if type_name::<E>().ends_with("InfoEvaluator") => {
                    base.push(eval.next_trace_mask())
                }
                4 => base.push(eval.next_trace_mask().inverse()),
                5 => secure.extend([x.clone() + y.clone(), x.clone() - y.clone(), x * y]),
                6 => secure.extend([x.clone() + a.clone(), x * a, -y, b.into()]),
                7 => secure.extend([a + q, b * q, x.clone() + q, x - q, y * q, q.into()]),
                8 => secure.extend([x + m, y * m, E::combine_ef([a.clone(), b, m.into(), a])]),
                9 => eval.add_constraint(a),
                10 => eval.add_constraint(x),
                _ => {
                    let (mut sum, mut secure_sum) = (a, x);
                    sum += m;
                    sum *= b.clone();
                    sum += b;
                    secure_sum += y;
                    eval.add_constraint(secure_sum * sum);
                }
            }
        }
        for pair in secure.rchunks(2).take(5) {
            eval.write_logup_frac(Fraction::new(pair[0].clone(), pair[1].clone()));
        }
        eval.finalize_logup_batched(&vec![2, 0, 1, 0, 0]);
        eval
    }
}

/// An AIR in which each constraint is the previous one times a constant, plus a new column.
struct Chained(usize);

impl FrameworkEval for Chained {
    fn log_size(&self) -> u32 {
        LOG_SIZE
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        LOG_SIZE + 1
    }

    fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
        let mut sum = E::EF::zero();
        for alpha in random::<SecureField>(0, self.0) {
            sum = sum * alpha + eval.next_trace_mask();
            eval.add_constraint(sum.clone());
        }
        eval
    }
}

/// An AIR that constrains a sum of QM31 constants times columns, and some or all of its partial sums.
#[derive(Clone, Copy)]
struct WeightedSum {
    columns: usize,
    all_partial_sums: bool,
}

impl FrameworkEval for WeightedSum {
    fn log_size(&self) -> u32 {
        LOG_SIZE
    }

    fn max_constraint_log_degree_bound(&self) -> u32 {
        LOG_SIZE + 1
    }

    fn evaluate<E: EvalAtRow>(&self, mut eval: E) -> E {
        let mut sum = E::EF::zero();
        for (index, weight) in random::<SecureField>(0, self.columns).into_iter().enumerate() {
            sum += eval.next_trace_mask() * weight;
            match index {
                2 | 7 => eval.add_constraint(sum.clone() * sum.clone()),
                4 => sum = sum + weight,
                _ if self.all_partial_sums => eval.add_constraint(sum.clone()),
                _ => (),
            }
        }
        eval.add_constraint(sum);
        eval
    }
}

/// Returns the composition polynomial for random columns, which need not satisfy the AIR.
fn composition<B: Backend, E: FrameworkEval>(air: E, log_blowup: u32) -> [Vec<BaseField>; 4]
where
    FrameworkComponent<E>: ComponentProver<B>,
{
    let [sum, challenge] = random(0, 2).try_into().unwrap();
    let component = FrameworkComponent::new(&mut TraceLocationAllocator::default(), air, sum);
    let twiddles = B::precompute_twiddles(CanonicCoset::new(LOG_SIZE + 3).half_coset());
    let mut seeds = 0..;
    let polys = component.trace_log_degree_bounds().map_cols(|_| {
        let poly = CircleCoefficients::<B>::new(
            random(seeds.next().unwrap(), 1 << LOG_SIZE).into_iter().collect(),
        );
        let values = poly.evaluate_with_twiddles(
            CanonicCoset::new(LOG_SIZE + log_blowup).circle_domain(),
            &twiddles,
        );
        Poly::new(Some(poly), values)
    });
    let provers =
        ComponentProvers { components: vec![&component], n_preprocessed_columns: polys[0].len() };
    let trace = Trace { polys: polys.as_cols_ref() };
    provers
        .compute_composition_polynomial(challenge, &trace, &twiddles, log_blowup)
        .0
        .map(|poly| poly.coeffs.to_cpu())
}

fn assert_matches_cpu(gpu: &Gpu, air: RandomAir, log_blowup: u32) {
    let ours = gpu.run(|| composition::<GpuBackend, _>(air, log_blowup)).unwrap();
    assert!(ours == composition::<CpuBackend, _>(air, log_blowup), "shape {}", air.shape);
}

#[test]
fn smoke_constraints() {
    assert_matches_cpu(&gpu(), RandomAir { shape: 1, steps: 120, constants: Some(0) }, 1);
}

#[test]
fn random_airs_at_each_blowup() {
    for shape in 0..8 {
        assert_matches_cpu(
            &gpu(),
            RandomAir { shape, steps: 120, constants: Some(0) },
            shape as u32 % 4,
        );
    }
}

#[test]
fn a_long_air_is_split_and_other_constants_reuse_its_kernels() {
    let gpu = Gpu::new(&testing::private_device()).unwrap();
    let programs_for = |constants| {
        gpu.device().reset_counters().unwrap();
        assert_matches_cpu(&gpu, RandomAir { shape: 0, steps: 1200, constants }, 1);
        gpu.device().counters().unwrap().programs_loaded
    };
    assert!(programs_for(None) > 1);
    assert_eq!(programs_for(Some(1)), 0);
}

#[test]
fn constraints_with_long_shared_subexpressions_take_few_kernels() {
    let gpu = Gpu::new(&testing::private_device()).unwrap();
    gpu.device().reset_counters().unwrap();
    let ours = gpu.run(|| composition::<GpuBackend, _>(Chained(200), 1)).unwrap();
    assert_eq!(ours, composition::<CpuBackend, _>(Chained(200), 1));
    // Each kernel recomputes the chain so far, and adds a quarter or more of new work. Fewer kernels
    // would be long enough to hold up the compilation.
    let kernels = gpu.device().counters().unwrap().programs_loaded;
    assert!((5..=6).contains(&kernels), "{kernels} kernels");
}

#[test]
fn a_weighted_sum_of_more_columns_and_constants_than_fit_among_the_parameters() {
    let air = WeightedSum { columns: 200, all_partial_sums: false };
    let ours = gpu().run(|| composition::<GpuBackend, _>(air, 1)).unwrap();
    assert_eq!(ours, composition::<CpuBackend, _>(air, 1));
}

#[test]
fn partial_sums_that_are_constrained_are_not_computed_again() {
    let gpu = Gpu::new(&testing::private_device()).unwrap();
    gpu.device().reset_counters().unwrap();
    let air = WeightedSum { columns: 50, all_partial_sums: true };
    let ours = gpu.run(|| composition::<GpuBackend, _>(air, 1)).unwrap();
    assert_eq!(ours, composition::<CpuBackend, _>(air, 1));
    assert_eq!(gpu.device().counters().unwrap().programs_loaded, 1);
}
