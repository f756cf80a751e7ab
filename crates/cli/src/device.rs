//! The options `--device` and `--max-device-memory`.

use std::time::Duration;

use anyhow::Result;
use bytesize::ByteSize;
use limbwise_engine::{DeviceChoice, Devices};

use crate::progress::Progress;
use crate::tell;

#[derive(Clone, clap::Args)]
pub(crate) struct Options {
    /// auto takes the CPU for a job that ends before a GPU would be open, or if no GPU is usable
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
    /// Opens the devices, unless `auto` leaves this much work to the CPU. Tells the user if `auto` finds
    /// no GPU for the `activity`.
    pub(crate) fn open_for(
        &self,
        work: Duration,
        activity: &str,
        progress: &Progress,
    ) -> Result<Devices> {
        if self.device.prefers_cpu_for(work) {
            progress.step("taking the CPU, as the job is small");
            return Ok(Devices::Cpu { reason: None });
        }
        progress.step("opening the device");
        let devices = self.open()?;
        if let Devices::Cpu { reason: Some(reason) } = &devices {
            progress.suspend(|| tell(format_args!("{activity} on the CPU: {reason}")));
        }
        Ok(devices)
    }

    pub(crate) fn open(&self) -> Result<Devices> {
        Ok(self.device.open(self.max_device_memory.map(|size| size.as_u64() as usize))?)
    }
}

pub(crate) fn describe(devices: &Devices) -> String {
    match devices {
        Devices::Gpus(gpus) => Vec::from_iter(gpus.iter().map(|gpu| &*gpu.info().name)).join(", "),
        Devices::Cpu { reason: Some(reason) } => format!("the CPU: {reason}"),
        Devices::Cpu { reason: None } => "the CPU".to_owned(),
    }
}
