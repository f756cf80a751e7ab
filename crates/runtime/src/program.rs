//! CUDA source code, with its headers and the macros that specialise it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

/// A CUDA source file, with the name that `#include` and compiler messages use for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source {
    pub(crate) name: &'static str,
    pub(crate) text: &'static str,
}

impl Source {
    /// A file with the contents `text`, which `#include "name"` finds.
    pub const fn new(name: &'static str, text: &'static str) -> Self {
        Self { name, text }
    }
}

/// Embeds a file from the calling crate's `kernels` folder as a [`Source`].
///
/// `source!("a.cuh")` is included as `a.cuh`. `source!("a.cuh" in "b")` embeds the same file, and
/// is included as `b/a.cuh`.
#[macro_export]
macro_rules! source {
    ($file:literal $(in $folder:literal)?) => {
        $crate::Source::new(
            concat!($($folder, "/",)? $file),
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", $file)),
        )
    };
}

/// A device library: header files that a [`Program`] can include, and the macros that they need.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Headers {
    files: BTreeSet<Source>,
    defines: BTreeMap<&'static str, String>,
}

impl Headers {
    /// The header `limbwise/warps.cuh`, which has the int8 products of the tensor cores, and
    /// barriers among some of a block's warps.
    pub fn warps() -> Self {
        Self::default().include([source!("warps.cuh" in "limbwise")])
    }

    /// Adds header files.
    #[must_use]
    pub fn include(mut self, files: impl IntoIterator<Item = Source>) -> Self {
        self.files.extend(files);
        self
    }

    /// Defines a preprocessor macro, replacing any earlier definition.
    #[must_use]
    pub fn define(mut self, name: &'static str, value: impl Display) -> Self {
        self.defines.insert(name, value.to_string());
        self
    }
}

/// One CUDA translation unit: a main file, its headers and its macros.
///
/// A program can always include `limbwise/cuda.cuh`, and cannot include the CUDA toolkit's headers.
/// Each distinct set of macro values is compiled and cached separately.
///
/// # Examples
///
/// ```
/// use limbwise_runtime::{Headers, Program, Source};
///
/// const HEADER: Source = Source::new("step.cuh", "constexpr unsigned STEP = 1 << LOG_STEP;");
/// const MAIN: Source = Source::new("advance.cu", r#"
///     #include "limbwise/cuda.cuh"
///     #include "step.cuh"
///
///     KERNEL(32) advance(unsigned* counter) { *counter += STEP; }
/// "#);
///
/// let library = Headers::default().include([HEADER]);
/// let program = Program::new(MAIN).with(library).define("LOG_STEP", 4);
/// assert_eq!(program.name(), "advance.cu");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    main: Source,
    headers: Headers,
}

impl Program {
    /// A program whose kernels are in the file `main`.
    pub fn new(main: Source) -> Self {
        Self { main, headers: Headers::default().include([source!("cuda.cuh" in "limbwise")]) }
    }

    /// Adds a library's header files and macros.
    #[must_use]
    pub fn with(mut self, headers: Headers) -> Self {
        self.headers.files.extend(headers.files);
        self.headers.defines.extend(headers.defines);
        self
    }

    /// Defines a preprocessor macro, replacing any earlier definition.
    #[must_use]
    pub fn define(self, name: &'static str, value: impl Display) -> Self {
        Self { headers: self.headers.define(name, value), ..self }
    }

    /// The name of the program's main file.
    pub fn name(&self) -> &'static str {
        self.main.name
    }

    /// Returns the length of the main file and the macros, in bytes. Among generated programs, the
    /// longer ones take longer to compile.
    pub fn source_len(&self) -> usize {
        self.main.text.len() + self.headers.defines.values().map(String::len).sum::<usize>()
    }

    /// The text to compile: the macro definitions, then the main file.
    pub(crate) fn text(&self) -> String {
        let defines = self.headers.defines.iter();
        let defines: String =
            defines.map(|(name, value)| format!("#define {name} {value}\n")).collect();
        format!("{defines}#line 1 \"{}\"\n{}\n", self.main.name, self.main.text)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &Source> {
        self.headers.files.iter()
    }
}
