//! QM31 columns as four columns of coordinates, which share a slab.

use std::sync::Arc;

use limbwise_field_cuda::{Columns, Coordinates, CoordinatesMut, M31};
use limbwise_runtime::{Buffer, Result};
use stwo::prover::secure_column::SecureColumnByCoords;

use super::{GpuColumn, Layout, Origin, Slab};
use crate::{Gpu, GpuBackend};

pub(crate) type SecureColumn = SecureColumnByCoords<GpuBackend>;

pub(crate) fn coordinates<'a>(gpu: &Gpu, column: &'a SecureColumn) -> Result<Coordinates<'a>> {
    let [a, b, c, d] = &column.columns;
    Ok([a.view(gpu)?, b.view(gpu)?, c.view(gpu)?, d.view(gpu)?])
}

/// A new column of `rows` rows, which `write` fills.
pub(crate) fn write_coordinates(
    gpu: &Gpu,
    rows: usize,
    write: impl FnOnce(CoordinatesMut) -> Result<()>,
) -> Result<SecureColumn> {
    finish(gpu, gpu.device().alloc(4 * rows)?, write)
}

/// A column after `change`, in its own memory if nothing else shares that.
pub(crate) fn rewrite_coordinates(
    gpu: &Gpu,
    column: SecureColumn,
    change: impl FnOnce(CoordinatesMut) -> Result<()>,
) -> Result<SecureColumn> {
    finish(gpu, into_buffer(gpu, column)?, change)
}

fn into_buffer(gpu: &Gpu, column: SecureColumn) -> Result<Buffer<M31>> {
    let rows = column.len();
    if column.columns.iter().all(|part| matches!(part.origin, Origin::Zeros) && part.len == rows) {
        return gpu.device().zeros(4 * rows);
    }
    let views = coordinates(gpu, &column)?;
    Columns::rows(views)?;
    let slab = column.columns[0].place(gpu)?.slab.clone();
    let in_order = |(index, part): (usize, &GpuColumn<_>)| {
        part.place
            .get()
            .is_some_and(|place| Arc::ptr_eq(&place.slab, &slab) && place.start == index * rows)
    };
    if slab.words.len() != 4 * rows || !column.columns.iter().enumerate().all(in_order) {
        return gpu.device().concatenate(&views);
    }
    drop(column);
    Arc::try_unwrap(slab)
        .map_or_else(|shared| shared.words.view().to_buffer(), |own| Ok(own.words))?
        .cast()
}

fn finish(
    gpu: &Gpu,
    mut buffer: Buffer<M31>,
    write: impl FnOnce(CoordinatesMut) -> Result<()>,
) -> Result<SecureColumn> {
    let rows = buffer.len() / 4;
    let (low, high) = buffer.view_mut().split_at(2 * rows)?;
    let ((a, b), (c, d)) = (low.split_at(rows)?, high.split_at(rows)?);
    write([a, b, c, d])?;
    let slab = Slab::new(gpu, buffer, Layout::Columns)?;
    Ok(SecureColumn {
        columns: std::array::from_fn(|index| GpuColumn::within(&slab, index * rows, rows)),
    })
}
