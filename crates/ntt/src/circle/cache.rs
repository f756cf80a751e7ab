//! The tables of twiddles that were used last.

use std::collections::VecDeque;
use std::sync::Arc;

use limbwise_field_cuda::CircleDomain;
use limbwise_runtime::{Device, Result};
use parking_lot::Mutex;

use super::table::{self, Table};
use super::{Direction, Twiddles};

#[derive(Debug)]
pub(super) struct Cache {
    device: Device,
    kernels: table::Kernels,
    kept: Mutex<Kept>,
}

#[derive(Debug)]
struct Kept {
    limit: usize,
    /// The least recently used first.
    tables: VecDeque<Arc<Table>>,
}

impl Cache {
    pub(super) fn new(device: &Device, limit: usize) -> Result<Self> {
        let kernels = table::Kernels::load(device, &table::program())?;
        Ok(Self {
            device: device.clone(),
            kernels,
            kept: Mutex::new(Kept { limit, tables: [].into() }),
        })
    }

    pub(super) fn set_limit(&self, limit: usize) {
        let mut kept = self.kept.lock();
        kept.limit = limit;
        kept.trim();
    }

    pub(super) fn get(&self, domain: CircleDomain, direction: Direction) -> Result<Twiddles> {
        let mut kept = self.kept.lock();
        let mut tables = kept.tables.iter().enumerate();
        let found = tables.find_map(|(place, table)| Some((place, table.find(domain, direction)?)));
        if let Some((place, twiddles)) = found {
            kept.tables.make_contiguous()[place..].rotate_left(1);
            return Ok(twiddles);
        }
        let table = Table::new(&self.kernels, &self.device, domain, direction)?;
        if table.bytes() <= kept.limit {
            kept.tables.retain(|other| !table.contains(other));
            kept.tables.push_back(table.clone());
            kept.trim();
        }
        Ok(table.whole())
    }
}

impl Kept {
    fn trim(&mut self) {
        let mut bytes: usize = self.tables.iter().map(|table| table.bytes()).sum();
        while bytes > self.limit {
            bytes -= self.tables.pop_front().map_or(0, |oldest| oldest.bytes());
        }
    }
}
