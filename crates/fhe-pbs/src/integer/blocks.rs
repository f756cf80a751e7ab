//! Batches of blocks. A block is the LWE ciphertext of a small integer, with its public bounds.

use std::fmt;
use std::sync::Arc;

use limbwise_runtime::{Buffer, Device, Error, Result, View};

use crate::core::check::{described, same_device};
use crate::integer::plan::Known;
use crate::integer::{Encoding, ServerKey};

/// Blocks of at least this many bytes are copied to and from the host on a stream of their own, so
/// that the copy overlaps the key's other work. A smaller copy is not worth a stream.
pub(crate) const OVERLAPPED_BYTES: usize = 4 << 20;

/// Public upper bounds on a block's value and noise: TFHE-rs' `Degree` and `NoiseLevel`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Bounds {
    /// The largest value that the block may hold, message and carry together.
    pub degree: u64,
    /// The noise level: 0 for a trivial ciphertext, and 1 after an encryption or a PBS. Adding
    /// blocks adds their levels, and multiplying a block by a scalar multiplies its level.
    pub noise: u64,
}

impl Bounds {
    /// Creates the bounds of one block.
    pub const fn new(degree: u64, noise: u64) -> Self {
        Self { degree, noise }
    }

    /// Whether the block is *clean*: it has an empty carry, and no more noise than a PBS leaves.
    pub(crate) fn is_clean(&self, encoding: Encoding) -> bool {
        self.degree < encoding.message_modulus() && self.noise <= 1
    }
}

/// The sequence of operations that refreshes a block, as in TFHE-rs' `AtomicPatternKind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AtomicPattern {
    Standard,
    Keyswitch32,
}

impl fmt::Display for AtomicPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Standard => "a 64-bit keyswitch and then a bootstrap",
            Self::Keyswitch32 => "a 32-bit keyswitch (KS32) and then a bootstrap",
        })
    }
}

/// The parameters that all blocks under one key share.
#[derive(Clone, Debug)]
pub(crate) struct Format {
    /// The LWE size: the mask and the body.
    pub(crate) words: usize,
    pub(crate) encoding: Encoding,
    pub(crate) pattern: AtomicPattern,
    /// The server key's tag, which TFHE-rs attaches to every result.
    #[cfg_attr(not(feature = "tfhe"), expect(dead_code, reason = "only TFHE-rs has tags"))]
    pub(crate) tag: Arc<[u8]>,
}

impl Format {
    fn check_len(&self, blocks: usize, words: usize) -> Result<()> {
        Error::check_len("words of the blocks", blocks * self.words, words)
    }

    pub(crate) fn check(
        &self,
        words: usize,
        encoding: Encoding,
        pattern: AtomicPattern,
    ) -> Result<()> {
        let size = Error::check_len("size of a ciphertext", self.words, words);
        described(size, format_args!("{} words, as for the key", self.words))?;
        if encoding != self.encoding {
            return Err(Error::invalid("moduli of a ciphertext", self.encoding, encoding));
        }
        if pattern != self.pattern {
            return Err(Error::invalid("pattern of a ciphertext", self.pattern, pattern));
        }
        Ok(())
    }
}

/// What a key requires of the blocks that it computes on.
pub(crate) struct Limits {
    pub(crate) format: Format,
    pub(crate) device: Device,
    pub(crate) max_noise: u64,
}

impl Limits {
    /// Checks that the blocks have the key's parameters, and are on its device.
    pub(crate) fn check_format(&self, blocks: &Blocks) -> Result<()> {
        self.check_origin(&blocks.format, blocks.words.device())
    }

    pub(crate) fn check_origin(&self, format: &Format, device: &Device) -> Result<()> {
        self.format.check(format.words, format.encoding, format.pattern)?;
        same_device("batch of ciphertexts", &self.device, device)
    }

    /// Checks that a PBS would evaluate each block correctly.
    pub(crate) fn check_bounds(&self, blocks: &[Bounds]) -> Result<()> {
        let max_degree = self.format.encoding.values() - 1;
        blocks.iter().try_for_each(|&Bounds { degree, noise }| {
            Error::check_range("degree of a block to bootstrap", 0..=max_degree, degree)?;
            Error::check_range("noise level of a block to bootstrap", 0..=self.max_noise, noise)
        })
    }
}

/// A batch of encrypted small integers on a GPU. Each *block* is one LWE ciphertext, like a
/// `shortint` ciphertext of TFHE-rs, and has its own [`Bounds`]. Clones share their GPU memory.
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::{Blocks, Export, Table};
///
/// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
/// # let (client, key) = toy::shortint_keys()?;
/// let blocks = Blocks::from_tfhe(&key, &[client.encrypt(2), client.encrypt(3)])?;
/// let square = Table::new(key.encoding(), |x| x * x % 16)?;
/// let squares = key.look_up(&blocks, &[square])?.run()?;
/// assert_eq!(squares.bounds()[0].degree, 9);
///
/// let results = squares.to_tfhe(Export::Exact)?;
/// assert!(results.iter().map(|block| client.decrypt_message_and_carry(block)).eq([4, 9]));
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Blocks {
    pub(crate) format: Format,
    pub(crate) words: Arc<Buffer<u64>>,
    pub(crate) bounds: Arc<[Bounds]>,
    /// The value of each trivial ciphertext that the host has seen.
    pub(crate) constants: Arc<[Option<u16>]>,
    /// The stream of the key that made the blocks.
    pub(super) stream: Device,
    /// A stream on which the blocks are ready, and which has none of the key's later work.
    #[cfg_attr(not(feature = "tfhe"), expect(dead_code, reason = "only exports use it"))]
    pub(crate) transfers: Device,
}

impl Blocks {
    /// Copies ciphertexts from the host to the key's device. For each entry of `bounds`, `words`
    /// has a mask of [`ServerKey::dimension`] words followed by the body.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `words` has another length, and [`Error::OutOfMemory`] if the blocks
    /// do not fit on the device.
    pub fn upload(key: &ServerKey, words: &[u64], bounds: &[Bounds]) -> Result<Self> {
        key.format.check_len(bounds.len(), words.len())?;
        Self::from_host(key, &Vec::from_iter(words.chunks(key.format.words)), bounds)
    }

    /// Copies ciphertexts that are already on the key's device, in the layout of [`Self::upload`].
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `words` has the wrong length, and [`Error::OutOfMemory`] if the copy
    /// does not fit on the device.
    pub fn from_view<'a>(
        key: &ServerKey,
        words: impl Into<View<'a, u64>>,
        bounds: &[Bounds],
    ) -> Result<Self> {
        let words = words.into();
        key.format.check_len(bounds.len(), words.len())?;
        let mut copy = key.device().alloc(words.len())?;
        copy.view_mut().copy_from(words)?;
        let known = bounds.iter().map(|&bounds| Known { bounds, constant: None });
        Ok(Self::new(key, copy, known, key.device()))
    }

    /// Uploads one ciphertext for each entry of `bounds`.
    pub(crate) fn from_host(
        key: &ServerKey,
        ciphertexts: &[&[u64]],
        bounds: &[Bounds],
    ) -> Result<Self> {
        let len = ciphertexts.len() * key.format.words;
        let is_large = len * size_of::<u64>() >= OVERLAPPED_BYTES;
        let stream = if is_large { key.device().new_stream()? } else { key.device().clone() };
        let mut words = stream.alloc(len)?;
        words.view_mut().write_parts(ciphertexts.iter().copied())?;
        let known = ciphertexts.iter().zip(bounds).map(|(ciphertext, &bounds)| {
            let is_trivial = bounds.noise == 0 && !has_mask(ciphertext);
            let value = is_trivial.then(|| key.encoding().decode(ciphertext[key.dimension()]));
            let constant = value.filter(|&value| value <= bounds.degree).map(|value| value as u16);
            Known { bounds, constant }
        });
        Ok(Self::new(key, words, known, &stream))
    }

    pub(crate) fn new(
        key: &ServerKey,
        words: impl Into<Arc<Buffer<u64>>>,
        known: impl IntoIterator<Item = Known>,
        transfers: &Device,
    ) -> Self {
        let (bounds, constants): (Vec<_>, Vec<_>) =
            known.into_iter().map(|known| (known.bounds, known.constant)).unzip();
        Self {
            format: key.format.clone(),
            words: words.into(),
            bounds: bounds.into(),
            constants: constants.into(),
            stream: key.device().clone(),
            transfers: transfers.clone(),
        }
    }

    /// The number of blocks.
    pub fn len(&self) -> usize {
        self.bounds.len()
    }

    /// Whether the batch has no blocks.
    pub fn is_empty(&self) -> bool {
        self.bounds.is_empty()
    }

    /// The ciphertexts on the device, in the layout of [`Self::upload`].
    pub fn words(&self) -> View<'_, u64> {
        self.words.view().on(&self.stream)
    }

    /// The bounds of each block.
    pub fn bounds(&self) -> &[Bounds] {
        &self.bounds
    }

    /// Whether a clone or a handle also has the GPU memory.
    pub(crate) fn is_shared(&mut self) -> bool {
        Arc::get_mut(&mut self.words).is_none()
    }
}

/// An LWE ciphertext with a zero mask is trivial: its body is the plaintext.
pub(crate) fn has_mask(ciphertext: &[u64]) -> bool {
    ciphertext.split_last().is_some_and(|(_body, mask)| mask.iter().any(|&word| word != 0))
}
