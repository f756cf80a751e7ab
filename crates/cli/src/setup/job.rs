//! What all set-up commands share: their inputs, their device, their progress and their output.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use limbwise_engine::Devices;
use limbwise_setup::{Backend, Error, Input};

use super::report::Report;
use crate::output::SingleOutput;
use crate::progress::Progress;
use crate::replace::Replaceable;
use crate::{device, input};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    #[command(flatten)]
    devices: device::Options,
    /// Print each step on stderr
    #[arg(short, long)]
    verbose: bool,
}

/// A command whose `N` inputs are open.
pub(super) struct Job<'a, const N: usize> {
    paths: [(Input, &'a PathBuf); N],
    files: Vec<File>,
    options: &'a Options,
}

impl<'a, const N: usize> Job<'a, N> {
    pub(super) fn new(paths: [(Input, &'a PathBuf); N], options: &'a Options) -> Result<Self> {
        let count = options.devices.device.count();
        ensure!(count == 1, "a set-up runs on one device, not {count}");
        let files =
            paths.iter().map(|&(kind, path)| input::seekable(path, kind)).collect::<Result<_>>()?;
        Ok(Self { paths, files, options })
    }

    /// Opens the device, calls `work`, and names the file in the error of an input.
    pub(super) fn run<T>(
        &self,
        work: impl FnOnce(&Backend, [&File; N]) -> Result<T, Error>,
    ) -> Result<T> {
        let progress = Progress::printing_steps(self.options.verbose);
        let backend = self.backend(&progress)?;
        work(&backend, std::array::from_fn(|index| &self.files[index])).map_err(|error| match error
        {
            Error::BadInput { file, source, .. } => {
                let path = self.paths.iter().find(|(input, _)| *input == file);
                anyhow::Error::new(source)
                    .context(path.map_or(file.to_string(), |p| input::name(p.1)))
            }
            other => other.into(),
        })
    }

    fn backend(&self, progress: &Progress) -> Result<Backend> {
        Ok(match self.options.devices.open_for(self.estimated_work()?, "Working", progress)? {
            Devices::Gpus(mut gpus) => Backend::Gpu(gpus.remove(0)),
            Devices::Cpu { .. } => Backend::Cpu,
        })
    }

    /// Estimates the job's time on one core from the size of its first input. The set-up of a
    /// circuit takes up to twice the estimate if its coefficients are large, and far less if not.
    fn estimated_work(&self) -> Result<Duration> {
        let nanoseconds_per_byte = match self.paths[0].0 {
            Input::R1cs => 3_000,
            Input::Ptau => 17_000,
            Input::Zkey => 400,
        };
        let bytes = self.files[0].metadata()?.len();
        Ok(Duration::from_nanos(bytes.saturating_mul(nanoseconds_per_byte)))
    }

    /// Runs `work`, which writes the file `path`, and prints its report once the file is in place.
    pub(super) fn write(
        &self,
        path: &Path,
        replaceable: Replaceable,
        work: impl FnOnce(&Backend, [&File; N], &mut dyn Write) -> Result<Report, Error>,
    ) -> Result<()> {
        let output = SingleOutput::check(path, replaceable)?;
        let report = output.write(|file| {
            self.run(|backend, inputs| work(backend, inputs, file)).map_err(|error| {
                match error.downcast_ref() {
                    Some(Error::Write(_)) => error.context(output.failure()),
                    _ => error,
                }
            })
        })?;
        report.print(output.is_stdout())
    }
}
