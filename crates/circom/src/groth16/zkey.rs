//! Reads and writes a Groth16 `.zkey`. `ceremony.rs` has the contents of section 10.

use std::io::{Read, Seek, Write};

use rayon::prelude::*;

use super::matrix::Term;
use super::proving_key::check_rows;
use super::{Ceremony, KeyParts, Matrix, ProvingKey, Reduction, VerificationKey, ceremony};
use crate::container::{Container, FileField, Writer, counts, point, point_size, points, word};
use crate::{Curve, Error, Protocol, Result, check, zkey};

const IC: u32 = 3;
const TERMS: u32 = 4;
const A: u32 = 5;
const B1: u32 = 6;
const B2: u32 = 7;
const C: u32 = 8;
const H: u32 = 9;

/// Sections 1 to 3, which are small whatever the size of the circuit.
struct Header<E: Curve> {
    signals: usize,
    rows: usize,
    verification_key: VerificationKey<E>,
    beta_g1: E::G1Affine,
    delta_g1: E::G1Affine,
}

impl<E: Curve> Header<E> {
    fn read(file: &mut Container<impl Read + Seek>) -> Result<Self> {
        let ([signals, public, rows], mut header) =
            zkey::header::<E, _, _>(file, Protocol::Groth16)?;
        check_rows::<E>(rows)?;
        check::private_signals(signals, public)?;
        check::public_len(public)?;
        let (g1, g2) = (point_size::<E::G1Config>(), point_size::<E::G2Config>());
        let alpha_g1 = header.item("vk_alpha_1", g1, point)?;
        let beta_g1 = header.item("beta in G1", g1, point)?;
        let beta_g2 = header.item("vk_beta_2", g2, point)?;
        let gamma_g2 = header.item("vk_gamma_2", g2, point)?;
        let delta_g1 = header.item("delta in G1", g1, point)?;
        let delta_g2 = header.item("vk_delta_2", g2, point)?;
        let public_bases = file.array(IC, "IC", public + 1, g1)?;
        let public_bases = file.read(public_bases, point)?;
        let verification_key =
            VerificationKey { alpha_g1, beta_g2, gamma_g2, delta_g2, public_bases };
        Ok(Self { signals, rows, verification_key, beta_g1, delta_g1 })
    }
}

impl<E: Curve> VerificationKey<E> {
    /// Reads the verification key of a `.zkey`, and skips the rest of the file.
    ///
    /// # Errors
    ///
    /// The same as [`ProvingKey::read`].
    pub fn from_zkey(reader: impl Read + Seek) -> Result<Self> {
        let key = Header::read(&mut Container::open(reader, b"zkey")?)?.verification_key;
        key.check().map(|()| key)
    }
}

impl<E: Curve> ProvingKey<E> {
    /// Reads a `.zkey`. [`KeyKind::of_zkey`](crate::KeyKind::of_zkey) tells which curve to ask for.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the reader fails, and [`Error::OutOfMemory`] if the key does not fit in
    /// host memory. Every other variant of [`Error`] names a fault in the file.
    pub fn read(reader: impl Read + Seek) -> Result<Self> {
        let mut file = Container::open(reader, b"zkey")?;
        let Header { signals, rows, verification_key, beta_g1, delta_g1 } =
            Header::read(&mut file)?;
        let (g1, g2) = (point_size::<E::G1Config>(), point_size::<E::G2Config>());
        let a = file.array(A, "A", signals, g1)?;
        let b_g1 = file.array(B1, "B1", signals, g1)?;
        let b_g2 = file.array(B2, "B2", signals, g2)?;
        let c = file.array(C, "C", signals - verification_key.public_bases.len(), g1)?;
        // The matrices allocate by the number of rows, which only the size of H ties to the file's
        // size.
        let h = file.array(H, "H", rows, g1)?;
        let matrices = matrices(&mut file, rows)?;
        Self::new(KeyParts {
            verification_key,
            beta_g1,
            delta_g1,
            a: file.read(a, point)?,
            b_g1: file.read(b_g1, point)?,
            b_g2: file.read(b_g2, point)?,
            c: file.read(c, point)?,
            h: file.read(h, point)?,
            matrices,
            reduction: Reduction::Snarkjs,
        })
    }

    /// Writes a `.zkey` that snarkjs can prove with. The record of the ceremony is left empty, so
    /// `snarkjs zkey verify` does not accept the file.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the writer fails. [`Error::Invalid`] if the key has
    /// [`Reduction::Arkworks`], which the format cannot hold, or a count of 2^32 or more.
    pub fn write_to(&self, writer: impl Write) -> Result<()> {
        self.write_with(writer, &Ceremony { circuit_hash: [0; 64], contributions: Vec::new() })
    }

    /// Checks that a `.zkey` has the one encoding that snarkjs gives its key. [`Self::read`] also
    /// accepts bytes after the headers, and coefficients in any order.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] for either of those, and otherwise the same as [`Self::read`].
    pub fn check_encoding(reader: impl Read + Seek) -> Result<()> {
        let mut file = Container::open(reader, b"zkey")?;
        let (_, mut header) = zkey::header::<E, _, 3>(&mut file, Protocol::Groth16)?;
        header.skip(3 * (point_size::<E::G1Config>() + point_size::<E::G2Config>()) as u64)?;
        header.expect_end()?;
        file.array(1, "the protocol", 1, size_of::<u32>())?;

        let row_and_matrix = |bytes: &[u8]| word(&bytes[4..]).zip(word(bytes));
        if terms::<E::ScalarField, _>(&mut file, row_and_matrix)?.is_sorted() {
            return Ok(());
        }
        Err(Error::invalid("order of the coefficients", "by row, with A before B", "another"))
    }

    /// Writes a `.zkey` with the record of its ceremony. The bytes are the same as snarkjs writes.
    ///
    /// # Errors
    ///
    /// The same as [`Self::write_to`].
    pub fn write_with(&self, writer: impl Write, ceremony: &Ceremony<E>) -> Result<()> {
        let (parts, public) = (self.parts(), self.verification_key());
        if parts.reduction != Reduction::Snarkjs {
            return Err(Error::invalid("reduction", "that of snarkjs", "that of arkworks"));
        }
        let header = [
            counts([self.witness_len(), public.public_len(), parts.h.len()])?,
            points(&[public.alpha_g1, parts.beta_g1]),
            points(&[public.beta_g2, public.gamma_g2]),
            points(&[parts.delta_g1]),
            points(&[public.delta_g2]),
        ];
        let mut file = Writer::new(writer, b"zkey", 1, 10)?;
        zkey::write_header::<E>(&mut file, Protocol::Groth16, &header)?;
        // snarkjs writes a new key in the order of its work, and sorts the sections later.
        let is_new = ceremony.contributions.is_empty();
        for id in if is_new { [TERMS, IC, H, C, A, B1, B2] } else { [IC, TERMS, A, B1, B2, C, H] } {
            match id {
                IC => file.points_section(id, &public.public_bases),
                TERMS => write_terms(&mut file, &parts.matrices),
                A => file.points_section(id, &parts.a),
                B1 => file.points_section(id, &parts.b_g1),
                B2 => file.points_section(id, &parts.b_g2),
                C => file.points_section(id, &parts.c),
                _ => file.points_section(id, &parts.h),
            }?;
        }
        file.section(ceremony::SECTION, &ceremony.encode()?)?;
        file.finish()
    }
}

/// Lists the terms of A and B row by row, as snarkjs does.
fn write_terms<F: FileField>(
    file: &mut Writer<impl Write>,
    matrices: &[Matrix<F>; 2],
) -> Result<()> {
    let count = matrices.iter().map(|matrix| matrix.signals().len()).sum();
    file.begin(TERMS, 4 + count * (12 + size_of::<F>()))?;
    file.bytes(&counts([count])?)?;
    file.items(matrices[0].rows(), |rows| {
        let mut bytes = Vec::new();
        for row in rows {
            for (index, matrix) in (0..).zip(matrices) {
                for (signal, factor) in matrix.row(row) {
                    bytes.extend([index, row as u32, signal].map(u32::to_le_bytes).as_flattened());
                    factor.append_doubly_montgomery_bytes(&mut bytes);
                }
            }
        }
        bytes
    })
}

/// Reads section 4, whose entries are a matrix, a row, a signal and a coefficient in `F`.
fn terms<F, T: Default + Send>(
    file: &mut Container<impl Read + Seek>,
    parse: impl Fn(&[u8]) -> Option<T> + Sync,
) -> Result<Vec<T>> {
    let mut section = file.section(TERMS, "the coefficients")?;
    let (count, size) = (section.u32()? as usize, 12 + size_of::<F>());
    section.expect_items(TERMS, count, size)?;
    section.items(count, size, parse)
}

fn matrices<F: FileField>(
    file: &mut Container<impl Read + Seek>,
    rows: usize,
) -> Result<[Matrix<F>; 2]> {
    let terms = terms::<F, _>(file, |bytes| {
        Some(Term {
            matrix: word(bytes)?,
            row: word(&bytes[4..])?,
            signal: word(&bytes[8..])?,
            factor: F::from_doubly_montgomery_bytes(&bytes[12..])?,
        })
    })?;
    let is_stray = |term: &Term<F>| term.matrix > 1 || term.row as usize >= rows;
    if let Some(index) = terms.par_iter().position_first(is_stray) {
        let Term { matrix, row, .. } = terms[index];
        return Err(Error::invalid(
            format_args!("coefficient {index}"),
            format_args!("matrix 0 or 1 and a row below {rows}"),
            format_args!("matrix {matrix} and row {row}"),
        ));
    }
    let select = |matrix| Matrix::select(&terms, matrix, rows);
    Ok(rayon::join(|| select(0), || select(1)).into())
}
