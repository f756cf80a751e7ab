//! Reads a container.
//!
//! Files are untrusted, so every length is checked against the file's size before memory is
//! allocated for it. A stream has no known size, so the caller must bound what it reads from one.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use crate::{Error, Result};

/// No iden3 format has a tenth as many sections.
const MAX_SECTIONS: u32 = 256;
const LIST: &str = "the list of sections";

/// An open file with the byte range of each section.
pub(crate) struct Container<R> {
    reader: R,
    size: u64,
    sections: HashMap<u32, Range<u64>>,
}

/// The unread rest of a section, or of the whole file.
pub(crate) struct Section<'a, R> {
    reader: &'a mut R,
    left: u64,
    pub(super) name: &'static str,
}

/// A section whose length matches the count in the header. A key's reader checks all its arrays
/// before it reads the first, so that a large bad file is refused as quickly as a small one.
pub(crate) struct Array {
    id: u32,
    name: &'static str,
    count: usize,
    size: usize,
}

/// Names the kind of a file from its first four bytes, for an error message.
pub fn describe(magic: &[u8]) -> &'static str {
    match magic {
        b"zkey" => "a proving key (.zkey)",
        b"wtns" => "a witness (.wtns)",
        b"r1cs" => "a constraint system (.r1cs)",
        b"ptau" => "a powers-of-tau file (.ptau)",
        b"\0asm" => "a WebAssembly program (.wasm)",
        b"vers" => "text, perhaps a Git LFS pointer",
        [b'{' | b'[', ..] => "JSON",
        [0x1f, 0x8b, ..] | [b'P', b'K', ..] => "a compressed file",
        [] => "an empty file",
        _ => "a file of another kind",
    }
}

/// Describes a file that starts with the magic of a container.
pub(crate) fn kind_of(file: &[u8]) -> Option<&'static str> {
    let magics: [&[u8]; 4] = [b"zkey", b"wtns", b"r1cs", b"ptau"];
    magics.into_iter().find(|magic| file.starts_with(magic)).map(describe)
}

/// Calls `visit` with the id and the contents of each section of a stream, in the file's order.
pub(crate) fn for_each_section<R: Read>(
    mut reader: R,
    magic: &[u8; 4],
    mut visit: impl FnMut(u32, &mut Section<R>) -> Result<()>,
) -> Result<()> {
    let mut file = Section { reader: &mut reader, left: u64::MAX, name: LIST };
    let mut seen = HashSet::new();
    for _ in 0..file.section_count(magic)? {
        let (id, left) = (file.u32()?, file.u64()?);
        if !seen.insert(id) {
            return Err(repeated(id));
        }
        let mut section = Section { reader: &mut *file.reader, left, name: "a section" };
        visit(id, &mut section)?;
        section.copy_to(section.left, &mut io::sink())?;
    }
    Ok(())
}

fn repeated(id: u32) -> Error {
    Error::invalid(format_args!("section {id}"), "one", "two")
}

pub(crate) fn missing(id: u32, name: &str) -> Error {
    Error::invalid(format_args!("section {id} ({name})"), "one", "none")
}

impl<R: Read + Seek> Container<R> {
    pub(crate) fn open(mut reader: R, magic: &[u8; 4]) -> Result<Self> {
        let size = reader.seek(SeekFrom::End(0))?;
        reader.rewind()?;
        let mut file = Section { reader: &mut reader, left: size, name: LIST };
        let mut sections = HashMap::new();
        for _ in 0..file.section_count(magic)? {
            let (id, needed) = (file.u32()?, file.u64()?);
            let (start, available) = (size - file.left, file.left);
            if needed > available {
                return Err(Error::Truncated { what: format!("section {id}"), needed, available });
            }
            file.skip(needed)?;
            if sections.insert(id, start..start + needed).is_some() {
                return Err(repeated(id));
            }
        }
        Ok(Self { reader, size, sections })
    }

    pub(crate) fn section(&mut self, id: u32, name: &'static str) -> Result<Section<'_, R>> {
        let range = self.sections.get(&id).ok_or_else(|| missing(id, name))?;
        self.reader.seek(SeekFrom::Start(range.start))?;
        Ok(Section { reader: &mut self.reader, left: range.end - range.start, name })
    }

    pub(crate) fn has(&self, id: u32) -> bool {
        self.sections.contains_key(&id)
    }

    /// Seeks to the end of a section, and returns the rest of the file.
    pub(crate) fn after(&mut self, id: u32, name: &'static str) -> Result<Section<'_, R>> {
        let end = self.sections.get(&id).ok_or_else(|| missing(id, name))?.end;
        self.reader.seek(SeekFrom::Start(end))?;
        Ok(Section { reader: &mut self.reader, left: self.size - end, name: "the next section" })
    }

    /// Checks that a section holds `count` items of `size` bytes, as the header claims.
    pub(crate) fn array(
        &mut self,
        id: u32,
        name: &'static str,
        count: usize,
        size: usize,
    ) -> Result<Array> {
        self.section(id, name)?.expect_items(id, count, size)?;
        Ok(Array { id, name, count, size })
    }

    /// Seeks to the start of an array, for a caller that reads only some of its items.
    pub(crate) fn enter(&mut self, array: &Array) -> Result<Section<'_, R>> {
        self.section(array.id, array.name)
    }

    /// Reads all the items of an array.
    pub(crate) fn read<T: Default + Send>(
        &mut self,
        array: Array,
        parse: impl Fn(&[u8]) -> Option<T> + Sync,
    ) -> Result<Vec<T>> {
        self.enter(&array)?.items(array.count, array.size, parse)
    }
}

impl<R: Read + Seek> Section<'_, R> {
    pub(crate) fn skip(&mut self, bytes: u64) -> Result<()> {
        self.claim(bytes)?;
        Ok(self.reader.seek_relative(bytes as i64)?)
    }
}

impl<R: Read> Section<'_, R> {
    /// Sets the name by which errors refer to this section.
    pub(crate) fn named(&mut self, name: &'static str) -> &mut Self {
        self.name = name;
        self
    }

    /// Checks the magic and the version at the start of a file, and returns the number of sections.
    fn section_count(&mut self, magic: &[u8; 4]) -> Result<u32> {
        let mut found = Vec::new();
        let len = self.reader.take(4).read_to_end(&mut found)?;
        self.claim(len as u64)?;
        if found != magic {
            return Err(Error::wrong_file(describe(magic), describe(&found)));
        }
        let (version, count) = (self.u32()?, self.u32()?);
        if version > 2 {
            return Err(Error::invalid("format version", "at most 2", version));
        }
        if count > MAX_SECTIONS {
            return Err(Error::invalid("sections", format_args!("at most {MAX_SECTIONS}"), count));
        }
        Ok(count)
    }

    fn check_available(&self, needed: u64, available: u64) -> Result<()> {
        let truncated = || Error::Truncated { what: self.name.to_owned(), needed, available };
        (needed <= available).then_some(()).ok_or_else(truncated)
    }

    /// Checks that the rest of the section has room for `count` items of `size` bytes.
    pub(super) fn check_room(&self, count: usize, size: usize) -> Result<()> {
        self.check_available((count as u64).saturating_mul(size as u64), self.left)
    }

    fn claim(&mut self, needed: u64) -> Result<()> {
        self.check_available(needed, self.left).map(|()| self.left -= needed)
    }

    /// Checks that the rest of the section is exactly `count` items of `size` bytes.
    pub(crate) fn expect_items(&self, id: u32, count: usize, size: usize) -> Result<()> {
        let claimed = count as u128 * size as u128;
        if u128::from(self.left) == claimed {
            return Ok(());
        }
        let expected = format_args!("{claimed} bytes, as the header claims");
        Err(Error::invalid(format_args!("section {id} ({})", self.name), expected, self.left))
    }

    /// Copies `needed` bytes. The count is checked again afterwards, because a stream may end
    /// before the length that it claimed.
    pub(super) fn copy_to(&mut self, needed: u64, to: &mut impl io::Write) -> Result<()> {
        self.claim(needed)?;
        let available = io::copy(&mut self.reader.take(needed), to)?;
        self.check_available(needed, available)
    }

    /// Fills a buffer as [`Self::copy_to`] would, with reads as long as the buffer.
    pub(super) fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.claim(buffer.len() as u64)?;
        let mut filled = 0;
        while filled < buffer.len() {
            match self.reader.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(len) => filled += len,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        self.check_available(buffer.len() as u64, filled as u64)
    }

    pub(crate) fn bytes(&mut self, len: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(len);
        self.copy_to(len as u64, &mut bytes).map(|()| bytes)
    }

    /// Reads to the end of a section of a file.
    pub(crate) fn rest(&mut self) -> Result<Vec<u8>> {
        let (mut bytes, count) = (Vec::new(), self.left as usize);
        bytes
            .try_reserve_exact(count)
            .map_err(|_| Error::OutOfMemory { what: self.name, count })?;
        self.copy_to(self.left, &mut bytes).map(|()| bytes)
    }

    pub(crate) fn expect_end(&self) -> Result<()> {
        match self.left {
            0 => Ok(()),
            left => Err(Error::invalid(self.name, "no more bytes", left)),
        }
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.bytes(N)?.as_chunks().0[0])
    }

    pub(crate) fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub(crate) fn counts<const N: usize>(&mut self) -> Result<[usize; N]> {
        let mut counts = [0; N];
        for count in &mut counts {
            *count = self.u32()? as usize;
        }
        Ok(counts)
    }

    fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// Reads a field's modulus, which is stored after its length in bytes.
    pub(crate) fn modulus(&mut self) -> Result<Vec<u8>> {
        match self.u32()? {
            len @ 1..=256 => self.bytes(len as usize),
            len => Err(Error::invalid("bytes in a field element", "1 to 256", len)),
        }
    }

    /// Reads one item. `parse` returns `None` for a value that is not below its modulus.
    pub(crate) fn item<T>(
        &mut self,
        name: &str,
        size: usize,
        parse: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<T> {
        parse(&self.bytes(size)?).ok_or_else(|| Error::NotBelowModulus { what: name.to_owned() })
    }
}
