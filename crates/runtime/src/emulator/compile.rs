//! Builds a program with the host's C++ compiler.

use std::process::Command;
use std::{env, fs, io, slice};

use libloading::Library;

use super::block::Entry;
use crate::{Error, Headers, KernelCache, Program, Result, Signature, source};

/// Without `-ffp-contract=off`, floating-point results would depend on whether the host has an FMA.
const OPTIONS: &str = "-std=c++17 -O1 -shared -fPIC -fno-strict-aliasing -fno-gnu-unique \
                       -ffp-contract=off -fvisibility-inlines-hidden -I. -include emulator.h \
                       -o program.so program.cc";

/// Compiles a program to a shared library, checks the declared parameter sizes, and returns the
/// entry point of each kernel. The library is never unloaded.
pub(super) fn load(program: &Program, signatures: &[Signature]) -> Result<Vec<Entry>> {
    let program = program.clone().with(Headers::default().include([source!("emulator.h")]));
    let failure = |log: String| Error::Compile { program: program.name(), log };
    let compiler = env::var("CXX").unwrap_or_else(|_| "c++".to_owned());
    let exports: String = signatures.iter().map(|s| format!("EMULATE({})\n", s.name)).collect();

    let description = format!("{compiler} {OPTIONS} {exports}");
    let binary = KernelCache::from_env().get_or_build(&program, &description, || {
        build(&program, &compiler, &exports)
            .map_err(|error| failure(format!("{compiler}: {error}")))
    })?;
    let library = open(&binary).map_err(|error| failure(error.to_string()))?;

    let entry = |signature: &Signature| {
        let missing = |error: libloading::Error| failure(error.to_string());
        let [run, sizes] = ["run", "sizes"].map(|verb| format!("{verb}_{}", signature.name));
        // SAFETY: `EMULATE` defines both symbols with these types, and ends the sizes with a zero.
        unsafe {
            let sizes = library.get::<extern "C" fn() -> *const usize>(sizes).map_err(missing)?();
            let count = (0..).take_while(|&index| *sizes.add(index) != 0).count();
            signature.check(slice::from_raw_parts(sizes, count))?;
            Ok(*library.get::<Entry>(run).map_err(missing)?)
        }
    };
    signatures.iter().map(entry).collect()
}

fn build(program: &Program, compiler: &str, exports: &str) -> io::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    for file in program.files() {
        let path = folder.path().join(file.name);
        fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
        fs::write(path, file.text)?;
    }
    fs::write(folder.path().join("program.cc"), program.text() + exports)?;
    let output =
        Command::new(compiler).args(OPTIONS.split_whitespace()).current_dir(&folder).output()?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
    }
    fs::read(folder.path().join("program.so"))
}

fn open(binary: &[u8]) -> io::Result<&'static Library> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, binary)?;
    // SAFETY: the library is our own build, and runs nothing when loaded.
    let library = unsafe { Library::new(file.path()) }.map_err(io::Error::other)?;
    Ok(Box::leak(Box::new(library)))
}
