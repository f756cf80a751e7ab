//! Chooses the GPUs that prove, or the CPU.

use std::thread;
use std::time::Duration;

use limbwise_runtime::Device;

use crate::{Error, Result};

/// `Auto` leaves a job of up to this duration to the CPU. Creating a CUDA context and loading cached
/// kernels takes about as long, and compiling them takes twenty times as long.
const SHORT_JOB: Duration = Duration::from_millis(500);

/// Where a caller wants its proofs to be made.
///
/// # Examples
///
/// ```
/// use limbwise_engine::{DeviceChoice, Devices};
///
/// match DeviceChoice::Auto.open(None)? {
///     Devices::Gpus(gpus) => println!("Proving on {}", gpus[0].info().name),
///     Devices::Cpu { reason } => println!("Proving on the CPU: {}", reason.unwrap()),
/// }
/// # Ok::<(), limbwise_engine::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceChoice {
    /// The first GPU that opens, or the CPU if none does. Ask [`Self::prefers_cpu_for`] first, as a short
    /// job ends on the CPU before a GPU is open.
    Auto,
    /// The CPU.
    Cpu,
    /// The GPUs with these CUDA ordinals. A GPU that is listed twice is opened twice, and each
    /// entry then has its own buffers and streams.
    Cuda(Vec<usize>),
}

/// The devices on which a [`Prover`](crate::Prover) works.
#[derive(Clone, Debug)]
pub enum Devices {
    /// Open GPUs. One prover divides each of its proofs among 1, 2, 4 or 8 of them.
    Gpus(Vec<Device>),
    /// The CPU.
    Cpu {
        /// Why no GPU is used, or `None` if the caller asked for the CPU.
        reason: Option<limbwise_runtime::Error>,
    },
}

impl DeviceChoice {
    /// Returns the number of devices that are asked for. The CPU counts as one.
    pub fn count(&self) -> usize {
        match self {
            Self::Auto | Self::Cpu => 1,
            Self::Cuda(ordinals) => ordinals.len(),
        }
    }

    /// Returns whether the choice is [`Self::Auto`], and this host's cores would finish a job about
    /// as soon as a GPU could start it. `work` estimates the job's time on one core.
    pub fn prefers_cpu_for(&self, work: Duration) -> bool {
        let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        *self == Self::Auto && work / cores <= SHORT_JOB
    }

    /// Opens the devices. That takes hundreds of milliseconds, so read the key on another thread.
    ///
    /// The buffers on each device are limited to `max_memory` bytes, and to an equal share of the
    /// GPU's free memory if the GPU is listed several times.
    ///
    /// # Errors
    ///
    /// [`Error::DeviceUnavailable`] if a GPU of [`Self::Cuda`] does not open, and [`Error::Device`]
    /// or [`Error::DeviceLost`] if an open GPU does not report its free memory.
    pub fn open(&self, max_memory: Option<usize>) -> Result<Devices> {
        let gpus_and_sharers = match self {
            Self::Cpu => return Ok(Devices::Cpu { reason: None }),
            Self::Auto => match first_usable_gpu() {
                Ok(gpu) => vec![(gpu, 1)],
                Err(reason) => return Ok(Devices::Cpu { reason: Some(reason) }),
            },
            Self::Cuda(ordinals) => {
                let open = |&ordinal: &usize| {
                    let gpu = Device::open(ordinal)
                        .map_err(|source| Error::DeviceUnavailable { ordinal, source })?;
                    Ok((gpu, ordinals.iter().filter(|&&other| other == ordinal).count()))
                };
                ordinals.iter().map(open).collect::<Result<_>>()?
            }
        };
        let limit = |(gpu, sharers): (Device, usize)| {
            let share = gpu.free_memory()? / sharers;
            gpu.set_memory_limit(Some(share.min(max_memory.unwrap_or(usize::MAX))));
            Ok(gpu)
        };
        gpus_and_sharers.into_iter().map(limit).collect::<Result<_>>().map(Devices::Gpus)
    }
}

impl Devices {
    /// Separates the GPUs, so that each can have its own prover and work on other witnesses.
    pub fn split(self) -> Vec<Self> {
        match self {
            Self::Gpus(gpus) => gpus.into_iter().map(|gpu| Self::Gpus(vec![gpu])).collect(),
            cpu @ Self::Cpu { .. } => vec![cpu],
        }
    }
}

/// If no GPU opens, the error is that of GPU 0.
fn first_usable_gpu() -> limbwise_runtime::Result<Device> {
    Device::open(0).or_else(|reason| {
        (1..Device::count()?).find_map(|ordinal| Device::open(ordinal).ok()).ok_or(reason)
    })
}
