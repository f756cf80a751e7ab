//! The functions that a module imports, and the state behind them.

use std::time::Instant;

use num_bigint::BigUint;
use wasmtime::{Caller, Extern, InstancePre, Linker, ResourceLimiter, TypedFunc, WasmParams};
use wasmtime::{WasmResults, format_err};

use super::fast;
use crate::{Error, Limits, Log};

/// circom's buffer for one message has this size.
const MAX_MESSAGE_BYTES: usize = 256;
/// The codes that a module passes to `exceptionHandler`. The others are for inputs that do not fit
/// the circuit, which never reach it.
const FAILED_ASSERTION: u32 = 4;
const OUT_OF_MEMORY: u32 = 5;
/// circom's table has an entry for each template.
const MAX_TABLE_LEN: usize = 1 << 20;
/// No prime of circom has a tenth as many bytes.
pub(super) const MAX_WIDTH: usize = 512;
/// circom's stack pointer wraps around at 4 GiB, so its memory must stop growing before that.
const MAX_MEMORY: u64 = (4 << 30) - (64 << 20);

/// The state of one run.
pub(super) struct Host {
    pub(super) limits: Limits,
    start: Instant,
    pub(super) log: Log,
    /// Whether the log's last line has an item, which the next one must be set apart from.
    is_mid_line: bool,
    /// The places that a failed assertion has passed through, from the innermost out.
    trace: Log,
}

impl Host {
    pub(super) fn new(limits: Limits) -> Self {
        let limits = Limits { memory: limits.memory.min(MAX_MEMORY), ..limits };
        let (log, trace) = Default::default();
        Self { limits, start: Instant::now(), log, is_mid_line: false, trace }
    }

    pub(super) fn check_time(&self) -> Result<(), Error> {
        let limit = self.limits.time;
        if self.start.elapsed() < limit {
            Ok(())
        } else {
            Err(Error::TimeLimit { limit, log: Log::default() })
        }
    }

    pub(super) fn check_memory(&self, bytes: u64) -> Result<(), Error> {
        let limit = self.limits.memory;
        if bytes <= limit { Ok(()) } else { Err(Error::MemoryLimit { limit }) }
    }

    fn log_item(&mut self, item: &str) {
        if item != "\n" && self.is_mid_line {
            self.log.push(" ");
        }
        self.log.push(item);
        self.is_mid_line = item != "\n" && (self.is_mid_line || !item.is_empty());
    }

    fn exception(&mut self, code: u32) -> Error {
        match code {
            FAILED_ASSERTION => {
                let message = match self.trace.as_str().trim_end() {
                    "" => "this version of circom does not say which".to_owned(),
                    trace => trace.to_owned(),
                };
                Error::Assertion { message, log: Log::default() }
            }
            OUT_OF_MEMORY => Error::MemoryLimit { limit: self.limits.memory },
            _ => Error::crashed(format_args!("circom's exception {code}")),
        }
    }
}

impl ResourceLimiter for Host {
    fn memory_growing(&mut self, _: usize, to: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.check_memory(to as u64)?;
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, to: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(to <= MAX_TABLE_LEN)
    }

    fn memories(&self) -> usize {
        1
    }

    fn tables(&self) -> usize {
        1
    }
}

pub(super) fn link(module: &wasmtime::Module) -> wasmtime::Result<InstancePre<Host>> {
    let mut linker = Linker::new(module.engine());
    linker.func_wrap("runtime", "exceptionHandler", raise)?;
    linker.func_wrap("runtime", "printErrorMessage", trace_message)?;
    linker.func_wrap("runtime", "writeBufferMessage", log_message)?;
    linker.func_wrap("runtime", "showSharedRWMemory", log_value)?;
    // Some versions import this for the compiler's own debugging.
    linker.func_wrap("runtime", "printDebug", |_: u32| {})?;
    if let Some(memory) = module.get_export_index("memory") {
        fast::define_imports(&mut linker, memory)?;
    }
    linker.instantiate_pre(module)
}

fn raise(mut caller: Caller<Host>, code: u32) -> wasmtime::Result<()> {
    Err(caller.data_mut().exception(code).into())
}

fn trace_message(mut caller: Caller<Host>) -> wasmtime::Result<()> {
    let line = message(&mut caller)? + "\n";
    caller.data_mut().trace.push(&line);
    Ok(())
}

fn log_message(mut caller: Caller<Host>) -> wasmtime::Result<()> {
    if !caller.data().log.is_full() {
        let text = message(&mut caller)?;
        caller.data_mut().log_item(&text);
    }
    Ok(())
}

fn log_value(mut caller: Caller<Host>) -> wasmtime::Result<()> {
    if caller.data().log.is_full() {
        return Ok(());
    }
    let len: u32 = export(&mut caller, "getFieldNumLen32")?.call(&mut caller, ())?;
    let read = export(&mut caller, "readSharedRWMemory")?;
    let words = (0..len).take(MAX_WIDTH / 4).map(|index| read.call(&mut caller, index));
    let value = BigUint::new(words.collect::<wasmtime::Result<_>>()?);
    caller.data_mut().log_item(&value.to_string());
    // Before circom 2.0.7, `log` took one value and printed no line end.
    if caller.get_export("getMinorVersion").is_none() {
        caller.data_mut().log_item("\n");
    }
    Ok(())
}

fn message(caller: &mut Caller<Host>) -> wasmtime::Result<String> {
    let (next, mut bytes) = (export::<(), u32>(caller, "getMessageChar")?, Vec::new());
    while bytes.len() < MAX_MESSAGE_BYTES {
        match next.call(&mut *caller, ())? {
            0 => break,
            byte => bytes.push(byte as u8),
        }
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn export<P: WasmParams, R: WasmResults>(
    caller: &mut Caller<Host>,
    name: &str,
) -> wasmtime::Result<TypedFunc<P, R>> {
    let function = caller.get_export(name).and_then(Extern::into_func);
    function.ok_or_else(|| format_err!("it does not export {name}"))?.typed(caller)
}
