//! NVIDIA's run-time compiler.

mod search;

use std::error::Error as _;
use std::ffi::{CString, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::ptr;

use libloading::Library;

use crate::{Error, KernelCache, Program, Result, Version, driver_version};

type Handle = *mut c_void;
type Strings = *const *const c_char;
type Create = unsafe extern "C" fn(
    *mut Handle,
    *const c_char,
    *const c_char,
    c_int,
    Strings,
    Strings,
) -> c_int;

/// The first with a cache of its own, and a way to skip optimisation.
const RECENT: Version = Version { major: 12, minor: 9 };

/// NVRTC 12 or 13, loaded.
#[derive(Debug)]
pub struct Nvrtc {
    /// Never unloaded: it leaves destructors behind for the threads that called it.
    library: ManuallyDrop<Library>,
    path: PathBuf,
    version: Version,
}

/// What NVRTC made of a program.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The machine code.
    pub cubin: Vec<u8>,
    /// The PTX that it was assembled from.
    pub ptx: String,
    /// Warnings, and each kernel's registers, shared memory and spills.
    pub log: String,
}

impl Nvrtc {
    /// Loads `$LIMBWISE_NVRTC`, a library or its folder. Without that, it tries the loader's path,
    /// `$CUDA_HOME`, `/usr/local/cuda` and NVIDIA's Python wheels, in that order. It passes over
    /// a major version above the driver's, whose code the driver would refuse.
    pub fn find() -> Result<Self> {
        Self::find_for(None)
    }

    /// Also passes over one that does not know a card.
    pub(crate) fn find_for(card: Option<Version>) -> Result<Self> {
        let newest = driver_version().map_or(13, |driver| driver.major.min(13));
        let mut reason = match search::chosen() {
            Some(path) => format!("LIMBWISE_NVRTC is {}, which has no NVRTC", path.display()),
            None => "none on the loader's path, in a CUDA toolkit or in a Python wheel".to_owned(),
        };
        for path in search::candidates() {
            let fault = match Self::load(&path) {
                Ok(Self { version, .. }) if !(12..=newest).contains(&version.major) => {
                    format!("is version {version}, and 12 to {newest} work here")
                }
                Ok(found) => match card {
                    Some(card) if !found.knows(card)? => {
                        format!("predates compute capability {card}")
                    }
                    _ => return Ok(found),
                },
                Err(error) if path.exists() => {
                    format!("cannot be loaded: {}", error.source().unwrap_or(&error))
                }
                Err(_) => continue,
            };
            reason = format!("{} {fault}", path.display());
        }
        Err(Error::NoNvrtc { reason })
    }

    fn knows(&self, card: Version) -> Result<bool> {
        type Fill = unsafe extern "C" fn(*mut u32) -> c_int;
        let mut count = 0;
        // SAFETY: the types are nvrtc.h's, and the list has the length that NVRTC asks for.
        unsafe {
            self.function::<Fill>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut known = vec![0; count as usize];
            self.function::<Fill>("nvrtcGetSupportedArchs")?(known.as_mut_ptr());
            Ok(known.contains(&(10 * card.major + card.minor)))
        }
    }

    fn load(path: &Path) -> Result<Self, libloading::Error> {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: these are NVIDIA's libraries or the user's own choice, and the type is nvrtc.h's.
        let library = unsafe {
            for builtins in search::builtins_beside(path) {
                std::mem::forget(Library::new(builtins));
            }
            let library = ManuallyDrop::new(Library::new(path)?);
            type GetVersion = unsafe extern "C" fn(*mut u32, *mut u32) -> c_int;
            library.get::<GetVersion>("nvrtcVersion")?(&mut major, &mut minor);
            library
        };
        Ok(Self { library, path: path.to_owned(), version: Version { major, minor } })
    }

    /// Its version.
    pub fn version(&self) -> Version {
        self.version
    }

    /// Its file, or the bare name by which the loader found it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Compiles a program for a compute capability, with no cache and no card.
    pub fn compile(&self, program: &Program, capability: Version) -> Result<Compiled> {
        self.compile_with(program, &self.options(capability))
    }

    /// Finds the same errors and warnings in a tenth of the time, from NVRTC 12.9 on. The code is
    /// not fit to run.
    #[doc(hidden)]
    pub fn compile_unoptimised(&self, program: &Program, capability: Version) -> Result<Compiled> {
        let fast = if self.version >= RECENT { " --Ofast-compile=max" } else { "" };
        self.compile_with(program, &(self.options(capability) + fast))
    }

    fn compile_with(&self, program: &Program, options: &str) -> Result<Compiled> {
        let failure = |log: String| Error::Compile { program: program.name(), log };
        let text = program.text();
        let main = CStrings::new([&text, program.name()]).map_err(failure)?;
        let names = CStrings::new(program.files().map(|file| file.name)).map_err(failure)?;
        let texts = CStrings::new(program.files().map(|file| file.text)).map_err(failure)?;
        let options = CStrings::new(options.split(' ')).map_err(failure)?;

        let mut handle = ptr::null_mut();
        // SAFETY: the types are nvrtc.h's, the strings outlive the calls, and the handle is used
        // only between its creation and its destruction.
        unsafe {
            let create = self.function::<Create>("nvrtcCreateProgram")?;
            let compile: unsafe extern "C" fn(Handle, c_int, Strings) -> c_int =
                self.function("nvrtcCompileProgram")?;
            let destroy: unsafe extern "C" fn(*mut Handle) -> c_int =
                self.function("nvrtcDestroyProgram")?;

            let (text, name) = (main.pointers[0], main.pointers[1]);
            let status = create(&mut handle, text, name, names.len(), texts.list(), names.list());
            if status != 0 {
                return Err(failure(format!("nvrtcCreateProgram returned {status}")));
            }
            let status = compile(handle, options.len(), options.list());
            let [log, ptx, cubin] = ["ProgramLog", "PTX", "CUBIN"].map(|x| self.output(handle, x));
            destroy(&mut handle);
            match status {
                0 => Ok(Compiled { cubin: cubin?, ptx: text_of(&ptx?), log: text_of(&log?) }),
                _ => Err(failure(text_of(&log?))),
            }
        }
    }

    /// The machine code of a program, from the cache if it is there.
    pub(crate) fn cubin(&self, program: &Program, capability: Version) -> Result<Vec<u8>> {
        let compiler = format!("NVRTC {} {}", self.version, self.options(capability));
        KernelCache::from_env()
            .get_or_build(program, &compiler, || Ok(self.compile(program, capability)?.cubin))
    }

    fn options(&self, Version { major, minor }: Version) -> String {
        // Its cache would double ours, and loses the log.
        let cache = if self.version >= RECENT { " --no-cache" } else { "" };
        format!("-arch=sm_{major}{minor} -std=c++17 -default-device --ptxas-options=-v{cache}")
    }

    /// # Safety
    ///
    /// `F` must be the type of the function.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller gives the type, and the library is never unloaded.
        let symbol = unsafe { self.library.get::<F>(name) };
        let reason = |_| format!("{} has no {name}", self.path.display());
        symbol.map(|symbol| *symbol).map_err(reason).map_err(|reason| Error::NoNvrtc { reason })
    }

    /// # Safety
    ///
    /// `handle` must be a live program.
    unsafe fn output(&self, handle: Handle, kind: &str) -> Result<Vec<u8>> {
        // SAFETY: the types are nvrtc.h's, and the vector has the size that NVRTC asks for.
        unsafe {
            let size_of: unsafe extern "C" fn(Handle, *mut usize) -> c_int =
                self.function(&format!("nvrtcGet{kind}Size"))?;
            let read: unsafe extern "C" fn(Handle, *mut u8) -> c_int =
                self.function(&format!("nvrtcGet{kind}"))?;
            let mut size = 0;
            size_of(handle, &mut size);
            let mut bytes = vec![0; size];
            if size > 0 {
                read(handle, bytes.as_mut_ptr());
            }
            Ok(bytes)
        }
    }
}

fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned()
}

/// An array of C strings.
struct CStrings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

impl CStrings {
    fn new<'a>(strings: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let owned: Result<Vec<_>, _> = strings.into_iter().map(CString::new).collect();
        let owned = owned.map_err(|error| error.to_string())?;
        Ok(Self { pointers: owned.iter().map(|string| string.as_ptr()).collect(), _owned: owned })
    }

    fn len(&self) -> c_int {
        self.pointers.len() as c_int
    }

    fn list(&self) -> Strings {
        self.pointers.as_ptr()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compiler_must_know_the_card() {
        let find = |major| Nvrtc::find_for(Some(Version { major, minor: 0 }));
        assert!(find(9).is_ok());
        assert!(find(99).unwrap_err().to_string().contains("predates compute capability 99.0"));
    }
}
