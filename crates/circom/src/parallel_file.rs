//! A file whose long reads are divided among all cores.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

use rayon::prelude::*;

/// The bytes that one task reads.
const PIECE: usize = 256 << 10;

/// A regular file that is read on all cores. One core copies from the page cache more slowly than the
/// others parse, so this shortens the reading of a large key.
///
/// # Examples
///
/// ```no_run
/// use limbwise_circom::ParallelFile;
/// use limbwise_circom::groth16::ProvingKey;
///
/// let file = ParallelFile(std::fs::File::open("circuit.zkey")?);
/// let key = ProvingKey::<ark_bn254::Bn254>::read(file)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct ParallelFile(pub File);

impl Read for ParallelFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.len() <= PIECE {
            return self.0.read(buffer);
        }
        let (start, file) = (self.0.stream_position()?, &self.0);
        let left = file.metadata()?.len().saturating_sub(start);
        let len = left.min(buffer.len() as u64) as usize;
        let pieces = buffer[..len].par_chunks_mut(PIECE).enumerate();
        pieces.try_for_each(|(index, piece)| {
            file.read_exact_at(piece, start + (index * PIECE) as u64)
        })?;
        self.0.seek_relative(len as i64).map(|()| len)
    }
}

impl Seek for ParallelFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.0.seek(position)
    }
}
