//! The memory behind columns.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use limbwise_runtime::{Buffer, Plain, Result};

use crate::Gpu;
use crate::ops::Samples;

static MADE: AtomicU64 = AtomicU64::new(0);

/// Columns that were made together, end to end. stwo asks for one value of one column at a time,
/// and then for the same of the others, so a slab answers for all at once. It never changes.
#[derive(Debug)]
pub(crate) struct Slab {
    /// How many were made before.
    pub(crate) serial: u64,
    pub(crate) gpu: Gpu,
    pub(crate) words: Buffer<u32>,
    pub(crate) layout: Layout,
    pub(crate) samples: Samples,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Of one length.
    Columns,
    /// An unused node, and the layers of a tree with this hash from the root down.
    Tree(TypeId),
}

impl Slab {
    pub(crate) fn new<T: Plain>(gpu: &Gpu, buffer: Buffer<T>, layout: Layout) -> Result<Arc<Self>> {
        let serial = MADE.fetch_add(1, Ordering::Relaxed);
        let (gpu, words, samples) = (gpu.clone(), buffer.cast()?, Samples::default());
        Ok(Arc::new(Self { serial, gpu, words, layout, samples }))
    }

    pub(crate) fn count() -> u64 {
        MADE.load(Ordering::Relaxed)
    }
}
