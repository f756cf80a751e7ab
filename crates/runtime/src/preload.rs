//! Loads the programs of a job before its first step, so that several cores compile them at once.

use std::thread;

use crate::{Device, Result, Variant, map_on_threads};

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
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let load = |variant: &&Variant| context.load(&variant.program, &variant.signatures);
        map_on_threads(&missing, cores, load).map(drop)
    }
}
