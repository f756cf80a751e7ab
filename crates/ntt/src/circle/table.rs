//! A table of twiddles. `twiddles.cuh` has its layout.

use std::sync::Arc;

use limbwise_field_cuda::{CM31, CircleDomain, CirclePoint, Element, M31};
use limbwise_runtime::{Buffer, Device, Headers, Launch, Program, Result, View, kernels, source};

use super::Direction;

/// The y of a row is looked up as the x of another among its eight.
const LEAST_LOG_SIZE: u32 = 3;

kernels! {
    pub(super) struct Kernels {
        fn fill_twiddles(table: *mut u32, generator: CM31, first_index: u32, log_size: u32, invert: u32);
    }
}

pub(super) fn program() -> Program {
    Program::new(source!("circle/table.cu")).with(M31::headers())
}

#[derive(Debug)]
pub(super) struct Table {
    first_index: u32,
    log_size: u32,
    direction: Direction,
    entries: Buffer<u32>,
}

/// The two fields of `limbwise::Twiddles` in device code.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Twiddles {
    table: Arc<Table>,
    first_row: u32,
}

impl Twiddles {
    /// What a program needs to include `limbwise/circle/twiddles.cuh`.
    pub fn headers() -> Headers {
        M31::headers().include([source!("circle/twiddles.cuh" in "limbwise")])
    }

    pub fn table(&self) -> View<'_, u32> {
        self.table.entries.view()
    }

    pub fn first_row(&self) -> u32 {
        self.first_row
    }
}

impl Table {
    pub(super) fn new(
        kernels: &Kernels,
        device: &Device,
        domain: CircleDomain,
        direction: Direction,
    ) -> Result<Arc<Self>> {
        let (first_index, log_size) = (domain.first_index(), domain.log_size().max(LEAST_LOG_SIZE));
        let mut entries = device.alloc(1 << (log_size - 1))?;
        let (launch, CirclePoint { x, y }) =
            (Launch::covering(device, entries.len(), 256), CirclePoint::at(1));
        let invert = u32::from(direction == Direction::Interpolate);
        // SAFETY: the kernel writes `2^(log_size - 1)` entries.
        unsafe {
            kernels.fill_twiddles(
                launch,
                &mut entries,
                CM31::new(x, y),
                first_index,
                log_size,
                invert,
            )?;
        }
        Ok(Arc::new(Self { first_index, log_size, direction, entries }))
    }

    pub(super) fn bytes(&self) -> usize {
        self.entries.len() * size_of::<u32>()
    }

    /// The twiddles of the domain that it was made for.
    pub(super) fn whole(self: Arc<Self>) -> Twiddles {
        Twiddles { first_row: 1 << self.log_size, table: self }
    }

    /// Those of a domain, if that is a prefix of this table's domain doubled some times.
    pub(super) fn find(
        self: &Arc<Self>,
        domain: CircleDomain,
        direction: Direction,
    ) -> Option<Twiddles> {
        let doublings = self.doublings(domain.first_index(), domain.log_size(), direction)?;
        Some(Twiddles { table: self.clone(), first_row: 1 << (self.log_size - doublings) })
    }

    pub(super) fn contains(&self, other: &Self) -> bool {
        self.doublings(other.first_index, other.log_size, other.direction).is_some()
    }

    fn doublings(&self, first_index: u32, log_size: u32, direction: Direction) -> Option<u32> {
        let most = self.log_size.checked_sub(log_size.max(LEAST_LOG_SIZE))?;
        // Indices are modulo 2^31, so the top bit is shifted out on both sides.
        let leads_there = |doublings: &u32| self.first_index << doublings << 1 == first_index << 1;
        (0..=most).find(leads_there).filter(|_| direction == self.direction)
    }
}
