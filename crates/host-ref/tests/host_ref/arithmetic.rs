use ark_bls12_381::Fr;
use ark_ec::{AffineRepr, VariableBaseMSM};
use ark_ff::{AdditiveGroup, FftField, Field, PrimeField, UniformRand};
use ark_poly::univariate::{DenseOrSparsePolynomial, DensePolynomial};
use ark_poly::{DenseUVPolynomial, EvaluationDomain, Polynomial, Radix2EvaluationDomain};
use limbwise_fixtures::{edge_values, uniform};
use limbwise_host_ref::{ntt, points, polynomial, vector};
use rand::SeedableRng;

/// Lengths around the size of one parallel task.
const LENGTHS: [usize; 5] = [0, 1, 33, 4096, 9001];

fn domain(log_size: u32, shift: Fr) -> Radix2EvaluationDomain<Fr> {
    Radix2EvaluationDomain::new_coset(1 << log_size, shift).unwrap()
}

fn dense(coefficients: &[Fr]) -> DensePolynomial<Fr> {
    DensePolynomial::from_coefficients_slice(coefficients)
}

#[test]
fn elementwise_operations_follow_their_formulas() {
    let (a, b, c) = (uniform::<Fr>(1, 9001), uniform::<Fr>(2, 9001), Fr::from(-7));
    let check = |operation: &dyn Fn(&mut [Fr]), formula: &dyn Fn(usize) -> Fr| {
        let mut values = a.clone();
        operation(&mut values);
        assert!(values.into_iter().eq((0..a.len()).map(formula)));
    };
    check(&|x| vector::add(x, &b), &|i| a[i] + b[i]);
    check(&|x| vector::sub(x, &b), &|i| a[i] - b[i]);
    check(&|x| vector::mul(x, &b), &|i| a[i] * b[i]);
    check(&|x| vector::add_scaled(x, &b, c), &|i| a[i] + b[i] * c);
    check(&|x| vector::sub_scaled(x, &b, c), &|i| a[i] - b[i] * c);
    check(&vector::neg, &|i| -a[i]);
    check(&vector::square, &|i| a[i] * a[i]);
    check(&|x| vector::add_constant(x, c), &|i| a[i] + c);
    check(&|x| vector::sub_constant(x, c), &|i| a[i] - c);
    check(&|x| vector::mul_constant(x, c), &|i| a[i] * c);
    check(&|x| vector::mul_powers(x, b[0], c), &|i| a[i] * b[0] * c.pow([i as u64]));
    assert_eq!(vector::sum(&a), a.iter().sum());
    assert_eq!(vector::gather(&a, &[7, 0, 7]), [a[7], a[0], a[7]]);
}

#[test]
fn batch_inversion_skips_zeros_as_arkworks_does() {
    for len in LENGTHS {
        let mut ours = uniform::<Fr>(3, len);
        ours.iter_mut().step_by(3).for_each(|value| *value = Fr::ZERO);
        let mut theirs = ours.clone();
        vector::batch_invert(&mut ours);
        ark_ff::batch_inversion(&mut theirs);
        assert_eq!(ours, theirs);
    }
}

#[test]
fn products_exclude_their_own_entry() {
    let mut values = [2, 3, 5].map(Fr::from);
    let (ratios, total) = polynomial::grand_product(&[4, 9, 35].map(Fr::from), &values);
    assert_eq!((ratios, total), ([1, 2, 6].map(Fr::from).to_vec(), Fr::from(42)));
    assert_eq!(vector::prefix_product(&mut values), Fr::from(30));
    assert_eq!(values, [1, 2, 6].map(Fr::from));
}

#[test]
fn random_elements_come_from_separate_streams() {
    let values = vector::random::<Fr>([9; 32], 100);
    assert_eq!(values[0], Fr::rand(&mut rand_chacha::ChaCha20Rng::from_seed([9; 32])));
    assert_eq!(values[..10], vector::random([9; 32], 10));
    assert_eq!(values.iter().collect::<std::collections::HashSet<_>>().len(), 100);
}

#[test]
fn transforms_equal_arkworks() {
    for (log_size, shift) in (0..=14).flat_map(|log| [(log, Fr::ONE), (log, Fr::GENERATOR)]) {
        let (small, big) = (domain(log_size, shift), domain(log_size + 1, Fr::from(11)));
        let coefficients = uniform::<Fr>(4, small.size());
        let mut values = coefficients.clone();
        ntt::forward(&mut values, small.group_gen, shift);
        assert_eq!(values, small.fft(&coefficients));
        let extended =
            ntt::extend(&values, small.group_gen, shift, log_size + 1, big.group_gen, big.offset);
        assert_eq!(extended, big.fft(&coefficients));
        ntt::inverse(&mut values, small.group_gen, shift);
        assert_eq!(values, coefficients);
    }
    let mut indices = [0, 1, 2, 3, 4, 5, 6, 7];
    ntt::bit_reverse(&mut indices);
    assert_eq!(indices, [0, 4, 2, 6, 1, 5, 3, 7]);
}

/// Transforms the edge cases of carries, and then uniform values, on either side of the smallest size
/// that has several lanes and on one that has several tasks.
fn transforms_edge_values<F: PrimeField>() {
    for (size, shift) in [(32, F::ONE), (64, F::ONE), (64, -F::ONE), (4096, F::GENERATOR)] {
        let domain = Radix2EvaluationDomain::new_coset(size, shift).unwrap();
        let edges = edge_values::<F>().into_iter().cycle().take(64);
        let input: Vec<F> = edges.chain(uniform(12, size)).take(size).collect();
        let [mut values, mut coefficients] = [input.clone(), input.clone()];
        ntt::forward(&mut values, domain.group_gen, shift);
        ntt::inverse(&mut coefficients, domain.group_gen, shift);
        assert_eq!((values, coefficients), (domain.fft(&input), domain.ifft(&input)));
    }
}

/// BLS12-377's field runs on one lane on every CPU.
#[test]
fn transforms_of_edge_values_equal_arkworks_on_any_lanes() {
    transforms_edge_values::<ark_bn254::Fr>();
    transforms_edge_values::<Fr>();
    transforms_edge_values::<ark_bls12_377::Fr>();
}

#[test]
#[should_panic(expected = "does not have order")]
fn a_root_of_another_order_is_refused() {
    ntt::forward(&mut [Fr::ONE; 64], domain(5, Fr::ONE).group_gen, Fr::ONE);
}

#[test]
fn polynomials_equal_arkworks() {
    let (rows, coset) = (domain(3, Fr::ONE), domain(3, Fr::GENERATOR));
    for len in LENGTHS {
        let terms = uniform::<Fr>(5, len);
        for point in [Fr::from(12345), Fr::ZERO, rows.group_gen] {
            let value = dense(&terms).evaluate(&point);
            assert_eq!(polynomial::evaluate(&terms, point), value);
            let (quotient, remainder) = polynomial::divide_by_linear(&terms, point);
            let dividend = DenseOrSparsePolynomial::from(dense(&terms));
            let theirs = dividend.divide_with_q_and_r(&dense(&[-point, Fr::ONE]).into()).unwrap().0;
            assert_eq!((dense(&quotient), remainder), (theirs, value));
        }
        let values: Vec<_> = coset.elements().map(|x| dense(&terms).evaluate(&x)).collect();
        assert_eq!(polynomial::values_on_coset(&terms, 3, coset.group_gen, coset.offset), values);
    }
    for (index, value) in rows.evaluate_all_lagrange_coefficients(99.into()).iter().enumerate() {
        assert_eq!(
            dense(&polynomial::lagrange(3, rows.group_gen, index)).evaluate(&99.into()),
            *value
        );
    }
}

#[test]
fn operations_on_points_equal_arkworks() {
    use ark_bls12_381::{G1Affine, G1Projective};

    let scalars = [edge_values(), uniform::<Fr>(9, 70)].concat()[..70].to_vec();
    let (bases, factor) = (uniform::<G1Affine>(10, 70), uniform::<Fr>(11, 1)[0]);
    let changed = |len: usize, operation: &dyn Fn(&mut [G1Affine])| {
        let mut points = bases[..len].to_vec();
        operation(&mut points);
        points
    };
    let products = |term: &dyn Fn(usize) -> G1Projective| Vec::from_iter((0..70).map(term));
    assert_eq!(
        changed(70, &|x| points::multiply(x, &scalars)),
        products(&|i| bases[i] * scalars[i])
    );
    assert_eq!(changed(70, &|x| points::scale(x, &factor)), products(&|i| bases[i] * factor));
    assert_eq!(points::multiples(bases[0], &scalars), products(&|i| bases[0] * scalars[i]));

    let sums = changed(3, &|x| points::add_sums(x, &bases, &scalars, &[1, 0, 69]));
    let long = G1Projective::msm(&bases[1..], &scalars[1..]).unwrap();
    assert_eq!(sums, [bases[0] * scalars[0] + bases[0], bases[1].into(), long + bases[2]]);

    for log_size in [0, 1, 4] {
        let (domain, len) = (domain(log_size, Fr::ONE), 1 << log_size);
        let expected = domain.fft(&Vec::from_iter(bases[..len].iter().map(|x| x.into_group())));
        assert_eq!(changed(len, &|x| points::fft(x, domain.group_gen)), expected);
    }
}
