//! Scattered words of many arrays, in one transfer.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::log_len;
use limbwise_runtime::{Device, Error, Launch, Plain, Program, Result, View, kernels, source};

use crate::THREADS;

kernels! {
    pub(crate) struct Kernels {
        fn gather(
            picked: *mut u32,
            arrays: *const *const u32,
            layouts: *const [u64; 3],
            positions: *const u32,
            count: u64,
            log_domain: u32,
        );
    }
}

pub(crate) fn program() -> Program {
    Program::new(source!("gather.cu")).define("THREADS", THREADS)
}

/// An array as a power of two of equal groups.
#[derive(Clone, Copy, Debug)]
pub struct Groups<'a> {
    words: View<'a, u32>,
    log_groups: u32,
}

impl<'a> Groups<'a> {
    /// Groups of `2^log_group` elements, or one of all if they are fewer.
    pub fn new<T: Plain>(array: View<'a, T>, log_group: u32) -> Result<Self> {
        let log_groups = log_len("elements to open", array.len())?.saturating_sub(log_group);
        Ok(Self { words: array.cast()?, log_groups })
    }

    /// The logarithm of their number.
    pub fn log_groups(&self) -> u32 {
        self.log_groups
    }

    /// The words in a group.
    pub fn words(&self) -> usize {
        self.words.len() >> self.log_groups
    }
}

/// The kernel behind openings.
#[derive(Clone, Debug)]
pub struct Gather {
    device: Device,
    kernels: Kernels,
}

impl Gather {
    /// Compiles the kernel for a device, or finds it in the cache.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { device: device.clone(), kernels: Kernels::load(device, &program())? })
    }

    /// Array by array, a group for each position: the one that lies as far along the array as the
    /// position does along a domain of `2^log_domain`.
    pub fn download(
        &self,
        arrays: &[Groups],
        positions: &[usize],
        log_domain: u32,
    ) -> Result<Vec<u32>> {
        let size = 1usize << log_domain.min(31);
        if let Some(position) = positions.iter().find(|&&position| position >= size) {
            return Err(Error::invalid("position", format_args!("one below {size}"), position));
        }
        let positions: Vec<u32> = positions.iter().map(|&position| position as u32).collect();
        let mut total = 0usize;
        let layouts = arrays.iter().map(|array| {
            let first = total;
            total = total.saturating_add(array.words().saturating_mul(positions.len()));
            [first as u64, array.words() as u64, array.log_groups.into()]
        });
        let layouts: Vec<_> = layouts.collect();
        let arrays: Vec<_> = arrays.iter().map(|array| array.words).collect();

        let (mut picked, count) = (self.device.alloc(total)?, positions.len() as u64);
        let launch = Launch::new(&self.device, arrays.len(), THREADS);
        // SAFETY: a position within the domain picks a group within its array, and all have room.
        unsafe {
            self.kernels.gather(
                launch,
                &mut picked,
                &arrays[..],
                &layouts[..],
                &positions[..],
                count,
                size.ilog2(),
            )?;
        }
        picked.download()
    }
}
