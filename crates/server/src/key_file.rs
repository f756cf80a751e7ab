//! A `.zkey` that stays open, so that it can be read again after its key has left a GPU.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use limbwise_engine::circom::ParallelFile;
use limbwise_engine::{KeyHeader, ProvingKey, TestKeys, VerificationKey};
use parking_lot::Mutex;

use crate::{Error, Result};

/// All cores read and hash this many bytes at a time.
const HASHED_AT_ONCE: usize = 16 << 20;

pub(crate) struct KeyFile {
    pub(crate) path: PathBuf,
    pub(crate) header: KeyHeader,
    pub(crate) verification_key: VerificationKey,
    /// The BLAKE3 hash of the whole file, as `b3sum` prints it.
    pub(crate) hash: blake3::Hash,
    /// The file, and the copy of the key that the GPUs share for as long as one of them has it.
    open: Mutex<(ParallelFile, Weak<ProvingKey>)>,
}

impl KeyFile {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let unreadable = |cause| Error::unreadable(path, cause);
        let mut file = ParallelFile(File::open(path).map_err(unreadable)?);
        let invalid = |cause| Error::about(path, cause);
        Ok(Self {
            path: path.to_owned(),
            header: KeyHeader::read(&mut file).map_err(invalid)?,
            verification_key: VerificationKey::from_zkey(&mut file).map_err(invalid)?,
            hash: hash(&mut file).map_err(unreadable)?,
            open: Mutex::new((file, Weak::new())),
        })
    }

    /// Returns the key that has [`Self::hash`]. A new file under the same name changes nothing, and a
    /// file that was overwritten in place is refused.
    pub(crate) fn read(&self, test_keys: TestKeys) -> Result<Arc<ProvingKey>> {
        let (file, shared) = &mut *self.open.lock();
        if let Some(key) = shared.upgrade() {
            return Ok(key);
        }
        let key = ProvingKey::read(&mut *file, test_keys);
        if hash(file).map_err(|cause| Error::unreadable(&self.path, cause))? != self.hash {
            return Err(Error::KeyChanged(self.path.clone()));
        }
        let key = Arc::new(key.map_err(|cause| Error::about(&self.path, cause))?);
        *shared = Arc::downgrade(&key);
        Ok(key)
    }
}

fn hash(file: &mut ParallelFile) -> io::Result<blake3::Hash> {
    file.rewind()?;
    let mut hasher = blake3::Hasher::new();
    let mut reader = BufReader::with_capacity(HASHED_AT_ONCE, file);
    while let bytes @ [_, ..] = reader.fill_buf()? {
        let len = bytes.len();
        hasher.update_rayon(bytes);
        reader.consume(len);
    }
    Ok(hasher.finalize())
}
