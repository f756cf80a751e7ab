//! Reads the files that users hold, and runs a compiled program on the Cairo VM.

use std::borrow::Cow;

use cairo_vm::cairo_run::{CairoRunConfig, cairo_run_program};
use cairo_vm::hint_processor::builtin_hint_processor::builtin_hint_processor_definition::BuiltinHintProcessor;
use cairo_vm::types::builtin_name::BuiltinName;
use cairo_vm::types::layout_name::LayoutName;
use cairo_vm::types::program::Program;
use cairo_vm::vm::runners::cairo_runner::{ResourceTracker, RunResources};
use serde::Deserialize;
use serde::de::IgnoredAny;
use stwo_cairo_adapter::PublicSegmentContext;
use stwo_cairo_adapter::adapter::adapt;
use tracing::debug_span;

use crate::error::guarded;
use crate::{Error, ProgramId, ProverInput, ProverParameters, Result};

/// [`read_input`] stops a program after this many steps, so that an endless loop ends in an error.
pub const MAX_STEPS: usize = 1 << 26;

/// The fields by which each kind of JSON file is known.
#[derive(Deserialize)]
struct Kind {
    state_transitions: Option<IgnoredAny>,
    prime: Option<IgnoredAny>,
    entrypoints: Option<IgnoredAny>,
}

/// Returns the input that a file stands for: a `ProverInput` that was saved as JSON, or the run of a
/// program from `cairo-compile --proof_mode`.
///
/// # Errors
///
/// [`Error::BadFile`] for any other file, and [`Error::ProgramFailed`] if the VM fails, if the run
/// takes over [`MAX_STEPS`] steps, or if it uses a builtin that stwo-cairo lacks.
pub fn read_input(file: &[u8]) -> Result<ProverInput> {
    let text = text(file);
    // A saved input may be large, so it is parsed first, and only once.
    let error = match serde_json::from_str(&text) {
        Ok(input) => return Ok(input),
        Err(error) => error,
    };
    let fault = match serde_json::from_str(&text) {
        Ok(Kind { prime: Some(_), .. }) => return run(&program(&text)?),
        Ok(Kind { state_transitions: Some(_), .. }) => {
            format!("a prover input that is damaged, or not of stwo-cairo 1.3.0: {error}")
        }
        Ok(Kind { entrypoints: Some(_), .. }) => {
            "a Cairo 1 executable; run it with its own tools, and give their prover input"
                .to_owned()
        }
        Ok(_) => "neither a compiled Cairo program nor a prover input".to_owned(),
        Err(error) => format!("neither a compiled Cairo program nor a prover input: {error}"),
    };
    Err(Error::BadFile(fault))
}

/// Parses parameters in stwo-cairo's JSON format.
///
/// # Errors
///
/// [`Error::BadFile`] for any other file.
pub fn read_parameters(file: &[u8]) -> Result<ProverParameters> {
    serde_json::from_str(&text(file))
        .map_err(|error| Error::BadFile(format!("not stwo-cairo's prover parameters: {error}")))
}

/// Decodes UTF-8, or whatever a byte order mark names.
fn text(file: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(file).0
}

/// Identifies a compiled program, without running it.
///
/// # Errors
///
/// [`Error::BadFile`] unless the file is a program from `cairo-compile --proof_mode`.
pub fn read_program_id(file: &[u8]) -> Result<ProgramId> {
    let program = program(&text(file))?;
    let words = program.iter_data().filter_map(|word| word.get_int());
    let code = words.map(|word| (0, bytemuck::cast(word.to_bytes_le()))).collect();
    Ok(ProgramId::new(&code, program.iter_builtins().copied().collect()))
}

fn program(json: &str) -> Result<Program> {
    let damaged = |cause: String| Error::BadFile(format!("a damaged Cairo program: {cause}"));
    let program = guarded(damaged, || Program::from_bytes(json.as_bytes(), Some("main")))?;
    let program = program.map_err(|error| damaged(error.to_string()))?;
    let needs = |what: &str| Err(Error::BadFile(format!("stwo-cairo needs a program {what}")));
    if program.get_identifier("__main__.__start__").is_none() {
        return needs("that is compiled with --proof_mode");
    }
    if !program.iter_builtins().any(|&name| name == BuiltinName::output) {
        return needs("with `output` among its %builtins");
    }
    Ok(program)
}

fn run(program: &Program) -> Result<ProverInput> {
    let _span = debug_span!("run").entered();
    let config = CairoRunConfig {
        layout: LayoutName::all_cairo_stwo,
        proof_mode: true,
        trace_enabled: true,
        relocate_trace: false,
        fill_holes: true,
        disable_trace_padding: true,
        ..CairoRunConfig::default()
    };
    let mut hints = BuiltinHintProcessor::new(Default::default(), RunResources::new(MAX_STEPS));
    let runner = guarded(Error::ProgramFailed, || {
        cairo_run_program(program, &config, &mut hints).map_err(|error| match hints.consumed() {
            true => Error::ProgramFailed(format!("it did not end within {MAX_STEPS} steps")),
            false => Error::ProgramFailed(error.to_string().trim_end().to_owned()),
        })
    })??;
    let input = guarded(Error::ProgramFailed, || adapt(&runner))?;
    let input = input.map_err(|error| Error::ProgramFailed(format!("{error:#}")))?;
    // The adapter assumes the bootloader's list of builtins.
    let builtins = Vec::from_iter(program.iter_builtins().copied());
    Ok(ProverInput { public_segment_context: PublicSegmentContext::new(&builtins), ..input })
}
