//! The options `--device` and `--max-device-memory`.

use anyhow::Result;
use bytesize::ByteSize;
use limbwise_engine::{DeviceChoice, Devices};

use crate::progress::Progress;
use crate::tell;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// auto takes the CPU for a small set-up or if no GPU is usable, and otherwise a GPU
    #[arg(long, value_name = "auto|cpu|cuda:N[,cuda:N...]", default_value = "auto")]
    #[arg(value_parser = parse_choice)]
    pub(crate) device: DeviceChoice,
    /// The most that buffers may take on each device, such as 8GiB [default: what is free]
    #[arg(long, value_name = "BYTES")]
    max_device_memory: Option<ByteSize>,
}

fn parse_choice(text: &str) -> Result<DeviceChoice, &'static str> {
    let ordinal = |gpu: &str| gpu.trim().strip_prefix("cuda:")?.parse().ok();
    match text {
        "auto" => Some(DeviceChoice::Auto),
        "cpu" => Some(DeviceChoice::Cpu),
        _ => text.split(',').map(ordinal).collect::<Option<_>>().map(DeviceChoice::Cuda),
    }
    .ok_or("expected auto, cpu or cuda:N, such as cuda:0, or a list such as cuda:0,cuda:1")
}

impl Options {
    /// Opens the devices, and tells the user if `auto` falls back to the CPU for the `activity`.
    pub(crate) fn open(&self, activity: &str, progress: &Progress) -> Result<Devices> {
        let devices =
            self.device.open(self.max_device_memory.map(|size| size.as_u64() as usize))?;
        if let Devices::Cpu { reason: Some(reason) } = &devices {
            progress.suspend(|| tell(format_args!("{activity} on the CPU: {reason}")));
        }
        Ok(devices)
    }
}
