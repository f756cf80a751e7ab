//! A result that is still on its way.

use limbwise_runtime::{Buffer, Result, View};

use crate::Element;

/// One element that queued work will produce. Queue several before waiting for the first.
#[derive(Debug)]
pub struct Pending<E>(pub(crate) Buffer<E>);

impl<E: Element> Pending<E> {
    /// Waits for the element.
    pub fn wait(self) -> Result<E> {
        Ok(self.0.download()?[0])
    }

    /// The element on its device, for further work that need not wait.
    pub fn view(&self) -> View<'_, E> {
        self.0.view()
    }
}
