//! The result of one run.

use std::io::Write;

use limbwise_circom::{Curve, RawWitness, Witness};

use crate::{Log, Result};

/// A witness, and what the circuit logged while computing it. `Debug` shows no values.
#[derive(Clone, Debug)]
pub struct Output {
    pub(crate) witness: RawWitness,
    pub(crate) log: Log,
}

impl Output {
    /// Writes a `.wtns`, with the same bytes as `snarkjs wtns calculate`.
    ///
    /// # Errors
    ///
    /// [`Error::Witness`](crate::Error::Witness) if the writer fails.
    pub fn write_wtns(&self, writer: impl Write) -> Result<()> {
        Ok(self.witness.write_to(writer)?)
    }

    /// Converts the values for a prover on the curve `E`.
    ///
    /// # Errors
    ///
    /// [`Error::Witness`](crate::Error::Witness) if the circuit was compiled for another prime.
    pub fn to_witness<E: Curve>(&self) -> Result<Witness<E>> {
        Ok(self.witness.to_witness()?)
    }

    /// Returns the first 64 KiB of what the circuit printed with `log`. It may hold secrets.
    pub fn log(&self) -> &str {
        self.log.as_str()
    }
}
