//! Vector operations against `host-ref`.

use ark_bn254::Fr;
use limbwise_field_cuda::{Canonical, Element, Field, Indices, Pending, Vectors};
use limbwise_fixtures::{edge_values, rng, uniform};
use limbwise_host_ref::{polynomial, vector};
use limbwise_runtime::{Error, Result, ViewMut, testing};
use rand::Rng;

/// Lengths on both sides of a chunk, a block and the direct-inversion limit, and one with several
/// levels of recursion.
pub(crate) const LENGTHS: [usize; 11] = [0, 1, 2, 8, 9, 32, 33, 129, 256, 257, 4225];

fn convert<F: Copy, E: From<F>>(values: &[F]) -> Vec<E> {
    values.iter().map(|&value| value.into()).collect()
}

/// Runs the host and the device operation on all but the two ends of `padded`, which must not
/// change.
fn check<F: ark_ff::Field, E: Element + From<F>>(
    name: &str,
    padded: &[F],
    host: &dyn Fn(&mut [F]),
    device: &dyn Fn(ViewMut<E>) -> Result<()>,
) {
    let inner = 1..padded.len() - 1;
    let mut buffer = testing::device().upload(&convert::<F, E>(padded)).unwrap();
    device(buffer.slice_mut(inner.clone()).unwrap()).unwrap();
    let mut expected = padded.to_vec();
    host(&mut expected[inner.clone()]);
    assert!(buffer.download().unwrap() == convert(&expected), "{name} of {}", inner.len());
}

pub(crate) fn match_the_host<F: ark_ff::Field, E: Element + From<F>>(lengths: &[usize]) {
    // An extension field gets each edge value of its prime field in some coordinate.
    let (edges, degree) = (edge_values::<F::BasePrimeField>(), F::extension_degree() as usize);
    let edges: Vec<F> = edges
        .windows(degree)
        .filter_map(|run| F::from_base_prime_field_elems(run.to_vec()))
        .collect();
    for &len in lengths {
        let dense = uniform::<F>(len as u64, len + 2);
        // This vector has edge values, and a run of zeros that covers whole chunks.
        let mut sparse = dense.clone();
        sparse.iter_mut().step_by(2).zip(&edges).for_each(|(value, edge)| *value = *edge);
        sparse[len / 2..len * 3 / 4].fill(F::ZERO);
        for padded in [dense, sparse] {
            elementwise::<F, E>(&padded);
            scans::<F, E>(&padded);
        }
    }
}

fn elementwise<F: ark_ff::Field, E: Element + From<F>>(padded: &[F]) {
    let gpu = testing::device();
    let v = Vectors::<E>::new(&gpu).unwrap();
    let len = padded.len() - 2;
    let other = uniform::<F>(7, len);
    let on_device = gpu.upload(&convert::<F, E>(&other)).unwrap();
    let [c, d] = uniform::<F>(8, 2).try_into().unwrap();
    let e = E::from(c);
    let check = |name, host: &dyn Fn(&mut [F]), device: &dyn Fn(ViewMut<E>) -> Result<()>| {
        check(name, padded, host, device);
    };

    check("add", &|x| vector::add(x, &other), &|x| v.add(x, &on_device));
    check("sub", &|x| vector::sub(x, &other), &|x| v.sub(x, &on_device));
    check("mul", &|x| vector::mul(x, &other), &|x| v.mul(x, &on_device));
    check("add_scaled", &|x| vector::add_scaled(x, &other, c), &|x| v.add_scaled(x, &on_device, e));
    check("sub_scaled", &|x| vector::sub_scaled(x, &other, c), &|x| v.sub_scaled(x, &on_device, e));
    check("neg", &vector::neg, &|x| v.neg(x));
    check("square", &vector::square, &|x| v.square(x));
    check("add_constant", &|x| vector::add_constant(x, c), &|x| v.add_constant(x, e));
    check("sub_constant", &|x| vector::sub_constant(x, c), &|x| v.sub_constant(x, e));
    check("mul_constant", &|x| vector::mul_constant(x, c), &|x| v.mul_constant(x, e));
    check("fill", &|x| x.fill(c), &|x| v.fill(x, e));
    for ratio in [d, F::ZERO] {
        check("powers", &|x| vector::mul_powers(x, c, ratio), &|x| {
            v.mul_powers(x, e, ratio.into())
        });
    }

    let indices: Vec<u32> = uniform::<u32>(9, len).iter().map(|index| index % len as u32).collect();
    let uploaded = Indices::upload(&gpu, &indices).unwrap();
    let gathered = vector::gather(&other, &indices);
    check("gather", &|x| x.copy_from_slice(&gathered), &|x| v.gather(x, &on_device, &uploaded));

    let mut seed = [0; 32];
    rng(10).fill(&mut seed);
    let random = vector::random(seed, len);
    check("random", &|x| x.copy_from_slice(&random), &|x| v.random(x, &mut rng(10)));
}

fn scans<F: ark_ff::Field, E: Element + From<F>>(padded: &[F]) {
    let v = Vectors::<E>::new(&testing::device()).unwrap();
    let inner = &padded[1..padded.len() - 1];
    let equals = |pending: Result<Pending<E>>, expected: F| {
        assert_eq!(pending?.wait()?, expected.into(), "total of {}", inner.len());
        Ok(())
    };

    check("batch_invert", padded, &vector::batch_invert, &|x| v.batch_invert(x));
    check("sum", padded, &|_| (), &|x| equals(v.sum(&x), vector::sum(inner)));
    let prefix_product = |x: &mut [F]| _ = vector::prefix_product(x);
    let product = inner.iter().product();
    check("prefix_product", padded, &prefix_product, &|x| equals(v.prefix_product(x), product));

    for point in [uniform(11, 1)[0], F::ZERO, -F::ONE] {
        let value = polynomial::evaluate(inner, point);
        check("evaluate", padded, &|_| (), &|x| equals(v.evaluate(&x, point.into()), value));
        let (mut quotient, remainder) = polynomial::divide_by_linear(inner, point);
        quotient.resize(inner.len(), F::ZERO);
        let divide = |x: ViewMut<E>| equals(v.divide_by_linear(x, point.into()), remainder);
        check("divide_by_linear", padded, &|x| x.copy_from_slice(&quotient), &divide);
    }
}

pub(crate) fn convert_both_ways<F: Field>() {
    let gpu = testing::device();
    let vectors = Vectors::<F>::new(&gpu).unwrap();
    let values = [edge_values::<F>(), uniform(3, 200)].concat();
    let (mut integers, mut back) =
        (gpu.alloc(values.len()).unwrap(), gpu.alloc(values.len()).unwrap());
    vectors.to_canonical(&mut integers, &gpu.upload(&values).unwrap()).unwrap();
    vectors.from_canonical(&mut back, &integers).unwrap();
    assert_eq!(integers.download().unwrap(), convert::<F, Canonical<F>>(&values));
    assert_eq!(back.download().unwrap(), values);
    assert_eq!(Canonical::<F>::from_bigint(F::MODULUS), None);
}

#[test]
fn each_column_of_a_matrix_is_scanned_on_its_own() -> Result<()> {
    let gpu = testing::device();
    let vectors = Vectors::<Fr>::new(&gpu)?;
    for (rows, count) in [(0, 2), (1, 3), (8, 2), (9, 5), (131, 3)] {
        let (values, points) = (uniform::<Fr>(12, rows * count), uniform::<Fr>(13, count));
        let (mut quotients, mut products) = (gpu.upload(&values)?, gpu.upload(&values)?);
        let evaluated = vectors.evaluate_columns(&quotients, &points)?.wait_all()?;
        let remainders = vectors.divide_columns_by_linear(&mut quotients, &points)?.wait_all()?;
        let totals = vectors.prefix_product_of_columns(&mut products, count)?.wait_all()?;
        assert_eq!(remainders, evaluated);
        for (index, &point) in points.iter().enumerate() {
            let column =
                |all: &[Fr]| Vec::from_iter(all.iter().copied().skip(index).step_by(count));
            let (mut quotient, remainder) = polynomial::divide_by_linear(&column(&values), point);
            quotient.resize(rows, 0.into());
            assert_eq!((column(&quotients.download()?), remainders[index]), (quotient, remainder));
            let mut expected = column(&values);
            assert_eq!(totals[index], vector::prefix_product(&mut expected));
            assert_eq!(column(&products.download()?), expected);
        }
    }
    assert!(vectors.prefix_product_of_columns(&mut gpu.zeros(7)?, 2).is_err());
    assert!(vectors.evaluate_columns(&gpu.zeros(7)?, &[]).is_err());
    Ok(())
}

#[test]
fn unequal_lengths_and_stray_indices_are_refused() -> Result<()> {
    let gpu = testing::device();
    let vectors = Vectors::<Fr>::new(&gpu)?;
    let values = uniform::<Fr>(0, 3);
    let (mut three, two) = (gpu.upload(&values)?, gpu.zeros(2)?);
    assert_eq!(vectors.mul(&mut three, &two), Error::check_len("second operand", 3, 2));
    let stray = vectors.gather(&mut three, &two, &Indices::upload(&gpu, &[0, 2, 1])?);
    assert_eq!(stray, Err(Error::invalid("index", "one below 2", 2)));
    assert!(vectors.gather(&mut three, &two, &Indices::upload(&gpu, &[0])?).is_err());
    assert_eq!(three.download()?, values);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn large_vectors_match_the_host() {
    match_the_host::<Fr, Fr>(&[(1 << 18) + 3]);
}
