//! Out-of-domain evaluation, linear combinations and the circle's DEEP quotient.

use std::iter::successors;
use std::ops::RangeInclusive;

use ark_ff::Field;
use limbwise_field_cuda::{BabyBear, Binomial, CircleDomain, Extension, Goldilocks2, KoalaBear4};
use limbwise_field_cuda::{M31, Matrix, QM31};
use limbwise_fixtures::{circle_domains, circle_point, uniform};
use limbwise_host_ref::{circle, stark as host};
use limbwise_ntt::CircleFft;
use limbwise_prover::stark::{Deep, Form, Numerator, Polynomials, Quotients, Sample, Sampler};
use limbwise_runtime::{Result, testing};

use super::download;

fn any_field<E: Extension>(log_sizes: &[u32]) -> Result<()> {
    let gpu = testing::device();
    let (deep, [point, constant]) = (Deep::<E>::new(&gpu)?, uniform::<E>(0, 2).try_into().unwrap());
    for &log_size in log_sizes {
        // The shortest columns are so many that they are combined in slices.
        let (rows, random_columns) = (1 << log_size, [300, 18, 1][log_size.min(8) as usize / 4]);
        let mut columns = Vec::from_iter((0..random_columns).map(|seed| uniform(seed, rows)));
        // The largest values show any overflow of a deferred reduction.
        columns.push(vec![-E::Base::ONE; rows]);
        let (matrix, count) = (Matrix::upload(&gpu, &columns)?, columns.len());
        let (factors, weights) = (uniform::<E>(1, log_size as usize), uniform::<E>(2, rows));

        let mut evaluations = deep.evaluations(3 * count + 1)?;
        evaluations.push_tensor(&matrix.view(), factors.iter().copied())?;
        evaluations.push_monomial(&[], point)?;
        evaluations.push_monomial(&matrix.view(), point)?;
        evaluations.push_weighted(&matrix.view(), &gpu.upload(&weights)?)?;
        let squares = successors(Some(point), |power| Some(power.square()));
        let expected =
            (columns.iter().map(|column| host::evaluate_tensor(column, factors.clone())))
                .chain(columns.iter().map(|column| host::evaluate_tensor(column, squares.clone())))
                .chain(columns.iter().map(|column| host::inner_product(column, &weights)));
        assert_eq!(evaluations.download()?, Vec::from_iter(expected), "2^{log_size} rows");

        let (weights, mut sums) = (uniform::<E>(3, count), Matrix::alloc(&gpu, rows, E::DEGREE)?);
        deep.combine(&mut sums, &matrix.view(), &weights, constant)?;
        let expected =
            host::combine(rows, &Vec::from_iter(columns.iter().map(Vec::as_slice)), &weights);
        assert!(
            download::<E>(&sums)?.into_iter().eq(expected.into_iter().map(|sum| sum + constant))
        );
    }
    Ok(())
}

fn circle_quotients(log_sizes: RangeInclusive<u32>) -> Result<()> {
    let gpu = testing::device();
    let quotients = Quotients::new(&gpu, &CircleFft::new(&gpu)?)?;
    for domain in log_sizes.flat_map(circle_domains) {
        // For each out-of-domain point, the number of columns and their height.
        let shapes = [(37, domain.size()), (4, 2), (0, 2), (3, (domain.size() / 4).max(2))];
        let cells = shapes.map(|(count, rows)| uniform::<M31>(count as u64, count * rows));
        let (mut claims, mut partials) = (Vec::new(), Vec::new());
        for ((seed, (_, rows)), cells) in (0..).zip(shapes).zip(&cells) {
            let (point, uploaded, mut samples) =
                (circle_point(seed), gpu.upload(cells)?, Vec::new());
            for (column, view) in cells.chunks(rows).zip(uploaded.view().chunks(rows)?) {
                let [value, weight] = uniform(claims.len() as u64, 2).try_into().unwrap();
                claims.push(host::Sample { column, point, value, weight });
                samples.push(Sample { column: view, value, weight });
            }
            let mut partial = Matrix::alloc(&gpu, rows, 4)?;
            let slope = quotients.partial_numerator(&mut partial, point, &samples)?;
            partials.push((point, partial, slope));
        }
        let numerators = partials.iter().map(|&(point, ref partial, slope)| Numerator {
            point,
            partial: std::array::from_fn(|k| partial.view()[k]),
            slope,
        });
        let mut sums = Matrix::alloc(&gpu, domain.size(), 4)?;
        quotients.sum(domain, &mut sums, &numerators.collect::<Vec<_>>())?;
        assert!(download::<QM31>(&sums)? == host::quotients(domain, &claims), "{domain:?}");
    }
    Ok(())
}

fn circle_samples(log_sizes: RangeInclusive<u32>) -> Result<()> {
    let gpu = testing::device();
    let (sampler, point) = (Sampler::new(&gpu, &CircleFft::new(&gpu)?)?, circle_point(0));
    for log_size in log_sizes {
        let (rows, count) = (1 << log_size, log_size as usize % 6);
        let coefficients = [uniform::<M31>(1, count * rows), vec![-M31::ONE; rows]].concat();
        let expected: Vec<_> =
            coefficients.chunks(rows).map(|poly| circle::evaluate_at(poly, point)).collect();
        let uploaded = gpu.upload(&coefficients)?;
        let columns = &uploaded.view().chunks(rows)?;
        let batch = Polynomials { form: Form::Coefficients, columns, point };
        assert_eq!(sampler.evaluate(&[batch])?, expected);
        if let Ok(domain) = CircleDomain::canonic(log_size) {
            let values: Vec<_> =
                coefficients.chunks(rows).flat_map(|poly| circle::evaluate(domain, poly)).collect();
            let uploaded = gpu.upload(&values)?;
            let (columns, none) =
                (&uploaded.view().chunks(rows)?, Polynomials { columns: &[], ..batch });
            let both = [Polynomials { form: Form::Values, columns, point }, none, batch];
            assert_eq!(sampler.evaluate(&both)?, expected.repeat(2));
            let weights = sampler.barycentric_weights(log_size, point)?;
            assert_eq!(sampler.inner_products(columns, &weights)?, expected);
        }
    }
    Ok(())
}

#[test]
fn evaluations_and_combinations_match_the_host_in_any_extension() -> Result<()> {
    any_field::<KoalaBear4>(&[0, 1, 5, 7, 9, 13, 16])?;
    any_field::<Goldilocks2>(&[3, 10])?;
    any_field::<Binomial<BabyBear, 5, 2>>(&[7])
}

#[test]
fn circle_quotients_of_columns_of_mixed_sizes_match_the_host() -> Result<()> {
    circle_quotients(1..=9)
}

#[test]
fn circle_samples_from_coefficients_and_from_values_match_the_host() -> Result<()> {
    circle_samples(0..=16)
}

#[test]
fn smoke_samples_and_quotients() -> Result<()> {
    circle_samples(2..=2)?;
    circle_quotients(1..=1)
}

#[test]
#[ignore = "needs a GPU"]
fn large_samples_and_quotients() -> Result<()> {
    circle_quotients(15..=15)?;
    circle_samples(21..=22)?;
    any_field::<KoalaBear4>(&[20])
}
