//! Configures wasmtime.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path};
use std::thread;
use std::time::Duration;

use wasmtime::{Cache, CacheConfig, Config, Engine};

use crate::{Error, Result};

/// A running module looks at the clock this often.
const TICK: Duration = Duration::from_millis(50);

/// Returns an engine, whose epoch a thread advances for as long as the engine lives.
pub(super) fn start(cache: Option<&Path>) -> Result<Engine> {
    let mut config = Config::new();
    config.epoch_interruption(true).wasm_wide_arithmetic(true).cache(cache.and_then(open_cache));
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

fn open_cache(parent: &Path) -> Option<Cache> {
    // wasmtime deletes the files that it does not know, so it needs a folder of its own.
    let folder = path::absolute(parent.join("witness")).ok()?;
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    let mut config = CacheConfig::new();
    config.with_directory(folder);
    Cache::new(config).ok()
}
