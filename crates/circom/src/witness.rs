//! The values of a circuit's signals.

use std::fmt;
use std::io::{Read, Seek};

use ark_ff::Field;

use crate::container::Container;
use crate::stored::Stored;
use crate::{Curve, CurveId, Result, WitnessError};

/// The constant 1, the public signals, then the private ones. `Debug` shows none of them.
#[derive(Clone, PartialEq, Eq)]
pub struct Witness<E: Curve> {
    values: Vec<E::ScalarField>,
}

impl<E: Curve> Witness<E> {
    /// Values that were computed in this process.
    pub fn new(values: Vec<E::ScalarField>) -> Self {
        Self { values }
    }

    /// Reads a `.wtns`.
    pub fn read(reader: impl Read + Seek) -> Result<Self> {
        let mut file = Container::open(reader, b"wtns")?;
        let mut header = file.section(1, "the header")?;
        CurveId::from_scalar_modulus(&header.modulus()?)?.expect::<E>()?;
        let (len, size) = (header.u32()? as usize, size_of::<E::ScalarField>());
        let values = file.array(2, "the witness", len, size)?;
        file.read(values, Stored::from_canonical_bytes).map(Self::new)
    }

    /// All its values.
    pub fn values(&self) -> &[E::ScalarField] {
        &self.values
    }

    /// The same, if there are as many as a key wants.
    #[doc(hidden)]
    pub fn values_of_len(&self, expected: usize) -> Result<&[E::ScalarField], WitnessError> {
        let got = self.values.len();
        if got == expected { Ok(&self.values) } else { Err(WitnessError::Length { expected, got }) }
    }

    /// The same, if they also start with 1. A PLONK proof does not depend on that value.
    #[doc(hidden)]
    pub fn values_for_groth16(&self, len: usize) -> Result<&[E::ScalarField], WitnessError> {
        let values = self.values_of_len(len)?;
        if values.starts_with(&[Field::ONE]) { Ok(values) } else { Err(WitnessError::Constant) }
    }
}

impl<E: Curve> fmt::Debug for Witness<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Witness").field("len", &self.values.len()).finish_non_exhaustive()
    }
}
