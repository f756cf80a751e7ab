//! The two operations that are worth a call to the host: inversion and long division.

use ruint::aliases::U256;
use wasmtime::{Caller, Extern, Linker, ModuleExport, Trap};

/// Defines the imports of a rewritten module, whose arguments are the addresses of 256-bit integers.
pub(in crate::wasm) fn define_imports<T: 'static>(
    linker: &mut Linker<T>,
    memory: ModuleExport,
) -> wasmtime::Result<()> {
    linker.func_wrap("limbwise", "invert", move |mut caller: Caller<T>, result, x, prime| {
        let memory = bytes_of(&mut caller, &memory)?;
        let inverse = read(memory, x)?.inv_mod(read(memory, prime)?);
        write(memory, result, inverse.unwrap_or_default())
    })?;
    linker.func_wrap("limbwise", "divide", move |mut caller: Caller<T>, to, rest, x, y| {
        let memory = bytes_of(&mut caller, &memory)?;
        let divisor = Some(read(memory, y)?).filter(|divisor| !divisor.is_zero());
        let divisor = divisor.ok_or(Trap::IntegerDivisionByZero)?;
        let (quotient, remainder) = read(memory, x)?.div_rem(divisor);
        write(memory, to, quotient)?;
        write(memory, rest, remainder)
    })?;
    Ok(())
}

fn bytes_of<'a, T>(caller: &'a mut Caller<T>, memory: &ModuleExport) -> Result<&'a mut [u8], Trap> {
    let memory = caller.get_module_export(memory).and_then(Extern::into_memory);
    Ok(memory.ok_or(Trap::MemoryOutOfBounds)?.data_mut(caller))
}

fn integer_at(memory: &mut [u8], address: u32) -> Result<&mut [u8; 32], Trap> {
    memory
        .get_mut(address as usize..)
        .and_then(<[u8]>::first_chunk_mut)
        .ok_or(Trap::MemoryOutOfBounds)
}

fn read(memory: &mut [u8], address: u32) -> Result<U256, Trap> {
    Ok(U256::from_le_bytes(*integer_at(memory, address)?))
}

fn write(memory: &mut [u8], address: u32, integer: U256) -> wasmtime::Result<()> {
    *integer_at(memory, address)? = integer.to_le_bytes();
    Ok(())
}
