//! The inline PTX against its portable twin, on which the emulator's results rest.
#![expect(unsafe_code, reason = "a kernel launch")]

use limbwise_fixtures::uniform;
use limbwise_runtime::{Headers, Launch, Program, Result, Source, kernels, source, testing};

kernels! {
    struct Products {
        fn run_both(ptx: *mut [i32; 4], portable: *mut [i32; 4], a: *const u8, b: *const u8);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn ptx_equals_its_twin_on_edge_bytes() -> Result<()> {
    let (gpu, threads) = (testing::gpu(), 4096);
    let program = Program::new(Source::new("ptx.cu", include_str!("ptx.cu")));
    let kernels =
        Products::load(&gpu, &program.with(Headers::default().include([source!("ptx.cuh")])))?;
    let [a, b] = [16, 8].map(|bytes| {
        let picks = uniform::<u8>(bytes as u64, bytes * threads).into_iter();
        gpu.upload(&Vec::from_iter(
            picks.map(|pick| [0, 1, 127, 128, 255, pick][pick as usize % 6]),
        ))
    });
    let (mut ptx, mut portable) = (gpu.alloc(threads)?, gpu.alloc(threads)?);
    // SAFETY: each thread has its fragments, and room for its sums.
    unsafe {
        kernels.run_both(Launch::covering(&gpu, threads, 64), &mut ptx, &mut portable, &a?, &b?)?
    };
    assert_eq!(ptx.download()?, portable.download()?);
    Ok(())
}
