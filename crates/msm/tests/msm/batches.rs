//! Batches of MSMs, a sort that several MSMs share, and bases at infinity.

use std::iter::zip;

use ark_bn254::{Fr, g1, g2};
use ark_ec::AffineRepr;
use ark_ec::short_weierstrass::{Affine, Projective};
use limbwise_fixtures::{assert_refused, uniform};
use limbwise_msm::{Memory, Msm, Precompute, Scalars, Tuning};
use limbwise_runtime::{Result, testing};

use crate::{PAIRED, bases, check_both_finishes, download_points, host, skewed_scalars};

type G1 = g1::Config;

/// Puts two of every three bases at infinity.
fn sparse_bases(len: usize) -> Vec<Affine<G1>> {
    let keep = |(index, base)| if index % 3 == 1 { base } else { Affine::zero() };
    bases(len).into_iter().enumerate().map(keep).collect()
}

/// Checks a batch in both layouts.
fn check(msm: &Msm<G1>, bases: &[Affine<G1>], vectors: &[Vec<Fr>]) -> Result<()> {
    let (gpu, count, len) = (testing::device(), vectors.len(), vectors[0].len());
    let expected = Vec::from_iter(vectors.iter().map(|scalars| host(&bases[..len], scalars)));
    let rows = gpu.upload(&vectors.concat())?;
    let columns =
        gpu.upload(&Vec::from_iter((0..len * count).map(|i| vectors[i % count][i / count])))?;
    for mut scalars in [Scalars::rows(&rows, count)?, Scalars::columns(&columns, count)?] {
        assert_eq!(msm.queue_batch(&mut scalars)?.wait()?, expected, "{scalars:?}");
    }
    Ok(())
}

#[test]
fn a_batch_equals_its_msms_with_every_plan() -> Result<()> {
    let gpu = testing::device();
    let in_pieces = Tuning { piece: 9, ..Tuning::DEFAULT };
    for bases in [bases(40), sparse_bases(40)] {
        for (precompute, tuning) in [
            (Precompute::None, Tuning::DEFAULT),
            (Precompute::AllWindows, PAIRED),
            (Precompute::AllWindows, in_pieces),
        ] {
            let msm = Msm::with_tuning(&gpu, &bases, precompute, tuning)?;
            check(&msm, &bases, &skewed_scalars(40))?;
            check(&msm, &bases, &[uniform(1, 17), uniform(2, 17)])?;
            check(&msm, &bases, &[vec![], vec![]])?;
        }
    }
    Ok(())
}

#[test]
fn smoke_runs_use_their_own_bases_with_every_plan() -> Result<()> {
    let (gpu, values) = (testing::device(), uniform(9, 24));
    let uploaded = gpu.upload(&values)?;
    // With the last of these, some runs have no base left.
    let half_empty = [vec![Affine::zero(); 13], bases(12)].concat();
    for bases in [bases(25), sparse_bases(25), half_empty] {
        let least = Memory { kept: 0, scratch: Memory::least::<G1>(&gpu, 25) };
        let in_pieces = Tuning { piece: 2, ..Tuning::DEFAULT };
        for msm in [
            Msm::new(&gpu, &bases, Precompute::None)?,
            Msm::with_tuning(&gpu, &bases, Precompute::AllWindows, in_pieces)?,
            Msm::within(&gpu, &bases, Precompute::None, least)?,
        ] {
            let runs = zip(bases.chunks(6), values.chunks(6));
            let expected = Vec::from_iter(runs.map(|(bases, scalars)| host(bases, scalars)));
            assert_eq!(msm.queue_batch(&mut Scalars::runs(&uploaded, 4)?)?.wait()?, expected);
            let too_many = gpu.zeros(26)?;
            assert_refused(msm.queue_batch(&mut Scalars::runs(&too_many, 2)?), "number of scalars");
        }
    }
    Ok(())
}

/// The device then combines each vector's sums into one point.
#[test]
fn many_short_vectors_are_finished_on_the_device() -> Result<()> {
    let (gpu, bases) = (testing::private_device(), bases::<G1>(2));
    let vectors =
        [skewed_scalars(2), Vec::from_iter((0..32).map(|seed| uniform(seed, 2)))].concat();
    let expected = Vec::from_iter(vectors.iter().map(|scalars| host(&bases, scalars)));
    let (values, count) = (gpu.upload(&vectors.concat())?, vectors.len());
    for precompute in [Precompute::None, Precompute::AllWindows] {
        let msm = Msm::new(&gpu, &bases, precompute)?;
        gpu.reset_counters()?;
        assert_eq!(msm.queue_batch(&mut Scalars::rows(&values, count)?)?.wait()?, expected);
        let point_bytes = 4 * size_of::<ark_bn254::Fq>();
        assert_eq!(gpu.counters()?.bytes_downloaded as usize, count * point_bytes);
    }
    Ok(())
}

#[test]
fn a_batch_in_pieces_is_written_on_the_device() -> Result<()> {
    let (gpu, bases, values) = (testing::device(), bases::<G1>(5), uniform(7, 15));
    let tuning = Tuning { piece: 3, ..Tuning::DEFAULT };
    let msm = Msm::with_tuning(&gpu, &bases, Precompute::AllWindows, tuning)?;
    let pending = msm.queue_batch(&mut Scalars::rows(&gpu.upload(&values)?, 3)?)?;
    assert_refused(pending.write(&mut gpu.alloc(2)?), "room for points");
    let mut points = gpu.alloc(3)?;
    pending.write(&mut points)?;
    let expected = Vec::from_iter(values.chunks(5).map(|scalars| host(&bases, scalars)));
    assert_eq!(download_points::<G1>(&points)?, expected);
    Ok(())
}

#[test]
fn a_few_scalars_do_not_pay_for_the_buckets_of_many_bases() -> Result<()> {
    let (gpu, bases, values) = (testing::private_device(), bases::<G1>(4), uniform(8, 2));
    let wide = Tuning { width: Some(20), ..Tuning::DEFAULT };
    let msm = Msm::with_tuning(&gpu, &bases, Precompute::AllWindows, wide)?.tuned(Tuning::DEFAULT);
    assert_eq!(msm.compute(&gpu.upload(&values)?)?, host(&bases[..2], &values));
    assert!(gpu.counters()?.peak_memory < 1 << 20);
    Ok(())
}

/// A tile of the sort then starts in the middle of a line, and ends in another vector.
#[test]
fn a_batch_of_several_tiles() -> Result<()> {
    let bases = bases(101);
    let msm = Msm::new(&testing::device(), &bases, Precompute::AllWindows)?;
    check(&msm, &bases, &Vec::from_iter((0..9).map(|seed| uniform(seed, 101))))
}

#[test]
fn a_batch_within_the_least_memory_runs_one_msm_at_a_time() -> Result<()> {
    let (gpu, bases) = (testing::device(), sparse_bases(200));
    let budget = Memory { kept: 0, scratch: Memory::least::<G1>(&gpu, 200) };
    let msm = Msm::within(&gpu, &bases, Precompute::AllWindows, budget)?;
    assert_eq!((msm.bytes(), msm.can_overlap()), (0, false));
    check(&msm, &bases, &[uniform(3, 200), uniform(4, 200)])
}

#[test]
fn a_batch_is_cut_to_fit_the_free_memory() -> Result<()> {
    let (gpu, bases, values) = (testing::private_device(), bases::<G1>(4), uniform(2, 4 * 12));
    let msm = Msm::from_buffer(gpu.upload(&bases)?, Precompute::None)?;
    let uploaded = gpu.upload(&values)?;
    assert_eq!(msm.compute(uploaded.slice(..4)?)?, host(&bases, &values[..4]));
    gpu.set_memory_limit(Some(6 * gpu.counters()?.peak_memory));
    let expected = Vec::from_iter(values.chunks(4).map(|scalars| host(&bases, scalars)));
    assert_eq!(msm.queue_batch(&mut Scalars::rows(&uploaded, 12)?)?.wait()?, expected);
    Ok(())
}

#[test]
fn a_batch_shares_each_launch_and_adds_up_on_the_device() -> Result<()> {
    let (gpu, bases, values) = (testing::private_device(), bases::<G1>(8), uniform(5, 24));
    let (msm, uploaded) = (Msm::new(&gpu, &bases, Precompute::AllWindows)?, gpu.upload(&values)?);
    let launches_of = |count: usize| {
        gpu.reset_counters()?;
        msm.queue_batch(&mut Scalars::rows(uploaded.slice(..8 * count)?, count)?)?;
        gpu.counters().map(|counters| counters.launches)
    };
    // More entries take more threads, whose partial sums may take one more launch to merge.
    assert!(launches_of(3)? <= launches_of(1)? + 1);
    assert_refused(Scalars::rows(&uploaded, 5), "a multiple of 5");
    assert_refused(Scalars::columns(&uploaded, 0), "number of scalar vectors");

    let gpu = testing::device();
    let (msm, uploaded) = (Msm::new(&gpu, &bases, Precompute::None)?, gpu.upload(&values)?);
    let total: Projective<G1> = values.chunks(8).map(|scalars| host(&bases, scalars)).sum();
    check_both_finishes(vec![msm.queue_batch(&mut Scalars::rows(&uploaded, 3)?)?.total()], &[total])
}

#[test]
fn bases_at_infinity_take_no_memory() -> Result<()> {
    let msm = Msm::new(&testing::device(), &sparse_bases(30), Precompute::None)?;
    assert_eq!(msm.bytes(), 10 * (size_of::<Affine<G1>>() + size_of::<u32>()));
    Ok(())
}

#[test]
fn msms_of_the_same_shape_share_one_sort() -> Result<()> {
    let (gpu, values) = (testing::private_device(), uniform(6, 12));
    let (in_g1, in_g2, sparse) = (bases::<G1>(12), bases::<g2::Config>(12), sparse_bases(12));
    let (first, second) =
        (Msm::new(&gpu, &in_g2, Precompute::None)?, Msm::new(&gpu, &in_g1, Precompute::None)?);
    let uploaded = gpu.upload(&values)?;
    let (mut shared, stream) = (Scalars::rows(&uploaded, 1)?, gpu.new_stream()?);
    assert_eq!(first.queue_batch(&mut shared)?.wait()?, [host(&in_g2, &values)]);

    let launches_of = |scalars: &mut Scalars<Fr>| {
        gpu.reset_counters()?;
        assert_eq!(second.queue_batch(scalars)?.wait()?, [host(&in_g1, &values)]);
        gpu.counters().map(|counters| counters.launches)
    };
    shared.use_stream(&stream);
    assert_eq!(launches_of(&mut Scalars::rows(&uploaded, 1)?)? - launches_of(&mut shared)?, 6);

    for (bases, precompute) in [(&sparse, Precompute::None), (&in_g1, Precompute::AllWindows)] {
        let other = Msm::new(&gpu, bases, precompute)?;
        assert_eq!(other.queue_batch(&mut shared)?.wait()?, [host(bases, &values)]);
        launches_of(&mut shared)?;
    }
    Ok(())
}

/// These have more buckets than one sort can count, so the batch is cut in two.
#[test]
#[ignore = "needs a GPU"]
fn large_batches() -> Result<()> {
    let (gpu, bases) = (testing::device(), sparse_bases(3000));
    let vectors = Vec::from_iter((0..300).map(|seed| uniform(seed, 3000)));
    for (precompute, width) in [(Precompute::AllWindows, None), (Precompute::None, Some(15))] {
        let msm = Msm::with_tuning(&gpu, &bases, precompute, Tuning { width, ..Tuning::DEFAULT })?;
        check(&msm, &bases, &vectors)?;
        let runs = zip(bases.chunks(3), vectors[0].chunks(3));
        let expected = Vec::from_iter(runs.map(|(bases, scalars)| host(bases, scalars)));
        let uploaded = gpu.upload(&vectors[0])?;
        assert_eq!(msm.queue_batch(&mut Scalars::runs(&uploaded, 1000)?)?.wait()?, expected);
    }
    Ok(())
}
