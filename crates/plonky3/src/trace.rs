//! Traces as users have them, and their commitment, which hides the GPU's work behind the upload.

use std::cmp::Reverse;
use std::mem::replace;
use std::sync::Arc;

use limbwise_field_cuda::Matrix;
use limbwise_ntt::{Batch, bit_reverse};
use limbwise_runtime::{Band, Error, View};
use p3_matrix::dense::{DenseMatrix, DenseStorage};
use tracing::debug_span;

use crate::commit::{Bands, Committed};
use crate::hashes::Native;
use crate::masks::Secrecy;
use crate::{Hashes, Privacy, Prover, Result, TraceField};

/// A band has about this many bytes of each row. The host reads shorter runs more slowly.
const BAND_ROW_BYTES: usize = 3072;
/// A band has at least this many bytes, so that its launches cost little beside its upload.
const MIN_BAND_BYTES: usize = 16 << 20;

/// A borrowed trace, in host memory or on the device.
///
/// It converts from a reference to Plonky3's `RowMajorMatrix`, and from a reference to a device
/// [`Matrix`] of Plonky3's elements. Rows are in their natural order.
#[derive(Clone, Copy, Debug)]
pub struct Trace<'a, F> {
    values: Values<'a, F>,
    pub(crate) width: usize,
}

#[derive(Clone, Copy, Debug)]
enum Values<'a, F> {
    HostRows(&'a [F]),
    DeviceRows(View<'a, F>),
    DeviceColumns(View<'a, F>),
}

impl<'a, F: TraceField> Trace<'a, F> {
    /// Borrows a row-major trace of `width` columns on the device.
    pub fn from_device_rows(rows: impl Into<View<'a, F>>, width: usize) -> Self {
        Self { values: Values::DeviceRows(rows.into()), width }
    }

    pub(crate) fn height(&self) -> Result<usize> {
        let len = match self.values {
            Values::HostRows(values) => values.len(),
            Values::DeviceRows(values) | Values::DeviceColumns(values) => values.len(),
        };
        if self.width == 0 || !len.is_multiple_of(self.width) {
            return Err(
                Error::invalid("cells of a trace", "whole rows of some columns", len).into()
            );
        }
        Ok(len / self.width)
    }
}

impl<'a, F: TraceField, S: DenseStorage<F>> From<&'a DenseMatrix<F, S>> for Trace<'a, F> {
    fn from(matrix: &'a DenseMatrix<F, S>) -> Self {
        Self { values: Values::HostRows(matrix.values.borrow()), width: matrix.width }
    }
}

impl<'a, F: TraceField> From<&'a Matrix<F>> for Trace<'a, F> {
    fn from(matrix: &'a Matrix<F>) -> Self {
        Self { values: Values::DeviceColumns(matrix.values()), width: matrix.width() }
    }
}

/// A commitment to traces.
#[derive(Debug)]
pub(crate) struct CommittedTraces<H: Hashes> {
    /// The identity of the prover that made it.
    pub(crate) prover: Arc<()>,
    pub(crate) committed: Committed<H>,
    /// For each trace that lookups read, its columns in bit-reversed order. The others have no bands.
    pub(crate) unextended: Vec<Bands<Native<H>>>,
}

impl<H: Hashes, P: Privacy<H>> Prover<H, P> {
    /// Commits to traces whose heights have been checked. Each comes with whether lookups read it.
    pub(crate) fn commit_traces(
        &self,
        traces: &[(Trace<H::Val>, bool)],
        secrecy: Secrecy,
    ) -> Result<CommittedTraces<H>> {
        let _span = debug_span!("commit_traces", traces = traces.len()).entered();
        let heights = traces.iter().map(|(trace, _)| trace.height()).collect::<Result<Vec<_>>>()?;
        let shapes = heights.iter().zip(traces);
        let shapes =
            shapes.map(|(rows, (trace, _))| (self.log_extended(rows.ilog2()), trace.width));
        let mut committer = self.committer(shapes, secrecy)?;
        let mut unextended = Vec::from_iter(traces.iter().map(|_| Bands(Vec::new())));
        let mut push = |index: usize, columns: Matrix<Native<H>>| {
            committer.push(index, self.extend_trace(&columns, secrecy)?)?;
            unextended[index].0.extend(traces[index].1.then_some(columns));
            committer.hash_leaves()
        };

        // The tallest traces come first, because they are the leaves.
        let mut order = Vec::from_iter(0..traces.len());
        order.sort_by_key(|&index| Reverse(heights[index]));
        let (mut bands, mut owners) = (Vec::new(), Vec::new());
        for index in order {
            let (Trace { values, width }, height) = (traces[index].0, heights[index]);
            match values {
                Values::HostRows(matrix) => {
                    bands.extend(divide(matrix, width));
                    owners.resize(bands.len(), index);
                }
                Values::DeviceRows(rows) => {
                    push(index, self.transposer.reversed_columns(rows.cast()?, width)?)?;
                }
                Values::DeviceColumns(columns) => {
                    let mut copy = columns.on(&self.device).cast()?.to_buffer()?;
                    bit_reverse(&mut copy, height.ilog2(), Batch::Rows)?;
                    push(index, Matrix::from_buffer(copy, height, width)?)?;
                }
            }
        }

        // Freeing a band would make the later uploads wait for its kernels, so all are freed at the end.
        let mut uploaded = Vec::new();
        self.bus.upload_bands(&bands, |position, rows| -> Result<()> {
            let width = bands[position].columns.len();
            push(owners[position], self.transposer.reversed_columns(rows.view().cast()?, width)?)?;
            uploaded.push(rows);
            Ok(())
        })?;
        drop(uploaded);
        Ok(CommittedTraces {
            prover: self.identity.clone(),
            committed: committer.finish()?,
            unextended,
        })
    }
}

/// Divides a matrix into bands of about equal width, and the last of several in two, because no upload
/// hides the work on the last band.
fn divide<F>(matrix: &[F], width: usize) -> impl Iterator<Item = Band<'_, F>> {
    let by_row = (width * size_of::<F>() + BAND_ROW_BYTES / 2) / BAND_ROW_BYTES;
    let count = by_row.min(size_of_val(matrix) / MIN_BAND_BYTES).max(1);
    let mut ends = Vec::from_iter((1..=count).map(|band| band * width / count));
    if count > 1 {
        ends.insert(count - 1, width - width / count / 2);
    }
    let ranges = ends.into_iter().scan(0, |start, end| Some(replace(start, end)..end));
    ranges.map(move |columns| Band { matrix, width, columns })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_cover_the_columns_in_order_and_the_last_is_halved() {
        for (height, width, ends) in [
            (1 << 20, 3, &[3][..]),
            (1 << 10, 2633, &[2633]),
            (1 << 13, 1100, &[1100]),
            (1 << 13, 1200, &[600, 900, 1200]),
            (1 << 13, 1312, &[656, 984, 1312]),
            (1 << 13, 2633, &[877, 1755, 2195, 2633]),
        ] {
            let matrix = vec![0u32; height * width];
            let bands = Vec::from_iter(divide(&matrix, width).map(|band| band.columns));
            assert_eq!(Vec::from_iter(bands.iter().map(|band| band.end)), ends);
            assert!(bands.into_iter().flatten().eq(0..width));
        }
    }
}
