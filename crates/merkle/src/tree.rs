//! A tree on the device.

use limbwise_runtime::{Buffer, Device, Error, Result, View, ViewMut};

use crate::Hash;

/// Every layer of a Merkle tree, on the device.
#[derive(Debug)]
pub struct Tree<H: Hash> {
    /// Node `i` has the children `2i` and `2i + 1`. Node 0 is unused.
    pub(crate) heap: Buffer<H::Digest>,
    pub(crate) kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Lifted,
    Mixed,
}

impl<H: Hash> Tree<H> {
    pub(crate) fn alloc(device: &Device, log_size: u32, kind: Kind) -> Result<Self> {
        Ok(Self { heap: device.alloc(2 << log_size)?, kind })
    }

    /// The logarithm of the number of its leaves.
    pub fn log_size(&self) -> u32 {
        self.heap.len().ilog2() - 1
    }

    /// Waits for the root.
    pub fn root(&self) -> Result<H::Digest> {
        Ok(self.layer(0)?.download()?[0])
    }

    /// The layer of `2^log_size` nodes.
    pub fn layer(&self, log_size: u32) -> Result<View<'_, H::Digest>> {
        if log_size > self.log_size() {
            let expected = format_args!("0 to {}", self.log_size());
            return Err(Error::invalid("log size of a layer", expected, log_size));
        }
        self.heap.slice(1 << log_size..2 << log_size)
    }

    /// An unwritten node, and then the layers from the root down.
    #[doc(hidden)]
    pub fn into_heap(self) -> Buffer<H::Digest> {
        self.heap
    }

    /// A layer to write, and the one below unless it is the leaves.
    pub(crate) fn layer_and_children(
        &mut self,
        log_size: u32,
    ) -> Result<LayerAndChildren<'_, H::Digest>> {
        let len = 1 << log_size;
        let (above, below) = self.heap.view_mut().split_at(2 * len)?;
        let children = (!below.is_empty()).then(|| below.into_slice(..2 * len)).transpose()?;
        Ok((above.into_slice(len..)?, children))
    }
}

type LayerAndChildren<'a, D> = (ViewMut<'a, D>, Option<ViewMut<'a, D>>);
