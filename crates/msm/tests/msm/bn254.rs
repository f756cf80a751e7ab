//! Every behaviour of an MSM, in G1 of BN254.

use limbwise_fixtures::uniform;
use limbwise_msm::{Memory, Msm, PendingPoint, Precompute, Tuning};
use limbwise_runtime::{Error, InvalidKind, Result, testing};

use crate::{
    PAIRED, SINGLY, bases, brief_check, check, check_both_finishes, edge_cases, host,
    skewed_scalars,
};

type Bn254 = ark_bn254::g1::Config;

#[track_caller]
fn invalid_kind<T: std::fmt::Debug>(result: Result<T>) -> InvalidKind {
    match result {
        Err(Error::Invalid { kind, .. }) => kind,
        other => panic!("{other:?} is not refused as invalid"),
    }
}

/// With and without pairs, these inputs launch every kernel of the crate. A fixed width keeps the
/// number of windows, and so of launches, small.
#[test]
fn smoke_every_kernel() -> Result<()> {
    let (gpu, bases, scalars) = (testing::device(), bases::<Bn254>(3), uniform(14, 3));
    let (uploaded, mut pending) = (gpu.upload(&scalars)?, Vec::new());
    for (precompute, tuning) in [(Precompute::None, SINGLY), (Precompute::AllWindows, PAIRED)] {
        let msm = Msm::with_tuning(&gpu, &bases, precompute, Tuning { width: Some(8), ..tuning })?;
        pending.push(msm.queue(&uploaded)?);
    }
    check_both_finishes(pending, &[host(&bases, &scalars); 2])
}

#[test]
fn any_length() -> Result<()> {
    for len in [0, 1, 2, 33, 700] {
        let inputs = [uniform(4, len), uniform(5, len / 2)];
        check("uniform", &bases::<Bn254>(len), &inputs, Tuning::DEFAULT)?;
    }
    Ok(())
}

#[test]
fn edge_cases_added_singly() -> Result<()> {
    edge_cases::<Bn254>(66, SINGLY)?;
    brief_check::<Bn254>(SINGLY)
}

#[test]
fn edge_cases_added_in_pairs() -> Result<()> {
    edge_cases::<Bn254>(33, PAIRED)
}

/// With narrow windows, each bucket has many terms. A share of 1 cuts it at every term, and the
/// largest share leaves it whole where the GPU has work enough.
#[test]
fn buckets_cut_into_segments() -> Result<()> {
    let (bases, inputs) = (bases::<Bn254>(45), skewed_scalars(45));
    for (share, tuning) in [(1, SINGLY), (3, PAIRED), (7, SINGLY), (1 << 16, PAIRED)] {
        check("share", &bases, &inputs[5..], Tuning { width: Some(3), share, ..tuning })?;
    }
    Ok(())
}

/// A width of 2 divides the scalars' 254 bits, so the top window is full. At 14, a tile of the sort
/// spans more bins than its histogram has. A width of 99 is out of range, and is ignored.
#[test]
fn narrow_and_wide_windows() -> Result<()> {
    for width in [2, 14, 99] {
        let tuning = Tuning { width: Some(width), ..Tuning::DEFAULT };
        check("width", &bases::<Bn254>(80), &skewed_scalars(80)[1..2], tuning)?;
    }
    Ok(())
}

#[test]
fn a_tuning_out_of_range_is_refused() {
    let (gpu, bases) = (testing::device(), bases::<Bn254>(1));
    for (piece, share) in [(0, 1), (1, 0), (1, usize::MAX)] {
        let tuning = Tuning { piece, share, ..Tuning::DEFAULT };
        let kind = invalid_kind(Msm::with_tuning(&gpu, &bases, Precompute::None, tuning));
        assert!(matches!(kind, InvalidKind::OutOfRange { min: 1, .. }), "{tuning:?}");
    }
}

#[test]
fn the_memory_of_an_impossible_length_saturates() {
    let memory = Memory::most::<Bn254>(&testing::device(), usize::MAX, Precompute::AllWindows);
    assert_eq!(memory.kept, usize::MAX);
}

#[test]
fn input_in_several_pieces() -> Result<()> {
    let tuning = Tuning { piece: 40, ..Tuning::DEFAULT };
    check("pieces", &bases::<Bn254>(101), &[uniform(6, 101), uniform(7, 80)], tuning)
}

#[test]
fn several_tiles_in_a_window() -> Result<()> {
    let (gpu, bases) = (testing::device(), bases::<Bn254>(9000));
    let scalars = skewed_scalars(bases.len()).swap_remove(0);
    let msm = Msm::new(&gpu, &bases, Precompute::None)?;
    assert_eq!(msm.compute(&gpu.upload(&scalars)?)?, host(&bases, &scalars));
    Ok(())
}

#[test]
fn queued_ten_times_without_waiting() -> Result<()> {
    let gpu = testing::device();
    let streams = [gpu.clone(), gpu.new_stream()?, gpu.new_stream()?];
    let (bases, scalars) = (bases::<Bn254>(100), uniform(8, 100));
    let (msm, uploaded) = (Msm::new(&gpu, &bases, Precompute::AllWindows)?, gpu.upload(&scalars)?);
    let queue = |stream| msm.queue(uploaded.view().on(stream));
    let queued: Vec<_> = streams.iter().cycle().take(10).map(queue).collect::<Result<_>>()?;
    drop((msm, uploaded));
    for point in queued {
        assert_eq!(point.wait()?, host(&bases, &scalars));
    }
    Ok(())
}

#[test]
fn too_many_scalars_and_too_little_memory_are_refused() -> Result<()> {
    let gpu = testing::private_device();
    let (bases, scalars) = (bases::<Bn254>(4), uniform(9, 5));
    let (msm, uploaded) = (Msm::new(&gpu, &bases, Precompute::None)?, gpu.upload(&scalars)?);
    assert_eq!(msm.bytes(), 4 * 64);
    assert_eq!(
        invalid_kind(msm.compute(&uploaded)),
        InvalidKind::OutOfRange { min: 0, max: 4, got: 5 }
    );

    gpu.set_memory_limit(Some(10_000));
    assert!(matches!(msm.compute(uploaded.slice(..4)?), Err(Error::OutOfMemory { .. })));
    gpu.set_memory_limit(None);
    assert_eq!(msm.compute(uploaded.slice(..4)?)?, host(&bases, &scalars[..4]));
    Ok(())
}

#[test]
fn less_memory_drops_the_precomputation_and_then_streams_the_bases() -> Result<()> {
    let gpu = testing::private_device();
    let (bases, scalars) = (bases::<Bn254>(300), uniform(10, 300));
    let (uploaded, plain) = (gpu.upload(&scalars)?, size_of_val(&bases[..]));
    let within = |bytes| {
        gpu.set_memory_limit(Some(size_of_val(&scalars[..]) + bytes));
        Msm::new(&gpu, &bases, Precompute::AllWindows)
    };
    let Err(Error::OutOfMemory { requested, available: 0, .. }) = within(0) else {
        panic!("no refusal")
    };
    let least = requested as usize;
    assert!(matches!(within(least - 1), Err(Error::OutOfMemory { .. })));

    for (bytes, kept) in
        [(least, 0..=0), (2 * least, plain..=plain), (8 << 20, 9 * plain..=99 * plain)]
    {
        let msm = within(bytes)?;
        assert!(kept.contains(&msm.bytes()), "{} of {bytes} bytes", msm.bytes());
        for len in [300, 70] {
            assert_eq!(msm.compute(uploaded.slice(..len)?)?, host(&bases[..len], &scalars[..len]));
        }
    }
    Ok(())
}

#[test]
fn bases_from_a_buffer_on_the_gpu_or_in_pinned_memory() -> Result<()> {
    let (gpu, bases, scalars) = (testing::device(), bases::<Bn254>(20), uniform(11, 20));
    let (on_gpu, uploaded) = (gpu.upload(&bases)?, gpu.upload(&scalars)?);
    let mut queued = Vec::new();
    for precompute in [Precompute::None, Precompute::AllWindows] {
        for buffer in [on_gpu.view().to_buffer()?, on_gpu.view().to_pinned()?] {
            queued.push(Msm::from_buffer(buffer, precompute)?.queue(&uploaded)?);
        }
    }
    let total = queued.into_iter().sum::<PendingPoint<_>>().wait()?;
    assert_eq!(total, host(&bases, &scalars) * ark_bn254::Fr::from(4));
    Ok(())
}

#[test]
fn pieces_and_empty_inputs_finish_on_the_device() -> Result<()> {
    let (gpu, bases, scalars) = (testing::device(), bases::<Bn254>(5), uniform(12, 5));
    let tuning = Tuning { piece: 3, ..Tuning::DEFAULT };
    let msm = Msm::with_tuning(&gpu, &bases, Precompute::None, tuning)?;
    let inputs = [&scalars[..], &[], &[0.into()], &scalars[..1]];
    let pending = inputs.map(|scalars| msm.queue(&gpu.upload(scalars).unwrap()).unwrap());
    let refusal = invalid_kind(PendingPoint::write_all(&pending, &mut gpu.alloc(3)?));
    assert_eq!(refusal, InvalidKind::Length { expected: 4, got: 3 });
    check_both_finishes(
        pending.into(),
        &inputs.map(|scalars| host(&bases[..scalars.len()], scalars)),
    )
}

#[test]
#[ignore = "needs a GPU"]
fn large_edge_cases_added_singly() -> Result<()> {
    edge_cases::<Bn254>((1 << 17) + 1, SINGLY)
}

#[test]
#[ignore = "needs a GPU"]
fn large_edge_cases_added_in_pairs() -> Result<()> {
    edge_cases::<Bn254>((1 << 16) + 1, PAIRED)
}
