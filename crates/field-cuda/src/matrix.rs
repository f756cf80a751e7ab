//! The device matrix that transforms, trees, constraints and folds exchange.

use std::ops::{Deref, DerefMut};

use limbwise_runtime::{Buffer, Device, Error, Plain, Result, View, ViewMut};

/// A column-major matrix in one device allocation: a trace, its low-degree extension, or a column
/// of [`Extension`](crate::Extension) values with one column for each coordinate.
///
/// Columns are contiguous, so kernels that give each thread a row have coalesced accesses.
/// Operations borrow a matrix as a [`MatrixView`] or a [`MatrixViewMut`].
///
/// # Examples
///
/// ```
/// use limbwise_field_cuda::{KoalaBear, Matrix, Vectors};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let columns = [[1, 2, 3], [4, 5, 6]].map(|column| column.map(KoalaBear::from));
/// let mut matrix = Matrix::upload(&gpu, &columns)?;
/// assert_eq!((matrix.height(), matrix.width()), (3, 2));
///
/// Vectors::new(&gpu)?.square(matrix.column_mut(1)?)?;
/// assert_eq!(matrix.download()?[1], [16, 25, 36].map(KoalaBear::from));
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Matrix<T> {
    values: Buffer<T>,
    height: usize,
    width: usize,
}

impl<T: Plain> Matrix<T> {
    /// Allocates a matrix without initialising it.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if it does not fit on the device.
    pub fn alloc(device: &Device, height: usize, width: usize) -> Result<Self> {
        Ok(Self { values: device.alloc(height.saturating_mul(width))?, height, width })
    }

    /// Allocates a matrix of zeros.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`] if it does not fit on the device.
    pub fn zeros(device: &Device, height: usize, width: usize) -> Result<Self> {
        Ok(Self { values: device.zeros(height.saturating_mul(width))?, height, width })
    }

    /// Copies columns from the host.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the columns differ in length, and [`Error::OutOfMemory`] if they do not
    /// fit on the device.
    pub fn upload(device: &Device, columns: &[impl AsRef<[T]>]) -> Result<Self> {
        let height = common_height(columns.iter().map(|column| column.as_ref().len()))?;
        let mut matrix = Self::alloc(device, height, columns.len())?;
        for (target, column) in matrix.view_mut().iter_mut().zip(columns) {
            target.write(column.as_ref())?;
        }
        Ok(matrix)
    }

    /// Takes over a buffer that holds `width` columns one after another.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the buffer does not have `height * width` elements.
    pub fn from_buffer(values: Buffer<T>, height: usize, width: usize) -> Result<Self> {
        Error::check_len("matrix", height.saturating_mul(width), values.len())?;
        Ok(Self { values, height, width })
    }

    /// Returns the buffer that holds the columns one after another.
    pub fn into_buffer(self) -> Buffer<T> {
        self.values
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// All columns as one range, which is a batch of polynomials to an NTT.
    pub fn values(&self) -> View<'_, T> {
        self.values.view()
    }

    /// The mutable form of [`Self::values`].
    pub fn values_mut(&mut self) -> ViewMut<'_, T> {
        self.values.view_mut()
    }

    /// Borrows one column.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if there is no such column.
    pub fn column(&self, index: usize) -> Result<View<'_, T>> {
        self.values.slice(self.range_of(index)?)
    }

    /// Borrows one column mutably.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if there is no such column.
    pub fn column_mut(&mut self, index: usize) -> Result<ViewMut<'_, T>> {
        self.values.slice_mut(self.range_of(index)?)
    }

    /// Borrows every column.
    pub fn view(&self) -> MatrixView<'_, T> {
        (0..self.width).map(|index| self.column(index).expect(WITHIN_THE_BUFFER)).collect()
    }

    /// Borrows every column mutably.
    pub fn view_mut(&mut self) -> MatrixViewMut<'_, T> {
        let (mut rest, mut columns) = (self.values.view_mut(), Vec::with_capacity(self.width));
        for _ in 0..self.width {
            let column;
            (column, rest) = rest.split_at(self.height).expect(WITHIN_THE_BUFFER);
            columns.push(column);
        }
        columns.into()
    }

    /// Waits for the work that writes the matrix, and copies its columns to the host.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfHostMemory`] if the host has no room, and [`Error::Faulted`] if that work failed.
    pub fn download(&self) -> Result<Vec<Vec<T>>> {
        self.view().iter().map(View::download).collect()
    }

    fn range_of(&self, index: usize) -> Result<std::ops::Range<usize>> {
        Error::check_index("column", index, self.width)?;
        Ok(index * self.height..(index + 1) * self.height)
    }
}

const WITHIN_THE_BUFFER: &str = "the buffer has height * width elements";

/// Borrowed columns: those of a [`Matrix`], or any views, wherever on the device they lie.
///
/// It dereferences to a slice of views. An operation that needs columns of one height checks that
/// with [`height`](Self::height) or [`check_shape`](Self::check_shape).
#[derive(Clone, Debug)]
pub struct MatrixRef<V>(Vec<V>);

/// The columns of a matrix, to read.
pub type MatrixView<'a, T> = MatrixRef<View<'a, T>>;

/// The columns of a matrix, to write.
pub type MatrixViewMut<'a, T> = MatrixRef<ViewMut<'a, T>>;

macro_rules! shape {
    ($($view:ident)*) => {$(
        impl<T: Plain> MatrixRef<$view<'_, T>> {
            /// The number of rows, which is zero if there are no columns.
            ///
            /// # Errors
            ///
            /// [`Error::Invalid`] if the columns differ in length.
            pub fn height(&self) -> Result<usize> {
                common_height(self.0.iter().map($view::len))
            }

            /// Checks that there are `width` columns of `height` rows each.
            ///
            /// # Errors
            ///
            /// [`Error::Invalid`], which names the argument as `what`, for any other shape.
            pub fn check_shape(&self, what: &'static str, height: usize, width: usize) -> Result<()> {
                if self.0.len() != width {
                    return Err(Error::invalid(what, format_args!("{width} columns"), self.0.len()));
                }
                self.0.iter().try_for_each(|column| Error::check_len(what, height, column.len()))
            }
        }
    )*};
}
shape!(View ViewMut);

impl<T: Plain> MatrixViewMut<'_, T> {
    /// Borrows the columns for reading.
    pub fn view(&self) -> MatrixView<'_, T> {
        self.0.iter().map(ViewMut::view).collect()
    }
}

fn common_height(mut lengths: impl Iterator<Item = usize>) -> Result<usize> {
    let height = lengths.next().unwrap_or(0);
    lengths.try_for_each(|len| Error::check_len("column of a matrix", height, len))?;
    Ok(height)
}

impl<V> Deref for MatrixRef<V> {
    type Target = [V];

    fn deref(&self) -> &[V] {
        &self.0
    }
}

impl<V> DerefMut for MatrixRef<V> {
    fn deref_mut(&mut self) -> &mut [V] {
        &mut self.0
    }
}

impl<V> FromIterator<V> for MatrixRef<V> {
    fn from_iter<I: IntoIterator<Item = V>>(columns: I) -> Self {
        Self(columns.into_iter().collect())
    }
}

impl<V> IntoIterator for MatrixRef<V> {
    type Item = V;
    type IntoIter = std::vec::IntoIter<V>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<V> From<Vec<V>> for MatrixRef<V> {
    fn from(columns: Vec<V>) -> Self {
        Self(columns)
    }
}

impl<V, const N: usize> From<[V; N]> for MatrixRef<V> {
    fn from(columns: [V; N]) -> Self {
        Self(columns.into())
    }
}

impl<'a, T: Plain> From<&[View<'a, T>]> for MatrixView<'a, T> {
    fn from(columns: &[View<'a, T>]) -> Self {
        Self(columns.to_vec())
    }
}

impl<'a, T: Plain> From<&'a Matrix<T>> for MatrixView<'a, T> {
    fn from(matrix: &'a Matrix<T>) -> Self {
        matrix.view()
    }
}

impl<'a, T: Plain> From<&'a mut Matrix<T>> for MatrixViewMut<'a, T> {
    fn from(matrix: &'a mut Matrix<T>) -> Self {
        matrix.view_mut()
    }
}

impl<'a, T: Plain> From<&'a mut MatrixViewMut<'_, T>> for MatrixViewMut<'a, T> {
    fn from(columns: &'a mut MatrixViewMut<'_, T>) -> Self {
        columns.iter_mut().map(ViewMut::from).collect()
    }
}
