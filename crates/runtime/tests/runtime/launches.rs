//! Kernel arguments, launch limits, and the ordering of launches across streams.

use limbwise_runtime::{Error, InvalidKind, Launch, Program, Source, Timing, testing};

use crate::{Probes, counting, invalid_kind, probes, program};

#[test]
fn smoke_arguments_and_macros_reach_the_kernel() -> Result<(), Error> {
    let gpu = testing::private_device();
    let (mut values, other) = (gpu.upload(&counting(4))?, gpu.upload(&[5, 6])?);
    let thrice = Probes::load(&gpu, &program().define("SCALE", 3))?;
    let launch = |len| Launch::covering(&gpu, len, 256);
    // SAFETY: each length is that of the views.
    unsafe {
        probes(&gpu).add_scaled(launch(2), values.slice_mut(1..3)?, &other, 2)?;
        thrice.add_scaled(launch(4), &mut values, None, 4)?;
        thrice.add_scaled(launch(0), &mut values, None, 0)?;
    }
    assert_eq!(values.download()?, [3, 54, 65, 6]);
    assert_eq!(gpu.counters()?.launches, 2);
    Ok(())
}

#[test]
fn smoke_slices_reach_the_kernel_as_tables_that_are_freed() -> Result<(), Error> {
    let gpu = testing::private_device();
    let (mut sums, terms) = (gpu.zeros(4)?, gpu.upload(&counting(4))?);
    let (mut targets, mut sources) = (sums.view_mut().chunks(2)?, terms.view().chunks(2)?);
    sources.reverse();
    for constants in [&[10, 20][..], &[]] {
        // SAFETY: each table has an entry for each block, and each column a row for each thread.
        unsafe {
            probes(&gpu).add_columns(
                Launch::new(&gpu, 2, 2),
                &mut targets[..],
                &sources[..],
                constants,
            )?
        };
    }
    assert_eq!(sums.download()?, [14, 16, 20, 22]);
    assert_eq!(gpu.counters()?.memory_in_use, 32);
    Ok(())
}

#[test]
fn smoke_barriers_shuffles_and_more_than_48_kib_of_shared_memory_work() -> Result<(), Error> {
    let gpu = testing::device();
    let mut values = gpu.upload(&counting(192))?;
    let launch = Launch::new(&gpu, 3, 64);
    // SAFETY: there is one value for each thread, and the shared memory has that many words.
    unsafe {
        probes(&gpu).reverse_blocks(launch.shared_bytes(80_000), &mut values, 20_000)?;
        probes(&gpu).rotate_lanes(launch, &mut values)?;
    }
    let expected: Vec<u32> = (0..192).map(|i| (i / 32 * 32 + (i + 1) % 32) ^ 63).collect();
    assert_eq!(values.download()?, expected);
    Ok(())
}

#[test]
fn the_min_spec_gpu_has_99_kib_of_shared_memory() -> Result<(), Error> {
    let gpu = testing::private_min_spec();
    assert_eq!(gpu.info().capability.to_string(), "8.0");
    let mut values = gpu.upload(&counting(32))?;
    let [fits, exceeds] = [99, 100].map(|kib: u32| {
        let launch = Launch::new(&gpu, 1, 32).shared_bytes(kib as usize * 1024);
        // SAFETY: there is one value for each thread, and the shared memory has that many words.
        unsafe { probes(&gpu).reverse_blocks(launch, &mut values, kib * 256) }
    });
    assert!(matches!((fits, exceeds), (Ok(()), Err(Error::Invalid { .. }))));
    assert_eq!(values.download()?, Vec::from_iter((0..32).rev()));
    Ok(())
}

#[test]
fn smoke_inlined_tables_may_be_shorter_or_longer_than_their_capacity() -> Result<(), Error> {
    let gpu = testing::device();
    let (cells, mut sums) = (gpu.upload(&counting(6))?, gpu.alloc(2)?);
    let (launch, columns) = (Launch::new(&gpu, 1, 2), cells.view().chunks(2)?);
    // SAFETY: there are three columns and weights, and a row for each thread.
    unsafe { probes(&gpu).weighted_sum(launch, &mut sums, &columns[..], &[1, 10, 100][..])? };
    assert_eq!(sums.download()?, [420, 531]);
    Ok(())
}

#[test]
fn streams_wait_for_conflicting_work() -> Result<(), Error> {
    let first = testing::device();
    let (second, kernels) = (first.new_stream()?, probes(&first));
    let slow = Launch::new(&first, 1, 32);
    let (mut source, mut copy) = (second.upload(&counting(32))?, first.zeros(32)?);

    // SAFETY: there is one value for each thread.
    unsafe { kernels.slow_copy(slow, &mut copy, &source, 1 << 20)? };
    source.view_mut().zero()?;
    assert_eq!(copy.view().on(&second).download()?, counting(32), "write after read");

    source.view_mut().write(&[7; 32])?;
    // SAFETY: as above.
    unsafe { kernels.slow_copy(slow, &mut copy, &source, 1 << 20)? };
    drop(source);
    let _reuse = second.zeros::<u32>(32)?;
    assert_eq!(copy.download()?, [7; 32], "free after read");
    Ok(())
}

#[test]
fn a_fork_downloads_what_was_written_before_it_and_after_it() -> Result<(), Error> {
    let gpu = testing::device();
    let (kernels, slow) = (probes(&gpu), Launch::new(&gpu, 1, 32));
    // A download of several staging slots touches its pages while it waits for the kernel.
    let expected = [counting(32), vec![0; 1 << 21]].concat();
    let source = gpu.upload(&counting(32))?;
    let (mut before, mut after) = (gpu.zeros(expected.len())?, gpu.zeros(expected.len())?);

    // SAFETY: there is a value for each thread.
    unsafe { kernels.slow_copy(slow, &mut before, &source, 1 << 22)? };
    let fork = gpu.fork()?;
    // SAFETY: as above.
    unsafe { kernels.slow_copy(slow, &mut after, &source, 1 << 22)? };
    assert!(before.view().on(&fork).download()? == expected, "written before the fork");
    assert!(after.view().on(&fork).download()? == expected, "written after the fork");
    Ok(())
}

#[test]
fn bad_shapes_and_foreign_devices_are_refused() -> Result<(), Error> {
    let (gpu, foreign) = (testing::device(), testing::private_device());
    let mut values = gpu.upload(&counting(4))?;
    let out_of_range = |min, max, got| InvalidKind::OutOfRange { min, max, got };
    let max_shared_bytes = gpu.info().shared_memory as u64;
    for (launch, kind) in [
        (Launch::new(&gpu, 1 << 31, 32), out_of_range(0, (1 << 31) - 1, 1 << 31)),
        (Launch::new(&gpu, 1, 1025), out_of_range(1, 1024, 1025)),
        (Launch::covering(&gpu, 1, 0), out_of_range(1, 1024, 0)),
        (
            Launch::new(&gpu, 1, 32).shared_bytes(1 << 20),
            out_of_range(0, max_shared_bytes, 1 << 20),
        ),
        (Launch::new(&foreign, 1, 32), InvalidKind::WrongDevice),
    ] {
        // SAFETY: the length is that of the buffer.
        let result = unsafe { probes(&gpu).add_scaled(launch, &mut values, None, 4) };
        assert_eq!(invalid_kind(result), kind, "{launch:?}");
    }
    assert_eq!(values.download()?, counting(4));
    Ok(())
}

#[test]
fn a_compile_error_names_its_line() {
    let broken = Program::new(Source::new("broken.cu", "\nint x = no_such_name;")).define("A", 1);
    let message = Probes::load(&testing::device(), &broken).unwrap_err().to_string();
    assert!(message.contains("broken.cu(2)") || message.contains("broken.cu:2"), "{message}");
}

#[test]
#[ignore = "needs a GPU"]
fn device_time_is_measured_on_request() -> Result<(), Error> {
    let gpu = testing::gpu();
    let (source, mut copy) = (gpu.zeros(32)?, gpu.zeros(32)?);
    for (timing, kernels_timed) in [(Timing::Off, 0), (Timing::PerKernel, 1)] {
        gpu.set_timing(timing);
        // SAFETY: there is one value for each thread.
        unsafe { probes(&gpu).slow_copy(Launch::new(&gpu, 1, 32), &mut copy, &source, 1 << 20)? };
        assert_eq!(gpu.counters()?.device_time.len(), kernels_timed);
    }
    assert!(gpu.counters()?.device_time["slow_copy"].as_micros() > 500);
    Ok(())
}

#[test]
fn halves_written_from_two_threads_both_arrive() -> Result<(), Error> {
    let gpu = testing::device();
    let (streams, ones) = ([gpu.new_stream()?, gpu.new_stream()?], vec![1u8; 5 << 20]);
    for _ in 0..4 {
        let mut buffer = gpu.zeros::<u8>(2 * ones.len())?;
        let (front, back) = buffer.view_mut().split_at(ones.len())?;
        std::thread::scope(|scope| {
            scope.spawn(|| front.on(&streams[0]).write(&ones).unwrap());
            scope.spawn(|| back.on(&streams[1]).write(&ones).unwrap());
        });
        assert!(!buffer.download()?.contains(&0));
    }
    Ok(())
}
