//! The result of a reduction that may still be running.

use limbwise_runtime::{Buffer, Result, View};

use crate::Element;

/// The element that a queued reduction will produce, or one for each column of a matrix. Queue several
/// reductions before waiting for the first, to keep the GPU busy.
#[derive(Debug)]
pub struct Pending<E>(pub(crate) Buffer<E>);

impl<E: Element> Pending<E> {
    /// Waits for the element, or that of the first column, and copies it to the host.
    ///
    /// # Errors
    ///
    /// [`Error::Faulted`](limbwise_runtime::Error::Faulted) if the queued work failed.
    pub fn wait(self) -> Result<E> {
        Ok(self.wait_all()?[0])
    }

    /// Waits for the element of each column, and copies them to the host.
    ///
    /// # Errors
    ///
    /// The same as [`Self::wait`].
    pub fn wait_all(self) -> Result<Vec<E>> {
        self.0.download()
    }

    /// The elements in device memory, for further work that need not wait for it.
    pub fn view(&self) -> View<'_, E> {
        self.0.view()
    }
}
