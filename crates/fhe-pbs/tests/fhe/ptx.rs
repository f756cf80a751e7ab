//! Tests the inline PTX against its portable fallback, which the emulator runs instead.
#![expect(unsafe_code, reason = "a kernel launch")]

use limbwise_fixtures::uniform;
use limbwise_runtime::{
    Device, Headers, Launch, Program, Result, Source, kernels, source, testing,
};

kernels! {
    struct Products {
        fn run_both(ptx: *mut [i32; 4], portable: *mut [i32; 4], a: *const u8, b: *const u8);
        fn run_both_real(ptx: *mut f64, portable: *mut f64, a: *const f64, b: *const f64);
    }
}

fn load(gpu: &Device) -> Result<Products> {
    let program = Program::new(Source::new("ptx.cu", include_str!("ptx.cu")));
    Products::load(gpu, &program.with(Headers::warps().include([source!("core/ptx.cuh")])))
}

#[test]
#[ignore = "needs a GPU"]
fn int8_mma_equals_its_fallback_on_edge_cases() -> Result<()> {
    let (gpu, threads) = (testing::gpu(), 4096);
    let kernels = load(&gpu)?;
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

/// Sums of these values round and cancel, so they reveal the order of the additions.
#[test]
#[ignore = "needs a GPU"]
fn f64_mma_equals_its_fallback_on_edge_cases() -> Result<()> {
    let (gpu, threads) = (testing::gpu(), 4096);
    let [a, b] = [4, 2].map(|len| {
        let picks = uniform::<u64>(len as u64, len * threads).into_iter().map(|pick| {
            let random = pick as i64 as f64;
            [0.0, 1.0, -1.0, f64::EPSILON, random, random / 2f64.powi(63)][pick as usize % 6]
        });
        gpu.upload(&Vec::from_iter(picks))
    });
    let (mut ptx, mut portable) = (gpu.alloc(4 * threads)?, gpu.alloc(4 * threads)?);
    let launch = Launch::covering(&gpu, threads, 64);
    // SAFETY: each thread has its fragments, and room for its sums.
    unsafe { load(&gpu)?.run_both_real(launch, &mut ptx, &mut portable, &a?, &b?)? };
    assert!(ptx.download()? == portable.download()?);
    Ok(())
}
