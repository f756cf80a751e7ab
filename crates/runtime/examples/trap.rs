//! Makes a kernel fail, and checks that every later call says so.
//!
//! It is no test, because the driver reports the fault to the host, whose monitoring may take that
//! for a bad card. Run it only on a machine of your own.
#![expect(unsafe_code, reason = "it launches a kernel")]

use limbwise_runtime::{Device, Error, Launch, Program, Result, Source, kernels};

kernels! {
    struct Trap {
        fn fail();
    }
}

fn main() -> Result<()> {
    let (gpu, program) =
        (Device::open(0)?, Program::new(Source::new("trap.cu", include_str!("trap.cu"))));
    let trap = Trap::load(&gpu, &program)?;
    let (buffer, pinned) = (gpu.upload(&[1u32])?, gpu.alloc_pinned::<u32>(1)?);
    // SAFETY: it touches no memory.
    unsafe { trap.fail(Launch::new(&gpu, 1, 32))? };
    for outcome in [
        gpu.synchronize(),
        buffer.download().map(drop),
        gpu.upload(&[1u32]).map(drop),
        Trap::load(&gpu, &program.define("ANOTHER", 1)).map(drop),
        Device::open(0).and_then(|again| again.upload(&[1u32])).map(drop),
    ] {
        assert!(matches!(outcome, Err(Error::Faulted { .. })), "{outcome:?}");
    }
    drop((buffer, pinned));
    assert_eq!(gpu.counters()?.memory_in_use, 0);
    Ok(())
}
