//! Buffers, views, host transfers, memory limits and counters.

use limbwise_fixtures::rng;
use limbwise_runtime::{Band, Buffer, Device, Error, InvalidKind, View, testing};
use rand::Rng;

use crate::{counting, invalid_kind};

#[test]
fn transfers_of_any_size_round_trip() {
    let gpu = testing::device();
    // The longest transfer has more chunks than there are staging slots.
    for len in [0, 1, 1000, 1 << 19, (1 << 19) + 1, 20_000_003] {
        let values = counting(len);
        assert!(gpu.upload(&values).unwrap().download().unwrap() == values, "{len}");
    }
}

#[test]
fn a_sequence_of_uploads_arrives_in_order_on_any_pool() -> Result<(), Error> {
    let (gpu, values) = (testing::device(), counting(1_000_003));
    let (bus, lens) = (gpu.new_stream()?, [values.len(), 0, 1, 1 << 19, 700_000, 5]);
    let lists = lens.map(|len| Vec::from_iter(values[..len].chunks(300_001)));
    let upload = || {
        let mut copies = Vec::new();
        bus.upload_each(&lists, |index, buffer| {
            assert_eq!(index, copies.len());
            copies.push(buffer.view().on(&gpu).to_buffer()?);
            Ok(())
        })?;
        assert_eq!(copies.len(), lens.len());
        for (copy, len) in copies.iter().zip(lens) {
            assert!(copy.download()? == values[..len], "{len}");
        }
        Ok(())
    };
    for threads in [1, 8] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(upload)?;
    }
    upload()
}

#[test]
fn bands_arrive_as_matrices_of_their_own() -> Result<(), Error> {
    let gpu = testing::device();
    // A chunk has many rows, or a row is longer than a staging slot.
    for (height, width) in [(0, 4), (1, 4), (3001, 700), (2, (1 << 19) + 9)] {
        let matrix = &counting((height * width) as u32);
        let bands = [0..width, 0..1, 1..width, 2..width - 1];
        let bands = bands.map(|columns| Band { matrix, width, columns });
        let mut arrived = Vec::new();
        gpu.upload_bands(&bands, |_, buffer| buffer.download().map(|band| arrived.push(band)))?;
        let rows = |band: &Band<_>| {
            Vec::from_iter(matrix.chunks(width).map(|row| &row[band.columns.clone()]))
        };
        assert!(arrived == bands.map(|band| rows(&band).concat()), "{height} by {width}");
    }
    for (width, columns) in [(0, 0..0), (3, 1..1), (3, 2..4), (4, 0..4)] {
        let refused =
            gpu.upload_bands(&[Band { matrix: &[0u8; 6], width, columns }], |_, _| Ok(()));
        assert!(matches!(refused, Err(Error::Invalid { .. })));
    }
    Ok(())
}

#[test]
fn a_sequence_of_uploads_ends_at_an_error_and_frees_its_buffers() -> Result<(), Error> {
    let (gpu, values) = (testing::private_device(), counting(1 << 19));
    let (lists, mut taken) = (vec![vec![&values[..]]; 5], 0);
    let failed = gpu.upload_each(&lists, |index, _| {
        taken += 1;
        Error::check_index("buffer", index, 2)
    });
    assert_eq!((failed, taken), (Error::check_index("buffer", 2, 2), 3));
    gpu.set_memory_limit(Some(5 << 20));
    let failed = gpu.upload_each(&lists, |_, _| panic!("the buffers do not all fit"));
    assert!(matches!(failed, Err(Error::OutOfMemory { .. })));
    assert_eq!(gpu.counters()?.memory_in_use, 0);
    Ok(())
}

#[test]
fn scattered_transfers_equal_contiguous_ones() -> Result<(), Error> {
    const SLOT: usize = 1 << 19;
    let (gpu, mut rng) = (testing::device(), rng(0));
    for max_part in [2, 3000, SLOT, 3 * SLOT] {
        // Parts may be empty, share a staging slot, or span several.
        let mut ends = Vec::from_iter((0..400).scan(0, |end, _| {
            *end += rng.gen_range(0..=max_part);
            (*end < 8 * SLOT).then_some(*end)
        }));
        ends.insert(0, 0);
        let values = counting(ends[ends.len() - 1] as u32);
        let mut buffer = gpu.alloc(values.len())?;
        let parts = ends.array_windows().map(|&[start, end]| &values[start..end]);
        buffer.view_mut().write_parts(parts)?;
        assert!(buffer.download()? == values, "parts of up to {max_part}");
        let mut overwritten = vec![u32::MAX; values.len() + 2];
        buffer.view().download_into(&mut overwritten[1..=values.len()])?;
        assert!(overwritten == [&[u32::MAX], &values[..], &[u32::MAX]].concat());
    }
    for (count, len) in [(0, 5), (7, 1), (600, 2049), (3, SLOT), (3, SLOT + 1)] {
        let values = counting((count * len) as u32);
        let chunks = gpu.upload(&values)?.view().download_chunks(len)?;
        assert!(chunks.iter().eq(values.chunks(len)), "{count} chunks of {len}");
    }
    Ok(())
}

#[test]
fn smoke_views_touch_only_their_range() -> Result<(), Error> {
    let gpu = testing::device();
    let mut buffer = gpu.upload(&counting(8))?;
    buffer.slice_mut(1..=2)?.write(&[10, 20])?;
    buffer.slice_mut(7..)?.zero()?;
    let (front, back) = buffer.view_mut().split_at(4)?;
    back.into_slice(..2)?.copy_from(front.view().slice(1..3)?)?;
    assert_eq!(buffer.download()?, [0, 10, 20, 3, 10, 20, 6, 0]);
    assert_eq!(buffer.slice(2..6)?.slice(1..3)?.to_buffer()?.download()?, [3, 10]);
    assert!(buffer.slice(8..)?.download()?.is_empty());
    assert_eq!(gpu.zeros::<u64>(3)?.download()?, [0; 3]);
    Ok(())
}

#[test]
fn bad_ranges_and_lengths_are_refused() -> Result<(), Error> {
    let gpu = testing::device();
    let (mut buffer, other) = (gpu.upload(&counting(4))?, gpu.upload(&counting(5))?);
    let message = buffer.slice(2..5).unwrap_err().to_string();
    assert_eq!(message, "range: expected one within 0..4, got 2..5");
    let beyond_the_end = |got| InvalidKind::OutOfRange { min: 0, max: 4, got };
    assert_eq!(invalid_kind(buffer.slice(5..)), beyond_the_end(5));
    assert_eq!(invalid_kind(buffer.slice(..=usize::MAX)), beyond_the_end(u64::MAX));
    let length = |got| InvalidKind::Length { expected: 4, got };
    assert_eq!(invalid_kind(buffer.view_mut().write(&[1])), length(1));
    assert_eq!(invalid_kind(buffer.view_mut().write_parts([&[1, 2, 3][..]; 2])), length(6));
    assert_eq!(invalid_kind(buffer.view().download_into(&mut [0; 6])), length(6));
    assert_eq!(invalid_kind(buffer.view_mut().copy_from(&other)), length(5));
    for len in [0, 3] {
        let message = buffer.view().download_chunks(len).unwrap_err().to_string();
        assert_eq!(message, format!("chunk length: expected a divisor of 4, got {len}"));
    }
    let foreign = testing::private_device().zeros(4)?;
    assert_eq!(invalid_kind(buffer.view_mut().copy_from(&foreign)), InvalidKind::WrongDevice);
    assert_eq!(buffer.download()?, counting(4));
    Ok(())
}

#[test]
fn errors_are_equal_if_their_variants_and_messages_are() {
    let error = Error::check_len("values", 4, 1).unwrap_err();
    assert_eq!(error, Error::invalid("values", "4 elements", 1));
    assert_ne!(error, Error::invalid("values", "4 elements", 2));
    assert_ne!(Error::out_of_memory(8, 4), Error::out_of_memory(8, 5));
}

#[test]
fn a_full_device_refuses_and_stays_usable() -> Result<(), Error> {
    let gpu = testing::private_device();
    for len in [gpu.info().memory, usize::MAX] {
        assert!(matches!(gpu.alloc::<u64>(len), Err(Error::OutOfMemory { .. })));
    }
    gpu.set_memory_limit(Some(1000));
    let held = gpu.alloc::<u8>(600)?;
    assert_eq!(gpu.free_memory()?, 400);
    let refusal = gpu.alloc::<u8>(600).unwrap_err();
    assert!(matches!(refusal, Error::OutOfMemory { requested: 600, available: 400, .. }));
    drop(held);
    assert_eq!(gpu.upload(&[7u8; 600])?.download()?, [7; 600]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn an_allocation_beyond_the_gpus_memory_leaves_the_gpu_free() -> Result<(), Error> {
    let gpu = testing::gpu();
    // The request is within the runtime's own limit, but the context occupies part of the GPU.
    let refusal = gpu.alloc::<u8>(gpu.info().memory).unwrap_err();
    assert!(matches!(refusal, Error::OutOfMemory { .. }), "{refusal}");
    assert_eq!(gpu.counters()?.peak_memory, 0);
    assert_eq!(testing::gpu().zeros::<u8>(1 << 28)?.len(), 1 << 28);
    assert_eq!(gpu.upload(&[7u8])?.download()?, [7]);
    Ok(())
}

#[test]
fn counters_follow_bytes_and_memory() -> Result<(), Error> {
    let gpu = testing::private_device();
    let kept = gpu.upload(&counting(10))?;
    gpu.new_stream()?.upload(&counting(100))?.slice(..5)?.download()?;
    let counters = gpu.counters()?;
    assert_eq!((counters.bytes_uploaded, counters.bytes_downloaded), (440, 20));
    assert_eq!((counters.memory_in_use, counters.peak_memory), (40, 440));
    gpu.reset_counters()?;
    let counters = gpu.counters()?;
    assert_eq!((counters.bytes_uploaded, counters.peak_memory), (0, 4 * kept.len()));
    Ok(())
}

#[test]
fn opening_a_missing_gpu_is_an_error() {
    let error = Device::open(4096).unwrap_err();
    assert!(matches!(error, Error::NoDriver { .. } | Error::NoDevice { ordinal: 4096, .. }));
}

const _: fn() = || {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Device, Buffer<u32>, View<'static, u32>, Error)>();
};

#[test]
fn casts_and_chunks_take_whole_aligned_elements() -> Result<(), Error> {
    let words = testing::device().upload(&counting(6))?;
    assert_eq!(words.slice(2..)?.cast::<[u32; 2]>()?.download()?, [[2, 3], [4, 5]]);
    assert_eq!(
        words.slice(1..5)?.cast::<u64>().err(),
        Some(Error::invalid("bytes to cast", "multiples of 8", "4..20"))
    );
    assert_eq!(words.view().chunks(3)?[1].download()?, [3, 4, 5]);
    assert!(words.view().chunks(0).is_err() && words.view().chunks(4).is_err());
    assert!(words.view().to_buffer()?.cast::<[u32; 4]>().is_err());
    assert_eq!(words.cast::<[u32; 3]>()?.download()?, [[0, 1, 2], [3, 4, 5]]);
    Ok(())
}

/// The pool hands out the same block again. The emulator would poison it first.
#[test]
#[ignore = "needs a GPU"]
fn a_secret_is_wiped_from_its_pinned_block() -> limbwise_runtime::Result<()> {
    let gpu = testing::gpu();
    assert_eq!(gpu.with_secret(&[7u64; 4], |secret| secret.download())?, [[7; 4]]);
    assert_eq!(gpu.alloc_pinned::<[u64; 4]>(1)?.download()?, [[0; 4]]);
    Ok(())
}
