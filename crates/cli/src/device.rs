//! `--device` and `--max-device-memory`.

use std::str::FromStr;

use anyhow::{Context, Result};
use bytesize::ByteSize;
use limbwise_runtime::Device;

use crate::progress::Progress;
use crate::tell;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// auto takes a GPU if one is usable, and otherwise the CPU
    #[arg(long, value_name = "auto|cpu|cuda:N[,cuda:N...]", default_value = "auto")]
    device: Choice,
    /// The most that buffers may take on each device, such as 8GiB [default: what is free]
    #[arg(long, value_name = "BYTES")]
    max_device_memory: Option<ByteSize>,
}

#[derive(Clone)]
enum Choice {
    Auto,
    /// None at all is the CPU.
    Cards(Vec<usize>),
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ordinal = |card: &str| card.trim().strip_prefix("cuda:")?.parse().ok();
        match text {
            "auto" => Some(Self::Auto),
            "cpu" => Some(Self::Cards(Vec::new())),
            _ => text.split(',').map(ordinal).collect::<Option<_>>().map(Self::Cards),
        }
        .ok_or("expected auto, cpu or cuda:N, such as cuda:0, or a list such as cuda:0,cuda:1")
    }
}

impl Options {
    /// How many devices, or CPUs, are asked for.
    pub(crate) fn count(&self) -> usize {
        match &self.device {
            Choice::Auto => 1,
            Choice::Cards(ordinals) => ordinals.len().max(1),
        }
    }

    /// Each with its limit set. None at all is the CPU.
    pub(crate) fn open(&self, progress: &Progress) -> Result<Vec<Device>> {
        let open = |ordinal| Device::open(ordinal).with_context(|| format!("cuda:{ordinal}"));
        let devices: Vec<_> = match &self.device {
            Choice::Cards(ordinals) => {
                let entries = |ordinal| ordinals.iter().filter(|&&other| other == ordinal).count();
                ordinals
                    .iter()
                    .map(|&card| Ok((open(card)?, entries(card))))
                    .collect::<Result<_>>()?
            }
            Choice::Auto => {
                let say = |reason: &_| {
                    progress.aside(|| tell(format_args!("Proving on the CPU: {reason}")))
                };
                first_usable().inspect_err(say).map(|device| (device, 1)).into_iter().collect()
            }
        };
        let asked = self.max_device_memory.map_or(usize::MAX, |size| size.as_u64() as usize);
        let limited = |(device, entries): (Device, usize)| {
            device.set_memory_limit(Some(asked.min(device.free_memory()? / entries)));
            Ok(device)
        };
        devices.into_iter().map(limited).collect()
    }
}

/// If none opens, the reason is the first card's.
fn first_usable() -> limbwise_runtime::Result<Device> {
    Device::open(0).or_else(|reason| {
        (1..Device::count()?).find_map(|ordinal| Device::open(ordinal).ok()).ok_or(reason)
    })
}
