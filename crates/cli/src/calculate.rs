//! `limbwise wtns calculate`, and the witness programs of the commands that prove from inputs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use bytesize::ByteSize;
use limbwise_engine::KeyHeader;
use limbwise_engine::witness::{self, Input, Limits, Output, Program};
use limbwise_runtime::KernelCache;

use crate::input;
use crate::output::SingleOutput;
use crate::place::Stream;
use crate::progress::Progress;
use crate::replace::{Replaceable, starts_with};

const ANY_WITNESS: Replaceable = Replaceable::by_header(
    |file| starts_with(file, *b"wtns"),
    "it holds something other than a witness; check the order of the arguments, or remove it",
);

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Computes the witness of an input
    Calculate {
        /// The circuit's witness program: circom's .wasm, or the executable built from its C++
        #[arg(value_name = "CIRCUIT.wasm", default_value = "circuit.wasm")]
        program: PathBuf,
        /// The input, or - for standard input
        #[arg(value_name = "INPUT.json", default_value = "input.json")]
        input: PathBuf,
        /// Where to write the witness, or - for standard output
        #[arg(value_name = "WITNESS.wtns", default_value = "witness.wtns")]
        witness: PathBuf,
        #[command(flatten)]
        options: Options,
        /// Print each step on stderr
        #[arg(short, long)]
        verbose: bool,
    },
}

#[derive(Clone, Copy, clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The most memory that the witness program may take for one input
    #[arg(long, value_name = "BYTES", default_value_t = ByteSize(Limits::default().memory))]
    max_witness_memory: ByteSize,
    /// The longest that the witness program may run for one input
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().time.as_secs())]
    max_witness_time: u64,
}

impl Command {
    pub(crate) fn run(&self) -> Result<()> {
        let Self::Calculate { program, input, witness, options, verbose } = self;
        let file = SingleOutput::check(witness, ANY_WITNESS)?;
        let progress = Progress::printing_steps(*verbose);
        let output = options.calculate_one(program, input, None, file.is_stdout(), &progress)?;
        drop(progress);
        file.write(|writer| output.write_wtns(writer).context(file.failure()))
    }
}

impl Options {
    pub(crate) fn get(self) -> witness::Options {
        let (memory, time) = (self.max_witness_memory.as_u64(), self.max_witness_time);
        let limits = Limits { memory, time: Duration::from_secs(time) };
        witness::Options::from(limits).cache(KernelCache::from_env())
    }

    /// Opens a program, and checks it against the key that its witnesses are for.
    pub(crate) fn open(self, path: &Path, key: Option<&KeyHeader>) -> Result<Program> {
        let open = || {
            let program = Program::open(path, self.get())?;
            key.map_or(Ok(()), |key| key.check_program(&program))?;
            anyhow::Ok(program)
        };
        open().with_context(|| path.display().to_string())
    }

    /// Computes one witness, and prints what the circuit logs: on standard output as snarkjs does,
    /// unless that is taken.
    pub(crate) fn calculate_one(
        self,
        program: &Path,
        input: &Path,
        key: Option<&KeyHeader>,
        is_stdout_taken: bool,
        progress: &Progress,
    ) -> Result<Output> {
        let signals = read_input(input)?;
        progress.step("loading the witness program");
        let program = self.open(program, key)?;
        progress.step("computing the witness");
        let result = program.calculate(&signals);
        let log = result.as_ref().map_or_else(witness::Error::log, Output::log);
        let stream = if is_stdout_taken { Stream::Stderr } else { Stream::Stdout };
        // The log is not a result, so a failure to print it does not matter.
        let _ = progress.suspend(|| stream.write(log.as_bytes()));
        result.with_context(|| input::name(input))
    }
}

pub(crate) fn read_input(path: &Path) -> Result<Input> {
    input::json(path, |json| Ok(Input::from_json(json)?))
}
