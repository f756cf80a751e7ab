//! A folder of stored ciphertexts and their key. A file is written once, and never changes.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use tfhe::named::Named;
use tfhe::safe_serialization::{safe_deserialize, safe_serialize};
use tfhe::{Unversionize, Versionize};

const MAX_BYTES: u64 = 1 << 32;

/// The SHA-256 hash of a file.
pub(crate) type Fingerprint = [u8; 32];

pub(crate) struct Store(pub(crate) PathBuf);

impl Store {
    fn path(&self, name: &str) -> Result<PathBuf> {
        let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
        ensure!(
            is_plain && !name.is_empty(),
            "{name:?} is not a name of letters, digits and hyphens"
        );
        Ok(self.0.join(name))
    }

    pub(crate) fn has(&self, name: &str) -> Result<bool> {
        Ok(self.path(name)?.try_exists()?)
    }

    pub(crate) fn read<T: DeserializeOwned + Unversionize + Named>(
        &self,
        name: &str,
    ) -> Result<(T, Fingerprint)> {
        let read = || {
            let bytes = fs::read(self.path(name)?)?;
            let value = safe_deserialize(&bytes[..], MAX_BYTES).map_err(Error::msg)?;
            anyhow::Ok((value, Sha256::digest(&bytes).into()))
        };
        read().with_context(|| format!("cannot read {name:?}"))
    }

    pub(crate) fn write<T: Serialize + Versionize + Named>(
        &self,
        name: &str,
        value: &T,
    ) -> Result<Fingerprint> {
        let (mut bytes, mut file) = (Vec::new(), NamedTempFile::new_in(&self.0)?);
        safe_serialize(value, &mut bytes, MAX_BYTES)?;
        file.write_all(&bytes)?;
        file.persist_noclobber(self.path(name)?)
            .with_context(|| format!("cannot write {name:?}"))?;
        Ok(Sha256::digest(&bytes).into())
    }
}
