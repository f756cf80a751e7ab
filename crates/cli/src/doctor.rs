//! `limbwise doctor`. Each error of the runtime says how to mend its cause.

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use ark_bn254::{Fr, G1Affine};
use ark_ff::UniformRand;
use limbwise_host_ref as host;
use limbwise_msm::{Msm, Precompute};
use limbwise_ntt::{Ntt, Order};
use limbwise_runtime::{Device, DeviceInfo, KernelCache, Nvrtc, driver_version};
use rand::thread_rng;

use crate::progress::Progress;

const SELF_TEST_LOG_SIZE: u32 = 11;

/// Fails unless some card can prove.
pub(crate) fn run() -> Result<()> {
    let progress = Progress::start();
    let report = |part: &str, finding: Result<String>| {
        let line = match &finding {
            Ok(facts) => format!("ok       {part}: {facts}"),
            Err(problem) => format!("problem  {part}: {problem:#}"),
        };
        progress.aside(|| writeln!(io::stdout(), "{line}")).map(|()| finding.is_ok())
    };

    let has_driver = report("driver", driver())?;
    report("NVRTC", nvrtc())?;
    report("kernel cache", cache())?;
    let mut usable = false;
    // With no card, asking for the first one gives the error that says so.
    for ordinal in (0..Device::count().unwrap_or(0).max(1)).filter(|_| has_driver) {
        progress.step("testing a card");
        usable |= report(&format!("cuda:{ordinal}"), card(ordinal))?;
    }
    ensure!(usable, "no GPU is usable; `limbwise prove --device cpu` works meanwhile");
    Ok(())
}

fn driver() -> Result<String> {
    Ok(format!("for CUDA {}, with {} card(s)", driver_version()?, Device::count()?))
}

fn nvrtc() -> Result<String> {
    let nvrtc = Nvrtc::find()?;
    Ok(format!("{}, {}", nvrtc.version(), nvrtc.path().display()))
}

fn cache() -> Result<String> {
    let cache = KernelCache::from_env();
    let folder = cache.folder().map_or("none".into(), |folder| folder.display().to_string());
    let advice = "so every run compiles its kernels; set LIMBWISE_CACHE to a folder that can be";
    cache.check().with_context(|| format!("{folder} cannot be written, {advice}"))?;
    Ok(folder)
}

fn card(ordinal: usize) -> Result<String> {
    let DeviceInfo { name, capability, memory, .. } = DeviceInfo::of(ordinal)?;
    let facts = format!("{name}, compute capability {capability}, {} MiB", memory >> 20);
    let free = self_test(ordinal).with_context(|| facts.clone())?;
    Ok(format!("{facts}, {} MiB free; its NTT and MSM equal the CPU's", free >> 20))
}

/// Returns the free memory.
fn self_test(ordinal: usize) -> Result<usize> {
    let (gpu, mut rng) = (Device::open(ordinal)?, thread_rng());
    let ntt = Ntt::<Fr>::new(&gpu, SELF_TEST_LOG_SIZE)?;
    let pair = |_| (Fr::rand(&mut rng), G1Affine::rand(&mut rng));
    let (mut scalars, bases): (Vec<_>, Vec<_>) = (0..ntt.size()).map(pair).unzip();

    let mut uploaded = gpu.upload(&scalars)?;
    ntt.forward(&mut uploaded, Order::NaturalToNatural)?;
    let point = Msm::new(&gpu, &bases, Precompute::None)?.compute(&uploaded)?;
    host::ntt::forward(&mut scalars, ntt.root(), ntt.shift());
    let right = uploaded.download()? == scalars && point == host::msm::msm(&bases, &scalars);
    ensure!(right, "its results differ from the CPU's; check the card's health with nvidia-smi");
    Ok(gpu.free_memory()?)
}
