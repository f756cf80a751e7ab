//! `--device`.

use std::str::FromStr;

use anyhow::{Context, Result};
use limbwise_runtime::Device;

use crate::progress::Progress;
use crate::tell;

#[derive(Clone, Copy)]
pub(crate) enum Choice {
    Auto,
    Cpu,
    Cuda(usize),
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Some(Self::Auto),
            "cpu" => Some(Self::Cpu),
            _ => {
                text.strip_prefix("cuda:").and_then(|ordinal| ordinal.parse().ok()).map(Self::Cuda)
            }
        }
        .ok_or("expected auto, cpu or cuda:N, such as cuda:0")
    }
}

impl Choice {
    /// `None` is the CPU.
    pub(crate) fn open(self, progress: &Progress) -> Result<Option<Device>> {
        match self {
            Self::Cpu => Ok(None),
            Self::Cuda(ordinal) => {
                Device::open(ordinal).map(Some).with_context(|| format!("cuda:{ordinal}"))
            }
            Self::Auto => Ok(first_usable()
                .inspect_err(|reason| {
                    progress.aside(|| tell(format_args!("Proving on the CPU: {reason}")))
                })
                .ok()),
        }
    }
}

/// If none opens, the reason is the first card's.
fn first_usable() -> limbwise_runtime::Result<Device> {
    Device::open(0).or_else(|reason| {
        (1..Device::count()?).find_map(|ordinal| Device::open(ordinal).ok()).ok_or(reason)
    })
}
