//! A batch on the host, over several devices and in parts that fit them.

use std::{panic, thread};

use limbwise_runtime::{Error, Result};

use crate::ServerKey;

/// Gives each key an equal share of `items`, runs `work` on all shares at once, and returns its
/// results in the order of the items. The keys should be the same, each on its own device, though
/// two devices may be one card.
///
/// `work` uploads, computes and downloads. Whenever it runs out of device memory it is called again
/// on half as many items, so a batch may be larger than all cards together.
pub fn spread<Item: Sync, Output: Send>(
    keys: &[ServerKey],
    items: &[Item],
    work: impl Fn(&ServerKey, &[Item]) -> Result<Vec<Output>> + Sync,
) -> Result<Vec<Output>> {
    if keys.is_empty() {
        return Err(Error::invalid("keys to spread over", "at least one", 0));
    }
    let work = &work;
    let shares = keys.iter().zip(items.chunks(items.len().div_ceil(keys.len()).max(1)));
    thread::scope(|scope| {
        let start = |(key, share)| scope.spawn(move || in_parts(share, |part| work(key, part)));
        let mut outputs = Vec::new();
        for thread in shares.map(start).collect::<Vec<_>>() {
            outputs.extend(thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?);
        }
        Ok(outputs)
    })
}

fn in_parts<Item, Output>(
    mut items: &[Item],
    work: impl Fn(&[Item]) -> Result<Vec<Output>>,
) -> Result<Vec<Output>> {
    let (mut outputs, mut size) = (Vec::new(), items.len());
    while !items.is_empty() {
        let (part, rest) = items.split_at(size.min(items.len()));
        match work(part) {
            Err(Error::OutOfMemory { .. }) if part.len() > 1 => size = part.len().div_ceil(2),
            outcome => {
                outputs.extend(outcome?);
                items = rest;
            }
        }
    }
    Ok(outputs)
}
