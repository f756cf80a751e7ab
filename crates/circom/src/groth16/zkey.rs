//! Reads and writes a Groth16 `.zkey`. `terms.rs` has section 4, and `ceremony.rs` section 10.

use std::io::{Read, Seek, Write};

use super::proving_key::check_rows;
use super::{Ceremony, KeyParts, ProvingKey, Reduction, VerificationKey, ceremony, terms};
use crate::container::{Container, Writer, counts, point, point_size, points};
use crate::{Curve, Error, Protocol, Result, check, zkey};

const IC: u32 = 3;
const TERMS: u32 = terms::SECTION;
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
        let matrices = terms::read(&mut file, rows)?;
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

        if terms::are_in_order::<E::ScalarField>(&mut file)? {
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
                TERMS => terms::write(&mut file, &parts.matrices),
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
