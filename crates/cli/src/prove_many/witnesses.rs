//! Reads the witnesses of `prove-many`, or computes them from inputs, on every core.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::{Context, Result};
use limbwise_engine::witness::Program;
use limbwise_engine::{KeyHeader, Witness};

use super::proofs::check_one_line;
use super::{Item, cores};
use crate::{calculate, input};

/// This many values may wait for a device: 512 MiB. They keep the cores busy while it is opened.
const MAX_WAITING_VALUES: usize = 1 << 24;

pub(super) struct Source {
    pub(super) header: KeyHeader,
    pub(super) program: Option<Program>,
    pub(super) files: Vec<PathBuf>,
}

impl Source {
    /// Starts the threads, which end with the files or with the receiver. Nothing waits for them,
    /// because one may be blocked on a pipe.
    pub(super) fn start(self) -> Receiver<Item<Witness>> {
        let waiting = (MAX_WAITING_VALUES / self.header.witness_len.max(1)).min(self.files.len());
        let (sender, receiver) = mpsc::sync_channel(waiting);
        let shared = Arc::new((self, AtomicUsize::new(0)));
        for _ in 0..cores().min(shared.0.files.len()) {
            let (shared, sender) = (shared.clone(), sender.clone());
            thread::spawn(move || {
                let (source, taken) = &*shared;
                let indices = std::iter::repeat_with(|| taken.fetch_add(1, Relaxed));
                let mut own = indices.map_while(|index| Some((index, source.files.get(index)?)));
                own.try_for_each(|(index, path)| sender.send((index, source.witness(path))).ok())
            });
        }
        receiver
    }

    fn witness(&self, path: &Path) -> Result<Witness> {
        check_one_line(path)?;
        let Some(program) = &self.program else {
            let is_json = path.extension().is_some_and(|end| end == "json");
            return input::witness(path, &self.header).map_err(|error| match is_json {
                true => anyhow::anyhow!("{error:#}; to prove from inputs, add --wasm CIRCUIT.wasm"),
                false => error,
            });
        };
        let input = calculate::read_input(path)?;
        let calculate = || self.header.witness_from(&program.calculate(&input)?);
        calculate().with_context(|| input::name(path))
    }
}
