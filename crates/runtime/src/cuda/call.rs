//! Checked calls into the driver.

use std::ffi::CStr;
use std::ptr;

use cudarc::driver::sys::{self, CUresult};

use crate::{Error, Result};

/// Calls a driver function, and turns its status into a [`Result`].
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::cuda::call::check(
            stringify!($function),
            cudarc::driver::sys::$function($($argument),*),
        )
    };
}

/// Calls a driver function whose first parameter receives the result.
macro_rules! get {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut output = std::mem::zeroed();
        $crate::cuda::call::call!($function(&raw mut output, $($argument),*)).map(|()| output)
    }};
}

pub(super) use {call, get};

pub(super) fn check(call: &'static str, status: CUresult) -> Result<()> {
    match status {
        CUresult::CUDA_SUCCESS => Ok(()),
        _ => Err(Error::Driver { call, reason: describe(status) }),
    }
}

pub(super) fn describe(status: CUresult) -> String {
    let mut text = ptr::null();
    // SAFETY: a status comes from a loaded driver, which returns a static string or null.
    let text = unsafe {
        let _ = sys::cuGetErrorString(status, &mut text);
        (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
    };
    format!("{} (CUDA error {})", text.unwrap_or_default(), status as u32)
}
