//! The one way from a device to another.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::allocation::{Access, in_order};
use crate::driver::Memory;
use crate::stream::Stream;
use crate::{Error, Plain, Result, View, ViewMut};

/// A copy between two views of one length, on any two devices.
#[derive(Debug)]
pub struct Transfer<'a, T> {
    /// What is sent.
    pub from: View<'a, T>,
    /// Where it is received.
    pub to: ViewMut<'a, T>,
}

/// Queues a group of transfers as peer copies. Each is ordered on the streams of both its views,
/// and none waits for another that goes elsewhere.
///
/// That is the contract of NCCL's `ncclSend` and `ncclRecv` in one group.
pub fn exchange<'a, T: Plain>(transfers: impl IntoIterator<Item = Transfer<'a, T>>) -> Result<()> {
    let mut transfers = Vec::from_iter(transfers);
    transfers.iter().try_for_each(Transfer::check)?;
    transfers.retain(|transfer| !transfer.to.is_empty());
    let (local, remote): (Vec<_>, Vec<_>) = transfers.into_iter().partition(Transfer::is_local);

    let mut known = BTreeSet::new();
    let links = remote.iter().map(Transfer::streams);
    let links: Vec<_> = links.filter(|link| known.insert(link.map(Arc::as_ptr))).collect();
    let touch_sources = || {
        remote.iter().try_for_each(|Transfer { from, .. }| {
            in_order(&from.device().stream, &[(from.allocation, Access::Read)], || Ok(()))
        })
    };

    // Senders wait for what writes the sources, and receivers for the senders.
    touch_sources()?;
    for [sender, receiver] in &links {
        sender.context.driver.admit(receiver.context.driver.as_peer())?;
        wait(receiver, sender)?;
    }
    let copied = remote.iter().try_for_each(Transfer::copy_between_devices);
    // Senders wait in turn, so that nothing overwrites or frees a source that is being read.
    links.iter().try_for_each(|[sender, receiver]| wait(sender, receiver))?;
    touch_sources().and(copied)?;
    local.into_iter().try_for_each(|Transfer { from, mut to }| to.copy_from(from))
}

fn wait(stream: &Stream, other: &Stream) -> Result<()> {
    stream.context.driver.wait_for_peer(stream.id, other.context.driver.as_peer(), other.id)
}

impl<'a, T: Plain> Transfer<'a, T> {
    fn streams(&self) -> [&'a Arc<Stream>; 2] {
        [&self.from.device().stream, &self.to.device().stream]
    }

    fn is_local(&self) -> bool {
        self.from.device().shares_memory_with(self.to.device())
    }

    fn check(&self) -> Result<()> {
        let [sender, receiver] = self.streams().map(|stream| stream.context.driver.as_peer());
        if sender.is_some() != receiver.is_some() {
            return Err(Error::invalid(
                "devices of a transfer",
                "two cards",
                "an emulator and a card",
            ));
        }
        Error::check_len("source of a transfer", self.to.len(), self.from.len())
    }

    fn copy_between_devices(&self) -> Result<()> {
        let (from, to, [sender, receiver]) = (self.from, self.to.0, self.streams());
        let (driver, bytes) = (&receiver.context.driver, to.bytes());
        let pinned = [from, to].iter().any(|view| view.allocation.memory == Memory::Pinned);
        in_order(receiver, &[(to.allocation, Access::Write)], || {
            let source = (sender.context.driver.as_peer(), from.address);
            // SAFETY: the lengths are equal, and `exchange` orders the source's other uses.
            unsafe {
                if pinned {
                    driver.copy(receiver.id, to.address, from.address, bytes)
                } else {
                    driver.copy_from_peer(receiver.id, to.address, source, bytes)
                }
            }
        })?;
        receiver.context.counters.lock().bytes_from_peers += bytes as u64;
        Ok(())
    }
}
