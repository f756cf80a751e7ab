//! A rank-1 constraint system, and its `.r1cs` file.

use std::fmt;
use std::io::{Read, Seek, Write};

use rayon::prelude::*;

use crate::container::{
    self, Container, FileField, Section, canonical, counts, modulus, parse_into, word, words,
};
use crate::groth16::Matrix;
use crate::{Curve, CurveId, Error, Result, check};

const MAGIC: &[u8; 4] = b"r1cs";
const HEADER: u32 = 1;
const CONSTRAINTS: u32 = 2;
const LABELS: u32 = 3;
/// The list of the custom gates, and the list of their uses. Each starts with its length.
const CUSTOM_GATES: [u32; 2] = [4, 5];

/// A circuit as circom compiles it. Constraint i requires `(A z)_i (B z)_i = (C z)_i` of the witness
/// z, which starts with the constant 1 and the public signals.
///
/// # Examples
///
/// ```
/// use std::io::Cursor;
///
/// use ark_bn254::{Bn254, Fr};
/// use limbwise_circom::R1cs;
/// use limbwise_circom::groth16::Matrix;
///
/// // The public signal 1 is the product of the private signals 2 and 3.
/// let matrices = [2, 3, 1].map(|signal| Matrix::from_rows([[(signal, Fr::from(1))]]));
/// let circuit = R1cs::<Bn254>::new(4, 1, matrices)?;
/// let mut file = Vec::new();
/// circuit.write_to(&mut file)?;
/// assert_eq!(R1cs::read(Cursor::new(file))?, circuit);
/// # Ok::<(), limbwise_circom::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct R1cs<E: Curve> {
    witness_len: usize,
    public_len: usize,
    matrices: [Matrix<E::ScalarField>; 3],
}

/// Reads the curve of an `.r1cs` from its header.
///
/// # Errors
///
/// [`Error::UnsupportedCurve`] for another prime, [`Error::Io`] if the reader fails, and
/// [`Error::WrongFile`], [`Error::Truncated`] or [`Error::Invalid`] if this is not a whole `.r1cs`.
pub fn curve_of_r1cs(reader: impl Read + Seek) -> Result<CurveId> {
    Ok(header(&mut Container::open(reader, MAGIC)?)?.0)
}

fn header<R: Read + Seek>(file: &mut Container<R>) -> Result<(CurveId, Section<'_, R>)> {
    let mut header = file.section(HEADER, "the header")?;
    Ok((CurveId::from_scalar_modulus(&header.modulus()?)?, header))
}

impl<E: Curve> R1cs<E> {
    /// Makes a circuit of the matrices A, B and C.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the matrices differ in their rows, a signal is not in the witness, or
    /// there are more than 2^20 public signals.
    pub fn new(
        witness_len: usize,
        public_len: usize,
        matrices: [Matrix<E::ScalarField>; 3],
    ) -> Result<Self> {
        check_counts(witness_len, public_len)?;
        check::lengths(matrices.iter().map(|matrix| ("rows", matrices[0].rows(), matrix.rows())))?;
        Matrix::check_signals(&matrices, witness_len)?;
        Ok(Self { witness_len, public_len, matrices })
    }

    /// Reads an `.r1cs`. [`curve_of_r1cs`] tells which curve to ask for.
    ///
    /// # Errors
    ///
    /// [`Error::CustomGates`] if the circuit has any, [`Error::Io`] if the reader fails, and
    /// [`Error::OutOfMemory`] if the file does not fit in host memory. Every other variant of
    /// [`Error`] names a fault in the file.
    pub fn read(reader: impl Read + Seek) -> Result<Self> {
        let mut file = Container::open(reader, MAGIC)?;
        let (curve, mut header) = header(&mut file)?;
        curve.expect::<E>()?;
        let [witness_len, outputs, public_inputs, _private_inputs, _, _labels, rows] =
            header.counts()?;
        let public_len = outputs + public_inputs;
        check_counts(witness_len, public_len)?;
        for id in CUSTOM_GATES {
            if file.has(id) && file.section(id, "the custom gates")?.u32()? > 0 {
                return Err(Error::CustomGates);
            }
        }
        // A set-up allocates by the number of signals, which only the labels tie to the file's size.
        file.section(LABELS, "the labels of the signals")?.skip(8 * witness_len as u64)?;
        let constraints = file.section(CONSTRAINTS, "the constraints")?.rest()?;
        Self::new(witness_len, public_len, parse(&constraints, rows)?)
    }

    /// Writes an `.r1cs` in which every public signal is an output, and every signal its own label.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the writer fails, and [`Error::Invalid`] for a count of 2^32 or more.
    pub fn write_to(&self, writer: impl Write) -> Result<()> {
        let (signals, rows) = (self.witness_len, self.matrices[0].rows());
        let header = counts([signals, self.public_len, 0, 0, signals, 0, rows])?;
        let mut constraints = Vec::new();
        for terms in
            (0..rows).flat_map(|row| self.matrices.each_ref().map(|matrix| matrix.row(row)))
        {
            constraints.extend(counts([terms.len()])?);
            for (signal, factor) in terms {
                constraints.extend([words([signal]), canonical([factor])].concat());
            }
        }
        let sections = [
            (HEADER, [modulus::<E::ScalarField>(), header].concat()),
            (CONSTRAINTS, constraints),
            (LABELS, (0..signals as u64).flat_map(u64::to_le_bytes).collect()),
        ];
        container::write(writer, MAGIC, 1, &sections)
    }

    /// Returns the number of values in a witness.
    pub fn witness_len(&self) -> usize {
        self.witness_len
    }

    /// Returns the number of public signals: the outputs, and then the public inputs.
    pub fn public_len(&self) -> usize {
        self.public_len
    }

    /// Returns the matrices A, B and C, with the terms of each row in the order of the file.
    pub fn matrices(&self) -> &[Matrix<E::ScalarField>; 3] {
        &self.matrices
    }

    /// Takes the matrices out of the circuit.
    pub fn into_matrices(self) -> [Matrix<E::ScalarField>; 3] {
        self.matrices
    }
}

fn check_counts(witness_len: usize, public_len: usize) -> Result<()> {
    check::public_len(public_len)?;
    check::private_signals(witness_len, public_len).map(drop)
}

/// Each constraint lists its terms in A, B and C, and each list starts with its length. So one serial
/// pass finds the terms, and all cores then decode them.
fn parse<F: FileField>(bytes: &[u8], rows: usize) -> Result<[Matrix<F>; 3]> {
    let (term_size, mut rest) = (4 + size_of::<F>(), bytes);
    let mut matrices = [(); 3].map(|()| (vec![0], Vec::<&[u8]>::new()));
    for row in 0..rows {
        for (starts, terms) in &mut matrices {
            let needed = 4 + word(rest).map_or(0, |len| len as usize * term_size);
            let Some(list) = rest.split_off(..needed) else {
                let (what, available) = (format!("constraint {row}"), rest.len() as u64);
                return Err(Error::Truncated { what, needed: needed as u64, available });
            };
            terms.extend(list[4..].chunks(term_size));
            starts.push(terms.len());
        }
    }
    if !rest.is_empty() {
        let expected = format_args!("{rows}, as the header claims");
        return Err(Error::invalid(
            "constraints",
            expected,
            format_args!("{} more bytes", rest.len()),
        ));
    }
    let [a, b, c] = matrices.map(|(starts, terms)| {
        let decode = |term: &[u8]| word(term).zip(F::from_canonical_bytes(&term[4..]));
        let mut decoded = (Vec::new(), Vec::new());
        let bad = parse_into(&mut decoded, terms.into_par_iter(), decode);
        let matrix = Matrix::from_parts(starts, decoded.0, decoded.1);
        let what = bad.map(|term| format!("a coefficient of constraint {}", matrix.row_of(term)));
        what.map_or(Ok(matrix), |what| Err(Error::NotBelowModulus { what }))
    });
    Ok([a?, b?, c?])
}

impl<E: Curve> fmt::Debug for R1cs<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("R1cs")
            .field("constraints", &self.matrices[0].rows())
            .finish_non_exhaustive()
    }
}
