//! A witness and its `.wtns`.

use std::fmt;
use std::io::{Read, Seek, Write};

use ark_ff::{BigInteger, Field, PrimeField};

use crate::container::{self, Container, FileField, Section, Writer};
use crate::{Curve, CurveId, Error, Result, WitnessError};

/// The id and the name of each section.
const HEADER: (u32, &str) = (1, "the header");
const VALUES: (u32, &str) = (2, "the witness");

/// The values of a circuit's signals: the constant 1, the public signals, and then the private
/// ones. `Debug` shows none of them.
///
/// # Examples
///
/// ```
/// use ark_bn254::{Bn254, Fr};
/// use limbwise_circom::Witness;
///
/// let witness = Witness::<Bn254>::new([1, 33, 3, 11].map(Fr::from).to_vec());
/// let mut wtns = Vec::new();
/// witness.write_to(&mut wtns)?;
/// assert_eq!(Witness::read_with_len(&wtns[..], 4)?, witness);
/// # Ok::<(), limbwise_circom::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Witness<E: Curve> {
    values: Vec<E::ScalarField>,
}

impl<E: Curve> Witness<E> {
    /// Wraps values that were computed in this process.
    pub fn new(values: Vec<E::ScalarField>) -> Self {
        Self { values }
    }

    /// Reads a `.wtns`.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the reader fails, and
    /// [`Error::OutOfMemory`] if the values do not fit in host memory.
    /// Every other variant of [`Error`] names a fault in the file.
    pub fn read(reader: impl Read + Seek) -> Result<Self> {
        let mut file = Container::open(reader, b"wtns")?;
        let len = Self::read_len(&mut file.section(HEADER.0, HEADER.1)?)?;
        Self::read_values(&mut file.section(VALUES.0, VALUES.1)?, len)
    }

    /// Reads a `.wtns` from a file or a pipe, for a key whose witnesses have `len` values.
    ///
    /// # Errors
    ///
    /// [`Error::Witness`] if the header gives another length, which is found
    /// before the values are read. Otherwise the errors are those of [`Self::read`].
    pub fn read_with_len(reader: impl Read, len: usize) -> Result<Self> {
        let (mut has_header, mut witness) = (false, None);
        container::for_each_section(reader, b"wtns", |id, section| {
            if id == HEADER.0 {
                WitnessError::check_len(len, Self::read_len(section.named(HEADER.1))?)?;
                has_header = true;
            } else if id == VALUES.0 {
                witness = Some(Self::read_values(section.named(VALUES.1), len)?);
            }
            Ok(())
        })?;
        let (id, name) = if has_header { VALUES } else { HEADER };
        witness.filter(|_| has_header).ok_or_else(|| container::missing(id, name))
    }

    /// Writes a `.wtns`, with the same bytes as snarkjs.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the writer fails, and
    /// [`Error::Invalid`] if the witness has 2^32 values or more.
    pub fn write_to(&self, writer: impl Write) -> Result<()> {
        let values = container::canonical(self.values.iter().copied());
        RawWitness::new(E::ScalarField::MODULUS.to_bytes_le(), values)?.write_to(writer)
    }

    fn read_len(header: &mut Section<impl Read>) -> Result<usize> {
        CurveId::from_scalar_modulus(&header.modulus()?)?.expect::<E>()?;
        Ok(header.u32()? as usize)
    }

    fn read_values(section: &mut Section<impl Read>, len: usize) -> Result<Self> {
        let size = size_of::<E::ScalarField>();
        section.expect_items(VALUES.0, len, size)?;
        section.items(len, size, FileField::from_canonical_bytes).map(Self::new)
    }

    /// Returns all the values.
    pub fn values(&self) -> &[E::ScalarField] {
        &self.values
    }

    /// Returns the values after checking their number. This is all that a PLONK prover needs.
    ///
    /// # Errors
    ///
    /// [`WitnessError::Length`] if there are not `expected` values.
    pub fn values_of_len(&self, expected: usize) -> Result<&[E::ScalarField], WitnessError> {
        WitnessError::check_len(expected, self.values.len()).map(|()| self.values())
    }

    /// Returns the values after checking their number and the leading 1. Only Groth16 checks that
    /// constant, because a PLONK proof does not depend on it.
    ///
    /// # Errors
    ///
    /// [`WitnessError::Length`] if there are not `len` values, and [`WitnessError::Constant`] if
    /// the first is not 1.
    pub fn values_for_groth16(&self, len: usize) -> Result<&[E::ScalarField], WitnessError> {
        let values = self.values_of_len(len)?;
        if values.starts_with(&[Field::ONE]) { Ok(values) } else { Err(WitnessError::Constant) }
    }
}

/// A witness over any prime, with its values as a `.wtns` stores them: plain little-endian integers
/// that are as wide as the modulus. `Debug` shows none of them.
#[derive(Clone, PartialEq, Eq)]
pub struct RawWitness {
    modulus: Vec<u8>,
    values: Vec<u8>,
}

impl RawWitness {
    /// Wraps the bytes of a modulus and of the values.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless `values` holds a whole number of values.
    pub fn new(modulus: Vec<u8>, values: Vec<u8>) -> Result<Self> {
        if values.len().checked_rem(modulus.len()) != Some(0) {
            let expected = format_args!("values of {} bytes", modulus.len());
            return Err(Error::invalid(VALUES.1, expected, format_args!("{} bytes", values.len())));
        }
        Ok(Self { modulus, values })
    }

    /// Reads a `.wtns`, without comparing its values with the modulus.
    ///
    /// # Errors
    ///
    /// Those of [`Witness::read`].
    pub fn read(reader: impl Read + Seek) -> Result<Self> {
        let mut file = Container::open(reader, b"wtns")?;
        let mut header = file.section(HEADER.0, HEADER.1)?;
        let (modulus, [len]) = (header.modulus()?, header.counts()?);
        let values = file.array(VALUES.0, VALUES.1, len, modulus.len())?;
        Self::new(modulus, file.enter(&values)?.rest()?)
    }

    /// Writes a `.wtns`, with the same bytes as snarkjs.
    ///
    /// # Errors
    ///
    /// Those of [`Witness::write_to`].
    pub fn write_to(&self, writer: impl Write) -> Result<()> {
        let [width, len] = [self.modulus.len(), self.count()].map(|n| container::counts([n]));
        let header = [width?, self.modulus.clone(), len?].concat();
        let mut file = Writer::new(writer, b"wtns", 2, 2)?;
        file.section(HEADER.0, &header)?;
        file.section(VALUES.0, &self.values)?;
        file.finish()
    }

    /// Converts the values to elements of a curve's scalar field, on the calling thread.
    ///
    /// # Errors
    ///
    /// [`Error::WrongCurve`] or [`Error::UnsupportedCurve`] if the modulus is another field's, and
    /// [`Error::NotBelowModulus`] for a value outside the field.
    pub fn to_witness<E: Curve>(&self) -> Result<Witness<E>> {
        CurveId::from_scalar_modulus(&self.modulus)?.expect::<E>()?;
        let one = container::canonical([E::ScalarField::ONE]);
        let mut values = Vec::with_capacity(self.count());
        for (index, bytes) in self.values.chunks(self.modulus.len()).enumerate() {
            // Many witnesses are mostly bits, and arkworks skips its multiplication only for 0.
            let value = (bytes == one).then_some(Field::ONE);
            values.push(value.or_else(|| FileField::from_canonical_bytes(bytes)).ok_or_else(
                || Error::NotBelowModulus { what: format!("entry {index} of {}", VALUES.1) },
            )?);
        }
        Ok(Witness::new(values))
    }

    fn count(&self) -> usize {
        self.values.len() / self.modulus.len()
    }
}

impl fmt::Debug for RawWitness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RawWitness").field("len", &self.count()).finish_non_exhaustive()
    }
}

impl<E: Curve> fmt::Debug for Witness<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Witness").field("len", &self.values.len()).finish_non_exhaustive()
    }
}
