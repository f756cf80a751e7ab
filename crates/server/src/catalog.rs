//! The circuits of a folder.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs, io};

use limbwise_engine::witness::{Options, Program};
use tracing::warn;

use crate::circuit::Circuit;
use crate::key_file::KeyFile;
use crate::{Error, Result};

const ZKEY: &str = "circuit.zkey";
/// The module comes first, because it runs in a sandbox.
const PROGRAMS: [&str; 2] = ["circuit.wasm", "circuit"];

/// The circuits that a service proves, by name. A request only looks its name up here, so no name in a
/// request becomes a path.
pub struct Catalog(BTreeMap<Arc<str>, Arc<Circuit>>);

impl Catalog {
    /// Opens each `folder/NAME/circuit.zkey`, and beside it any `circuit.wasm` or native witness
    /// program `circuit`. `programs` may be just their [limits](limbwise_engine::witness::Limits).
    ///
    /// # Errors
    ///
    /// [`Error::File`] for a key or a program that is unreadable or malformed, or for a program of
    /// another circuit. [`Error::NoCircuits`] if there is no key.
    pub fn open(folder: impl AsRef<Path>, programs: impl Into<Options>) -> Result<Self> {
        let (folder, options, mut circuits) = (folder.as_ref(), programs.into(), BTreeMap::new());
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        for entry in entries.map_err(|cause| Error::unreadable(folder, cause))? {
            let (own, name) = (entry.path(), entry.file_name());
            // Kubernetes keeps the real files of a volume in hidden folders.
            if !own.is_dir() || name.as_encoded_bytes().starts_with(b".") {
                continue;
            }
            match name.to_str().map(Arc::<str>::from) {
                None => warn!("{own:?} is not served, as its name is not UTF-8"),
                Some(_) if !own.join(ZKEY).is_file() => {
                    warn!("{own:?} is not served, as it has no file {ZKEY}");
                }
                Some(name) => {
                    circuits.insert(name.clone(), open_circuit(name, &own, &options)?.into());
                }
            }
        }
        if circuits.is_empty() { Err(Error::NoCircuits(folder.into())) } else { Ok(Self(circuits)) }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Arc<Circuit>> {
        self.0.get(name)
    }

    pub(crate) fn circuits(&self) -> impl Iterator<Item = &Arc<Circuit>> {
        self.0.values()
    }

    /// Returns a circuit that can compute the witnesses for this one's key. In a fleet, the names of one
    /// key share their jobs, and only some of them may have a program.
    pub(crate) fn with_program_for<'a>(&'a self, circuit: &'a Arc<Circuit>) -> &'a Arc<Circuit> {
        let twins = self.circuits().filter(|other| other.id.hash == circuit.id.hash);
        [circuit].into_iter().chain(twins).find(|each| each.takes_inputs()).unwrap_or(circuit)
    }
}

fn open_circuit(name: Arc<str>, folder: &Path, options: &Options) -> Result<Circuit> {
    let key = KeyFile::open(&folder.join(ZKEY))?;
    let open = |path: &Path| {
        let program = Program::open(path, options.clone())?;
        key.header.check_program(&program).map(|()| program)
    };
    let path = PROGRAMS.iter().map(|name| folder.join(name)).find(|path| path.is_file());
    let program = path.map(|path| open(&path).map_err(|cause| Error::about(&path, cause)));
    let program = program.transpose()?;
    Ok(Circuit::new(name, key, program))
}

impl fmt::Debug for Catalog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
