//! A folder of stored ciphertexts and their key. Files are added in groups, and never change.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tfhe::named::Named;
use tfhe::safe_serialization::{safe_deserialize, safe_serialize};
use tfhe::{Unversionize, Versionize};

const MAX_BYTES: u64 = 1 << 32;
/// Each complete group is a subfolder with this prefix.
const GROUP: &str = "group-";

/// The SHA-256 hash of a file.
pub(crate) type Fingerprint = [u8; 32];

pub(crate) struct Store {
    folder: PathBuf,
    groups: usize,
    paths: HashMap<String, PathBuf>,
}

/// Files that appear together or not at all, so that an interrupted worker can run its block again.
#[derive(Default)]
pub(crate) struct Group(BTreeMap<String, Vec<u8>>);

pub(crate) fn check_name(name: &str) -> Result<()> {
    let is_plain =
        name.chars().all(|own| own.is_ascii_lowercase() || own.is_ascii_digit() || own == '-');
    ensure!(
        is_plain && !name.is_empty(),
        "{name:?} is not a name of small letters, digits and hyphens"
    );
    Ok(())
}

impl Group {
    pub(crate) fn add<T: Serialize + Versionize + Named>(
        &mut self,
        name: &str,
        value: &T,
    ) -> Result<()> {
        check_name(name)?;
        let mut bytes = Vec::new();
        safe_serialize(value, &mut bytes, MAX_BYTES)?;
        ensure!(self.0.insert(name.to_owned(), bytes).is_none(), "{name:?} is given twice");
        Ok(())
    }

    pub(crate) fn fingerprints(&self) -> impl Iterator<Item = (&String, Fingerprint)> {
        self.0.iter().map(|(name, bytes)| (name, Sha256::digest(bytes).into()))
    }
}

impl Store {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let mut store = Self { folder: folder.to_owned(), groups: 0, paths: HashMap::new() };
        while store.next_group().try_exists()? {
            for file in fs::read_dir(store.next_group())? {
                let file = file?;
                store.paths.insert(file.file_name().to_string_lossy().into_owned(), file.path());
            }
            store.groups += 1;
        }
        Ok(store)
    }

    fn next_group(&self) -> PathBuf {
        self.folder.join(format!("{GROUP}{}", self.groups))
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.paths.contains_key(name)
    }

    pub(crate) fn read<T: DeserializeOwned + Unversionize + Named>(
        &self,
        name: &str,
    ) -> Result<(T, Fingerprint)> {
        let read = || {
            let bytes = fs::read(self.paths.get(name).context("no file has that name")?)?;
            let value = safe_deserialize(&bytes[..], MAX_BYTES).map_err(Error::msg)?;
            anyhow::Ok((value, Sha256::digest(&bytes).into()))
        };
        read().with_context(|| format!("cannot read {name:?} in {:?}", self.folder))
    }

    /// Adds a group with one rename, which fails if another worker has added one since `open`.
    pub(crate) fn publish(self, group: &Group) -> Result<()> {
        if group.0.is_empty() {
            return Ok(());
        }
        let staging = tempfile::tempdir_in(&self.folder)?;
        for (name, bytes) in &group.0 {
            fs::write(staging.path().join(name), bytes)?;
        }
        let target = self.next_group();
        fs::rename(staging.path(), &target).with_context(|| format!("cannot write {target:?}"))
    }
}
