//! Section 4 of a Groth16 `.zkey`, which lists the terms of the matrices A and B. A term is a matrix,
//! a row and a signal of 4 bytes each, and then a coefficient.

use std::io::{Read, Seek, Write};

use rayon::prelude::*;

use super::Matrix;
use crate::container::{Container, FileField, Section, Writer, counts, parse_into, word};
use crate::{Error, Result};

pub(super) const SECTION: u32 = 4;
const NAME: &str = "the coefficients";

/// The rows, the signals and the coefficients of one matrix's terms.
type Columns<F> = (Vec<u32>, (Vec<u32>, Vec<F>));

const fn term_size<F>() -> usize {
    12 + size_of::<F>()
}

fn row_and_matrix(term: &[u8]) -> Option<(u32, u32)> {
    word(&term[4..]).zip(word(term))
}

/// Seeks to the first term, and returns the number of terms too.
fn open<F, R: Read + Seek>(file: &mut Container<R>) -> Result<(Section<'_, R>, usize)> {
    let mut section = file.section(SECTION, NAME)?;
    let count = section.u32()? as usize;
    section.expect_items(SECTION, count, term_size::<F>())?;
    Ok((section, count))
}

/// Reads the matrices, which have `rows` rows. Each term is decoded straight into its matrix.
pub(super) fn read<F: FileField>(
    file: &mut Container<impl Read + Seek>,
    rows: usize,
) -> Result<[Matrix<F>; 2]> {
    let (mut section, count) = open::<F, _>(file)?;
    // Either matrix may have all the terms. Room that is never written takes no memory.
    let columns = || -> Result<Columns<F>> {
        Ok((section.reserve(count)?, (section.reserve(count)?, section.reserve(count)?)))
    };
    let (mut a, mut b) = (columns()?, columns()?);
    section.batches(count, term_size::<F>(), &mut |first, batch| {
        let before = a.0.len() + b.0.len();
        let bad = rayon::join(|| append(&mut a, 0, rows, batch), || append(&mut b, 1, rows, batch));
        if let Some(index) = bad.0.into_iter().chain(bad.1).min() {
            return Err(Error::NotBelowModulus {
                what: format!("entry {} of {NAME}", first + index),
            });
        }
        let terms = batch.chunks(term_size::<F>());
        if a.0.len() + b.0.len() - before == terms.len() {
            return Ok(());
        }
        let mut places = (first..).zip(terms.filter_map(row_and_matrix));
        let (index, (row, matrix)) = places
            .find(|&(_, (row, matrix))| matrix > 1 || row as usize >= rows)
            .expect("a term went to neither matrix");
        Err(Error::invalid(
            format_args!("coefficient {index}"),
            format_args!("matrix 0 or 1 and a row below {rows}"),
            format_args!("matrix {matrix} and row {row}"),
        ))
    })?;
    let matrix = |(row_of_term, (signals, factors)): Columns<F>| {
        Matrix::from_terms(rows, &row_of_term, signals, factors)
    };
    Ok(rayon::join(|| matrix(a), || matrix(b)).into())
}

/// Appends the terms of a batch that are in `matrix` and in one of its `rows`. Returns the index in
/// the batch of the first whose coefficient is not below the modulus.
fn append<F: FileField>(
    columns: &mut Columns<F>,
    matrix: u32,
    rows: usize,
    batch: &[u8],
) -> Option<usize> {
    let term = |index: u32| &batch[index as usize * term_size::<F>()..][..term_size::<F>()];
    let belongs = |(row, of): (u32, u32)| of == matrix && (row as usize) < rows;
    let all = (0..(batch.len() / term_size::<F>()) as u32).into_par_iter().with_min_len(1 << 12);
    let own: Vec<u32> = all.filter(|&i| row_and_matrix(term(i)).is_some_and(belongs)).collect();
    let bad = parse_into(columns, own.par_iter().map(|&index| term(index)), |bytes| {
        let factor = F::from_doubly_montgomery_bytes(&bytes[12..])?;
        Some((word(&bytes[4..])?, (word(&bytes[8..])?, factor)))
    });
    bad.map(|place| own[place] as usize)
}

/// Tells whether the terms are listed as [`write`] lists them.
pub(super) fn are_in_order<F>(file: &mut Container<impl Read + Seek>) -> Result<bool> {
    let (mut section, count) = open::<F, _>(file)?;
    Ok(section.items(count, term_size::<F>(), row_and_matrix)?.is_sorted())
}

/// Lists the terms of A and B row by row, as snarkjs does.
pub(super) fn write<F: FileField>(
    file: &mut Writer<impl Write>,
    matrices: &[Matrix<F>; 2],
) -> Result<()> {
    let count = matrices.iter().map(|matrix| matrix.signals().len()).sum();
    file.begin(SECTION, 4 + count * term_size::<F>())?;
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
