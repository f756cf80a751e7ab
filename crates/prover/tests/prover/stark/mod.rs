//! The steps of a STARK against `host-ref`.

mod cosets;
mod deep;
mod folds;
mod multilinear;
mod openings;
mod plonky3;
mod refusals;

use limbwise_field_cuda::{Extension, Matrix};
use limbwise_runtime::{Device, Result};

/// Uploads extension values as a matrix with one column for each coordinate.
fn upload<E: Extension>(gpu: &Device, values: &[E]) -> Result<Matrix<E::Base>> {
    let coordinates = Vec::from_iter(values.iter().flat_map(E::to_base_prime_field_elements));
    let column = |k| Vec::from_iter(coordinates.iter().copied().skip(k).step_by(E::DEGREE));
    Matrix::upload(gpu, &Vec::from_iter((0..E::DEGREE).map(column)))
}

/// The inverse of [`upload`].
fn download<E: Extension>(matrix: &Matrix<E::Base>) -> Result<Vec<E>> {
    let columns = matrix.download()?;
    let row =
        |row| E::from_base_prime_field_elems(columns.iter().map(|column: &Vec<_>| column[row]));
    Ok((0..matrix.height()).map(|index: usize| row(index).unwrap()).collect())
}
