//! Configures wasmtime, and compiles a module or finds it in the cache.
#![expect(unsafe_code, reason = "a cached module is machine code")]

use std::hash::{DefaultHasher, Hash, Hasher};
use std::thread;
use std::time::Duration;

use wasmtime::{Config, Engine, Module};

use crate::{Error, KernelCache, Result};

/// A running module looks at the clock this often.
const TICK: Duration = Duration::from_millis(50);

/// Returns an engine, whose epoch a thread advances for as long as the engine lives.
pub(super) fn start() -> Result<Engine> {
    let mut config = Config::new();
    config.epoch_interruption(true).wasm_wide_arithmetic(true);
    // Errors show no backtrace, and these tables only add to the time that a module takes to load.
    config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(false);
    // An instance is reused instead of mapped again, so an image to map would only be one more copy.
    config.memory_init_cow(false);
    let engine = Engine::new(&config).map_err(Error::crashed)?;
    let weak = engine.weak();
    thread::Builder::new().name("witness-clock".into()).spawn(move || {
        while weak.upgrade().map(|engine| engine.increment_epoch()).is_some() {
            thread::sleep(TICK);
        }
    })?;
    Ok(engine)
}

/// wasmtime has a cache of its own, but that one would run an entry which a disk or a copy has damaged.
pub(super) fn compile(
    engine: &Engine,
    wasm: &[u8],
    cache: Option<&KernelCache>,
) -> wasmtime::Result<Module> {
    let Some(cache) = cache else { return Module::new(engine, wasm) };
    let mut compiler = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut compiler);
    let sources = [&compiler.finish().to_le_bytes(), wasm];
    let code = cache.get_or_compile(&sources, "cwasm", || engine.precompile_module(wasm))?;
    // SAFETY: the code is wasmtime's own output. It is fresh, or has passed the cache's checksum in a
    // file that only this user and root can write.
    unsafe { Module::deserialize(engine, code) }
}
