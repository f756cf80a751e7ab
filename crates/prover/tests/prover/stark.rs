//! Folds, quotients, samples and multilinear steps.

use std::ops::RangeInclusive;

use ark_ff::Field;
use limbwise_field_cuda::{CircleDomain, CirclePoint, Columns, CoordinatesMut, M31, QM31};
use limbwise_fixtures::{assert_refused, circle_domains, circle_point, uniform};
use limbwise_host_ref::{circle, multilinear, stark as host};
use limbwise_ntt::CircleFft;
use limbwise_prover::stark::{
    Form, Fri, Layer, Multilinear, Numerator, Polynomials, Quotients, Sample, Sampler, Values,
};
use limbwise_runtime::{Buffer, Device, Result, testing};

type Split = [Buffer<M31>; 4];

fn split(gpu: &Device, values: &[QM31]) -> Result<Split> {
    Columns::new(gpu)?.deinterleave(&gpu.upload(values)?)
}

fn joined(column: &Split) -> Result<Vec<QM31>> {
    Columns::new(column[0].device())?.interleave(column.each_ref().map(Buffer::view))?.download()
}

fn folds(log_sizes: RangeInclusive<u32>) -> Result<()> {
    let gpu = testing::device();
    let (fri, alpha) = (Fri::new(&gpu, &CircleFft::new(&gpu)?)?, uniform::<QM31>(0, 1)[0]);
    for domain in log_sizes.flat_map(circle_domains) {
        let values = uniform::<QM31>(1, domain.size());
        let (on_circle, mut on_line) =
            (split(&gpu, &values)?, Columns::alloc(&gpu, domain.size() / 2)?);
        let on_circle = on_circle.each_ref().map(Buffer::view);
        fri.fold_circle(domain, on_line.each_mut().map(Buffer::view_mut), on_circle, alpha)?;
        let mut line = host::fold_circle(domain, &values, alpha);
        assert!(joined(&on_line)? == line, "{domain:?}");

        fri.accumulate_circle(domain, on_line.each_mut().map(Buffer::view_mut), on_circle, -alpha)?;
        host::accumulate_circle(domain, &mut line, &values, -alpha);
        assert!(joined(&on_line)? == line, "accumulated on {domain:?}");

        for steps in 1..domain.log_size().min(10) {
            let mut folded = Columns::alloc(&gpu, line.len() >> steps)?;
            fri.fold_line(
                domain,
                folded.each_mut().map(Buffer::view_mut),
                on_line.each_ref().map(Buffer::view),
                alpha,
                steps,
            )?;
            assert!(
                joined(&folded)? == host::fold_line(domain, &line, alpha, steps),
                "{steps} steps on {domain:?}"
            );
        }
    }
    Ok(())
}

fn quotients(log_sizes: RangeInclusive<u32>) -> Result<()> {
    let gpu = testing::device();
    let quotients = Quotients::new(&gpu, &CircleFft::new(&gpu)?)?;
    for domain in log_sizes.flat_map(circle_domains) {
        // At each point, a number of columns and their rows.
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
            let mut partial = Columns::alloc(&gpu, rows)?;
            let slope = quotients.partial_numerator(
                partial.each_mut().map(Buffer::view_mut),
                point,
                &samples,
            )?;
            partials.push((point, partial, slope));
        }
        let numerators = partials.iter().map(|&(point, ref partial, slope)| Numerator {
            point,
            partial: partial.each_ref().map(Buffer::view),
            slope,
        });
        let mut sums = Columns::alloc(&gpu, domain.size())?;
        quotients.sum(
            domain,
            sums.each_mut().map(Buffer::view_mut),
            &numerators.collect::<Vec<_>>(),
        )?;
        assert!(joined(&sums)? == host::quotients(domain, &claims), "{domain:?}");
    }
    Ok(())
}

fn samples(log_sizes: RangeInclusive<u32>) -> Result<()> {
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
            let weights = sampler.value_weights(log_size, point)?;
            assert_eq!(sampler.inner_products(columns, &weights)?, expected);
        }
    }
    Ok(())
}

fn multilinear_steps(variables: RangeInclusive<usize>) -> Result<()> {
    let gpu = testing::device();
    let (device, [to, lambda]) =
        (Multilinear::new(&gpu)?, uniform::<QM31>(0, 2).try_into().unwrap());
    for variables in variables {
        let (y, len) = (uniform::<QM31>(1, variables - 2), 1 << variables);
        let (table, eq) = (device.eq_table(&y, to)?, multilinear::eq_table(&y, to));
        assert!(table.download()? == eq);

        let (base, extension, below) =
            (uniform::<M31>(2, len), uniform::<QM31>(3, len), uniform::<QM31>(4, len));
        let (their_base, their_extension, denominators) =
            (gpu.upload(&base)?, gpu.upload(&extension)?, gpu.upload(&below)?);
        assert!(
            device.multiply_pairs(&denominators)?.download()?
                == multilinear::multiply_pairs(&below)
        );
        assert_eq!(
            device.round_sums(Layer::Product(denominators.view()), &table)?,
            multilinear::product_round_sums(&below, &eq)
        );

        for (numerators, above) in [
            (None, vec![QM31::ONE; len]),
            (
                Some(Values::M31(their_base.view())),
                base.into_iter().map(QM31::from_base_prime_field).collect(),
            ),
            (Some(Values::QM31(their_extension.view())), extension),
        ] {
            let [a, b] = device.add_pairs(numerators, &denominators)?;
            assert!([a.download()?, b.download()?] == multilinear::add_pairs(&above, &below));
            let layer = Layer::Sum { numerators, denominators: denominators.view(), lambda };
            assert_eq!(
                device.round_sums(layer, &table)?,
                multilinear::logup_round_sums(&above, &below, lambda, &eq)
            );
            if let Some(values) = numerators {
                assert!(
                    device.fix_first_variable(values, to)?.download()?
                        == multilinear::fix_first_variable(&above, to)
                );
            }
        }
    }
    Ok(())
}

#[test]
fn folds_of_a_circle_and_of_any_steps_of_a_line() -> Result<()> {
    folds(1..=11)
}

#[test]
fn quotients_of_columns_of_mixed_sizes() -> Result<()> {
    quotients(1..=9)
}

#[test]
fn samples_from_coefficients_and_from_values() -> Result<()> {
    samples(0..=16)
}

#[test]
fn tables_layers_and_sums_of_gkr() -> Result<()> {
    multilinear_steps(2..=15)
}

#[test]
#[ignore = "needs a GPU"]
fn large_columns() -> Result<()> {
    folds(19..=19)?;
    quotients(15..=15)?;
    samples(21..=22)?;
    multilinear_steps(21..=21)
}

#[test]
fn work_takes_the_stream_of_the_column_that_it_writes() -> Result<()> {
    let (gpu, domain, one) = (testing::device(), CircleDomain::canonic(3)?, QM31::ONE);
    let fft = CircleFft::new(&gpu)?;
    let (fri, quotients) = (Fri::new(&gpu, &fft)?, Quotients::new(&gpu, &fft)?);
    let (values, mut four) = (gpu.zeros::<M31>(8)?, Columns::alloc(&gpu, 4)?);
    let (half, point) = (domain.prefix(2)?, circle_point(0));
    type Writer<'a> = &'a dyn Fn(CoordinatesMut) -> Result<()>;
    let writers: [Writer; 3] = [
        &|column| fri.fold_circle(domain, column, [values.view(); 4], one),
        &|column| quotients.partial_numerator(column, point, &[]).map(drop),
        &|column| quotients.sum(half, column, &[]),
    ];
    let (side, foreign) = (gpu.new_stream()?, testing::private_device());
    for write in writers {
        write(four.each_mut().map(|part| part.view_mut().on(&side)))?;
        let column = four.each_mut().map(|part| part.view_mut().on(&foreign));
        assert_refused(write(column), "stream: expected");
    }
    Ok(())
}

#[test]
fn bad_lengths_and_points_are_refused() -> Result<()> {
    let (gpu, domain, one) = (testing::device(), CircleDomain::canonic(3)?, QM31::ONE);
    let (fft, multilinear) = (CircleFft::new(&gpu)?, Multilinear::new(&gpu)?);
    let (fri, quotients, sampler) =
        (Fri::new(&gpu, &fft)?, Quotients::new(&gpu, &fft)?, Sampler::new(&gpu, &fft)?);
    let (base, extension, mut four) =
        (gpu.zeros::<M31>(16)?, gpu.zeros::<QM31>(16)?, Columns::alloc(&gpu, 4)?);
    let (rows, values) = (|len| base.slice(..len).unwrap(), |len| extension.slice(..len).unwrap());
    let (outside, CirclePoint { x, y }) = (circle_point(0), domain.point(0));
    let inside =
        CirclePoint { x: QM31::from_base_prime_field(x), y: QM31::from_base_prime_field(y) };
    let astray = CirclePoint { x: outside.x + one, ..outside };
    let sample = Sample { column: rows(8), value: one, weight: one };
    let long = Numerator { point: outside, partial: [rows(8); 4], slope: one };
    macro_rules! four {
        () => {
            four.each_mut().map(Buffer::view_mut)
        };
    }

    assert_refused(
        fri.fold_circle(domain, four!(), [rows(16); 4], one),
        "column to fold: expected 8",
    );
    assert_refused(
        fri.fold_circle(domain, four!(), [8, 8, 4, 8].map(rows), one),
        "coordinate column",
    );
    assert_refused(
        fri.fold_line(domain, four!(), [rows(4); 4], one, 1),
        "folded column: expected 2",
    );
    assert_refused(fri.fold_line(domain, four!(), [rows(4); 4], one, 0), "steps of a fold");
    assert_refused(fri.fold_line(domain, four!(), [rows(4); 4], one, 3), "steps of a fold");
    assert_refused(
        quotients.partial_numerator(four!(), outside, &[sample]),
        "sampled column: expected 4",
    );
    assert_refused(quotients.partial_numerator(four!(), inside, &[]), "outside CM31");
    assert_refused(quotients.partial_numerator(four!(), astray, &[]), "x² + y²");
    assert_refused(quotients.sum(domain, four!(), &[]), "column on a domain: expected 8");
    assert_refused(quotients.sum(domain.prefix(2)?, four!(), &[long]), "expected 2 to 4, got 8");
    assert_refused(sampler.value_weights(3, inside), "outside the domain");
    for form in [Form::Coefficients, Form::Values] {
        let sample = |lengths: [usize; 2]| {
            sampler.evaluate(&[Polynomials { form, columns: &lengths.map(rows), point: outside }])
        };
        assert_refused(sample([6, 6]), "a power of two up to 2^30");
        assert_refused(sample([8, 4]), "column to sample: expected 8");
        let off_circle = Polynomials { form, columns: &[rows(8)], point: astray };
        assert_refused(sampler.evaluate(&[off_circle]), "x² + y²");
    }
    assert_refused(sampler.inner_products(&[rows(8)], values(4)), "column to sample: expected 4");
    assert_refused(multilinear.eq_table(&[one; 31], one), "variables: expected at most 30");
    assert_refused(multilinear.fix_first_variable(Values::M31(rows(1)), one), "at least 2");
    assert_refused(multilinear.multiply_pairs(values(6)), "a power of two");
    assert_refused(
        multilinear.add_pairs(Some(Values::M31(rows(4))), values(8)),
        "numerators: expected 8",
    );
    assert_refused(
        multilinear.round_sums(Layer::Product(values(8)), values(4)),
        "eq table: expected 2",
    );
    Ok(())
}
