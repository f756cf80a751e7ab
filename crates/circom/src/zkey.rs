//! The first two sections of a `.zkey`, which both protocols share.

use std::io::{Read, Seek, Write};

use ark_ff::{BigInteger, PrimeField};

use crate::container::{Container, Section, Writer, modulus, words};
use crate::{Curve, CurveId, Error, KeyKind, Protocol, Result, check};

// Section 1 names the protocol by one of these numbers.
const GROTH16: u32 = 1;
const PLONK: u32 = 2;
const FFLONK: u32 = 10;

/// Reads the key's kind and the modulus of its base field, and returns them with the rest of the
/// header.
pub(crate) fn preamble<R: Read + Seek>(
    file: &mut Container<R>,
) -> Result<(KeyKind, Vec<u8>, Section<'_, R>)> {
    let protocol = match file.section(1, "the protocol")?.u32()? {
        GROTH16 => Protocol::Groth16,
        PLONK => Protocol::Plonk,
        FFLONK => return Err(Error::UnsupportedProtocol { got: "fflonk".to_owned() }),
        other => return Err(Error::UnsupportedProtocol { got: format!("protocol {other}") }),
    };
    let mut header = file.section(2, "the header")?;
    let base_modulus = header.modulus()?;
    let curve = CurveId::from_scalar_modulus(&header.modulus()?)?;
    Ok((KeyKind { protocol, curve }, base_modulus, header))
}

/// Checks the key's kind, and reads the `N` counts that start the protocol's own part of the
/// header. Returns them with the rest of the header.
pub(crate) fn header<E: Curve, R: Read + Seek, const N: usize>(
    file: &mut Container<R>,
    protocol: Protocol,
) -> Result<([usize; N], Section<'_, R>)> {
    let (kind, base_modulus, mut header) = preamble(file)?;
    kind.expect::<E>(protocol)?;
    if base_modulus != E::BaseField::MODULUS.to_bytes_le() {
        return Err(Error::invalid("base field", format_args!("that of {}", E::ID), "another"));
    }
    Ok((header.counts()?, header))
}

/// The size of a key's circuit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeySize {
    /// The number of values in a witness.
    pub witness_len: usize,
    /// The base-2 logarithm of the number of rows.
    pub log_size: u32,
}

impl KeySize {
    /// Reads the size of a `.zkey` from its header alone.
    ///
    /// # Errors
    ///
    /// The same as [`KeyKind::of_zkey`].
    pub fn of_zkey(reader: impl Read + Seek) -> Result<Self> {
        let mut file = Container::open(reader, b"zkey")?;
        let (kind, _, mut header) = preamble(&mut file)?;
        let [signals, _, rows] = header.counts()?;
        let [additions] = if kind.protocol == Protocol::Plonk { header.counts()? } else { [0] };
        let witness_len = plonk_witness_len(signals, additions)?;
        Ok(Self { witness_len, log_size: check::log_rows(rows)? })
    }
}

/// A PLONK key counts the results of its additions among its signals.
pub(crate) fn plonk_witness_len(signals: usize, additions: usize) -> Result<usize> {
    let too_many = || Error::invalid("additions", format_args!("at most {signals}"), additions);
    signals.checked_sub(additions).ok_or_else(too_many)
}

/// Writes sections 1 and 2. `header` is the protocol's own part of the second.
pub(crate) fn write_header<E: Curve>(
    file: &mut Writer<impl Write>,
    protocol: Protocol,
    header: &[Vec<u8>],
) -> Result<()> {
    let protocol = match protocol {
        Protocol::Groth16 => GROTH16,
        Protocol::Plonk => PLONK,
    };
    file.section(1, &words([protocol]))?;
    let moduli = [modulus::<E::BaseField>(), modulus::<E::ScalarField>()];
    file.section(2, &[moduli.concat(), header.concat()].concat())
}
