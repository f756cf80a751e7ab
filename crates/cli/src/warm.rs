//! `limbwise warm`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use limbwise_engine::Devices;
use limbwise_runtime::KernelCache;

use crate::progress::Progress;
use crate::{device, input, tell};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Groth16 or PLONK keys of snarkjs
    #[arg(value_name = "CIRCUIT.zkey", required = true)]
    keys: Vec<PathBuf>,
    #[command(flatten)]
    devices: device::Options,
    /// Print each step on stderr
    #[arg(short, long)]
    verbose: bool,
}

pub(crate) fn run(Arguments { keys, devices, verbose }: &Arguments) -> Result<()> {
    let headers: Vec<_> =
        keys.iter().map(|key| input::key_header(key, None)).collect::<Result<_>>()?;
    let cache = KernelCache::from_env();
    if let Err(error) = cache.check() {
        bail!(
            "the kernel cache cannot be used: {error}; set LIMBWISE_CACHE to a folder of your own"
        );
    }
    let progress = Progress::printing_steps(*verbose);
    let devices = match devices.device.open(None)? {
        Devices::Cpu { reason: Some(reason) } => bail!("kernels are compiled for a GPU: {reason}"),
        Devices::Cpu { reason: None } => bail!("the CPU needs no kernels"),
        gpus => gpus,
    };
    headers.iter().try_for_each(|header| header.warm(&devices))?;
    drop(progress);
    let folder = cache.folder().unwrap_or("".as_ref());
    tell(format_args!("The kernels are in {}.", folder.display()));
    Ok(())
}
