//! The check that every transform makes of its root of unity.

use limbwise_runtime::{Error, Result};

use crate::Field;

/// Checks that `root` generates the subgroup of size `2^log_size`.
///
/// # Errors
///
/// [`Error::Invalid`] if `root` has another order.
pub fn check_root_of_unity<F: Field>(root: F, log_size: u32) -> Result<()> {
    let primitive = match log_size {
        0 => root.is_one(),
        _ => log_size <= F::TWO_ADICITY && (1..log_size).fold(root, |x, _| x.square()) == -F::ONE,
    };
    if primitive {
        return Ok(());
    }
    Err(Error::invalid("root of unity", format_args!("one of order 2^{log_size}"), root))
}
