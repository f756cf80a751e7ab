//! Streams, and the marks by which one waits for another only when it must.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::Result;
use crate::device::Context;
use crate::driver::StreamId;

pub(crate) struct Stream {
    pub(crate) context: Arc<Context>,
    pub(crate) id: StreamId,
    /// Unlike `id`, never used again.
    serial: u64,
    /// How many marks were made. Each is made after its work is queued.
    clock: AtomicU64,
    /// For each other stream, the time on its clock up to which this one already waits.
    awaited: Mutex<HashMap<u64, u64>>,
}

/// A point in a stream's work.
#[derive(Clone)]
pub(crate) struct Mark {
    stream: Arc<Stream>,
    time: u64,
}

impl Mark {
    pub(crate) fn shares_stream_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.stream, &other.stream)
    }
}

impl Stream {
    pub(crate) fn new(context: Arc<Context>) -> Result<Arc<Self>> {
        let id = context.driver.create_stream()?;
        let serial = context.streams_created.fetch_add(1, Ordering::Relaxed);
        Ok(Arc::new(Self { context, id, serial, clock: 0.into(), awaited: Mutex::default() }))
    }

    /// Marks the end of what is queued so far.
    pub(crate) fn mark(self: &Arc<Self>) -> Mark {
        Mark { stream: self.clone(), time: self.clock.fetch_add(1, Ordering::AcqRel) + 1 }
    }

    /// Orders later work after `mark`. Events are recorded only here, so one stream needs none.
    pub(crate) fn wait_for(&self, mark: &Mark) -> Result<()> {
        let other = &mark.stream;
        if other.serial == self.serial {
            return Ok(());
        }
        let mut awaited = self.awaited.lock();
        let awaited = awaited.entry(other.serial).or_default();
        if *awaited < mark.time {
            let now = other.clock.load(Ordering::Acquire);
            self.context.driver.wait(self.id, other.id)?;
            *awaited = now;
        }
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.context.driver.destroy_stream(self.id);
    }
}
