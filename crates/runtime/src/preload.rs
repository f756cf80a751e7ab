//! Loads the programs of a job before its first step, so that several cores compile them at once.

use std::panic::resume_unwind;
use std::thread;

use parking_lot::Mutex;

use crate::{Device, Result, Variant};

impl Device {
    /// Loads programs on as many threads as the host has cores, and compiles those that the kernel
    /// cache lacks. They are started in order, so list the slowest first. Loading one of them again
    /// is then a lookup.
    ///
    /// # Errors
    ///
    /// [`Error::Compile`](crate::Error::Compile) if a program does not compile.
    pub fn load_all(&self, programs: &[Variant]) -> Result<()> {
        let context = &self.stream.context;
        let mut missing: Vec<&Variant> = Vec::new();
        for variant in programs {
            let is_listed = missing.iter().any(|other| other.program == variant.program);
            if !is_listed && !context.has_loaded(&variant.program, &variant.signatures) {
                missing.push(variant);
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let threads = missing.len().min(thread::available_parallelism().map_or(1, usize::from));
        let queue = Mutex::new(missing.into_iter());
        let work = || {
            let mut own = std::iter::from_fn(|| queue.lock().next());
            own.try_for_each(|variant| {
                context.load(&variant.program, &variant.signatures).map(drop)
            })
        };
        // These are not rayon's threads, because each blocks for seconds.
        thread::scope(|scope| {
            let others = Vec::from_iter((1..threads).map(|_| scope.spawn(work)));
            let results = others.into_iter().map(|other| other.join());
            results
                .fold(work(), |all, one| all.and(one.unwrap_or_else(|panic| resume_unwind(panic))))
        })
    }
}
