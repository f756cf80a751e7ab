//! Selectors, out-of-domain evaluation and DEEP quotients on two-adic cosets.

use limbwise_field_cuda::{Extension, Goldilocks2, KoalaBear4, Matrix};
use limbwise_fixtures::{assert_refused, uniform};
use limbwise_host_ref::{polynomial, stark as host};
use limbwise_prover::stark::{Cosets, OpenedAt};
use limbwise_runtime::{Result, testing};

use super::{download, upload};

fn check<E: Extension>(log_height: u32, log_blowup: u32) -> Result<()> {
    let (gpu, log_size) = (testing::device(), log_height + log_blowup);
    let (cosets, domain) = (Cosets::<E>::new(&gpu)?, host::coset_points::<E::Base>(log_size));
    let selector =
        |k: usize| Vec::from_iter(domain.iter().map(|&x| host::selectors(log_height, x)[k]));
    assert_eq!(cosets.selectors(log_height, log_size)?.download()?, [0, 1, 2].map(selector));

    let polynomials = Vec::from_iter((0..6).map(|seed| uniform::<E::Base>(seed, 1 << log_height)));
    let extend = |p: &Vec<_>| Vec::from_iter(domain.iter().map(|&x| polynomial::evaluate(p, x)));
    let columns = Vec::from_iter(polynomials.iter().map(extend));
    let matrix = Matrix::upload(&gpu, &columns)?;
    let [alpha, scale, y, z] = uniform::<E>(6, 4).try_into().unwrap();
    let groups =
        [(0..3, vec![y, z]), (3..3, vec![y]), (3..4, vec![z]), (4..6, vec![]), (4..6, vec![z, y])];
    let opened = groups
        .clone()
        .map(|(range, points)| OpenedAt { columns: matrix.view()[range].to_vec(), points });
    let values = cosets.sample(&opened, log_blowup)?;

    let mut claims = Vec::new();
    for (range, points) in groups {
        for point in points {
            let value = |i: usize| {
                let lifted = polynomials[i].iter().copied().map(E::from_base_prime_field);
                polynomial::evaluate(&Vec::from_iter(lifted), point)
            };
            claims.extend(range.clone().map(|i| (&columns[i][..], point, value(i))));
        }
    }
    assert_eq!(values.concat().concat(), Vec::from_iter(claims.iter().map(|claim| claim.2)));

    let start = uniform::<E>(7, 1 << log_size);
    let mut sums = upload(&gpu, &start)?;
    cosets.add_quotients(&mut sums, &Vec::from_iter(opened.iter().zip(&values)), alpha, scale)?;
    let expected = host::coset_quotient(log_size, &claims, alpha).into_iter().zip(start);
    assert_eq!(download::<E>(&sums)?, Vec::from_iter(expected.map(|(q, sum)| sum + scale * q)));
    Ok(())
}

#[test]
fn smoke_cosets() -> Result<()> {
    check::<KoalaBear4>(2, 1)
}

#[test]
fn from_one_row_to_several_blocks() -> Result<()> {
    for (log_height, log_blowup) in [(0, 0), (0, 2), (1, 1), (5, 0), (6, 3)] {
        check::<KoalaBear4>(log_height, log_blowup)?;
        check::<Goldilocks2>(log_height, log_blowup)?;
    }
    Ok(())
}

#[test]
fn shapes_that_do_not_fit_are_refused() -> Result<()> {
    let gpu = testing::device();
    let (cosets, cells, one) = (Cosets::new(&gpu)?, gpu.zeros(8)?, KoalaBear4::from(1));
    let opened = |lens: &[usize]| OpenedAt {
        columns: lens.iter().map(|&len| cells.slice(..len).unwrap()).collect(),
        points: vec![one],
    };
    assert_refused(cosets.selectors(3, 25), "subgroup");
    assert_refused(cosets.sample(&[opened(&[8, 4])], 1), "column to sample");
    assert_refused(cosets.sample(&[opened(&[6])], 1), "power of two");
    assert_refused(cosets.sample(&[opened(&[4])], 3), "blow-up");

    let mut sums = Matrix::zeros(&gpu, 8, 4)?;
    let mut add =
        |len, values| cosets.add_quotients(&mut sums, &[(&opened(&[len]), &values)], one, one);
    assert_refused(add(4, vec![vec![one]]), "sampled column");
    assert_refused(add(8, vec![]), "points with values");
    assert_refused(add(8, vec![vec![]]), "values at a point");
    Ok(())
}
