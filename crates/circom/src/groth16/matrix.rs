//! The sparse matrices of an R1CS.

use rayon::prelude::*;

use crate::{Error, Result};

/// A sparse matrix in compressed sparse row (CSR) form. A term is a signal, which is the column,
/// and a coefficient, called its factor. A row may name a signal several times.
///
/// # Examples
///
/// ```
/// use limbwise_circom::groth16::Matrix;
///
/// let matrix = Matrix::from_rows([vec![(0, 5), (2, 7)], vec![], vec![(1, 9)]]);
/// assert_eq!(matrix.starts(), [0, 2, 2, 3]);
/// assert_eq!(matrix.signals(), [0, 2, 1]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Matrix<F> {
    starts: Vec<usize>,
    signals: Vec<u32>,
    factors: Vec<F>,
}

impl<F> Matrix<F> {
    /// Builds a matrix from the `(signal, factor)` pairs of each row.
    pub fn from_rows(rows: impl IntoIterator<Item: IntoIterator<Item = (u32, F)>>) -> Self {
        let mut matrix = Self::from_parts(vec![0], Vec::new(), Vec::new());
        rows.into_iter().for_each(|row| matrix.push_row(row));
        matrix
    }

    pub(crate) fn from_parts(starts: Vec<usize>, signals: Vec<u32>, factors: Vec<F>) -> Self {
        Self { starts, signals, factors }
    }

    /// Appends a row of `(signal, factor)` pairs.
    pub fn push_row(&mut self, row: impl IntoIterator<Item = (u32, F)>) {
        for (signal, factor) in row {
            self.signals.push(signal);
            self.factors.push(factor);
        }
        self.starts.push(self.signals.len());
    }

    /// Returns the row that holds a term, given by its index in [`Self::signals`].
    pub fn row_of(&self, term: usize) -> usize {
        self.starts.partition_point(|&start| start <= term) - 1
    }

    /// Returns the number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// Returns the index of each row's first term, followed by the total number of terms.
    pub fn starts(&self) -> &[usize] {
        &self.starts
    }

    /// Returns the signal of each term.
    pub fn signals(&self) -> &[u32] {
        &self.signals
    }

    /// Returns the coefficient of each term.
    pub fn factors(&self) -> &[F] {
        &self.factors
    }
}

impl<F: Copy + Send + Sync> Matrix<F> {
    /// Returns the `(signal, factor)` pairs of a row.
    ///
    /// # Panics
    ///
    /// If the matrix has no such row.
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (u32, F)> {
        (self.starts[row]..self.starts[row + 1])
            .map(|term| (self.signals[term], self.factors[term]))
    }

    /// Returns the transpose, which has a row for each of `signals`.
    ///
    /// # Panics
    ///
    /// If a term's signal is not below `signals`, or the matrix has more than 2^32 rows.
    pub fn transposed(&self, signals: usize) -> Self {
        let starts = starts_of_groups(&self.signals, signals);
        let (mut next, mut order) = (starts.clone(), vec![(0, 0); self.signals.len()]);
        for (row, range) in self.starts.windows(2).enumerate() {
            let row = u32::try_from(row).expect("a row's number is a signal of the transpose");
            for term in range[0]..range[1] {
                let place = &mut next[self.signals[term] as usize];
                order[*place] = (row, term);
                *place += 1;
            }
        }
        let (rows, factors) =
            order.par_iter().map(|&(row, term)| (row, self.factors[term])).unzip();
        Self::from_parts(starts, rows, factors)
    }

    /// Checks that the matrices A, B and C name only the first `known` signals.
    pub(crate) fn check_signals<'a>(
        matrices: impl IntoIterator<Item = &'a Self>,
        known: usize,
    ) -> Result<()>
    where
        F: 'a,
    {
        for (matrix, name) in matrices.into_iter().zip(["A", "B", "C"]) {
            let signals = matrix.signals();
            if let Some(term) = signals.par_iter().position_first(|&s| s as usize >= known) {
                let row = matrix.row_of(term);
                let expected = format_args!("a signal below {known}");
                return Err(Error::invalid(
                    format_args!("row {row} of {name}"),
                    expected,
                    signals[term],
                ));
            }
        }
        Ok(())
    }

    /// Builds a matrix of `rows` rows from the row, the signal and the factor of each term, in any
    /// order. There must be fewer than 2^32 terms, and every row must be below `rows`.
    pub(super) fn from_terms(
        rows: usize,
        row_of_term: &[u32],
        mut signals: Vec<u32>,
        mut factors: Vec<F>,
    ) -> Self {
        // snarkjs lists the terms row by row, so they seldom have to move.
        if !row_of_term.is_sorted() {
            let mut order = Vec::from_iter(0..row_of_term.len() as u32);
            order.par_sort_by_key(|&term| row_of_term[term as usize]);
            let term = |&term: &u32| (signals[term as usize], factors[term as usize]);
            (signals, factors) = order.par_iter().map(term).unzip();
        }
        Self { starts: starts_of_groups(row_of_term, rows), signals, factors }
    }
}

/// Returns where each of `groups` starts once the `keys` are sorted, followed by their number.
fn starts_of_groups(keys: &[u32], groups: usize) -> Vec<usize> {
    let mut starts = vec![0; groups + 1];
    keys.iter().for_each(|&key| starts[key as usize + 1] += 1);
    (0..groups).for_each(|group| starts[group + 1] += starts[group]);
    starts
}
