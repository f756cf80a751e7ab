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
        _ if is_sticky(status) => Err(Error::Faulted { reason: describe(status) }),
        _ => Err(Error::Driver { call, reason: describe(status) }),
    }
}

/// Whether every later call of the process fails with it too.
fn is_sticky(status: CUresult) -> bool {
    use CUresult::*;
    // Added to CUDA after the 12.0 of our bindings.
    const CONTAINED: u32 = 226;
    const TENSOR_MEMORY_LEAK: u32 = 721;
    matches!(status as u32, CONTAINED | TENSOR_MEMORY_LEAK)
        || matches!(
            status,
            CUDA_ERROR_ECC_UNCORRECTABLE
                | CUDA_ERROR_NVLINK_UNCORRECTABLE
                | CUDA_ERROR_ILLEGAL_ADDRESS
                | CUDA_ERROR_LAUNCH_TIMEOUT
                | CUDA_ERROR_ASSERT
                | CUDA_ERROR_HARDWARE_STACK_ERROR
                | CUDA_ERROR_ILLEGAL_INSTRUCTION
                | CUDA_ERROR_MISALIGNED_ADDRESS
                | CUDA_ERROR_INVALID_ADDRESS_SPACE
                | CUDA_ERROR_INVALID_PC
                | CUDA_ERROR_LAUNCH_FAILED
                | CUDA_ERROR_EXTERNAL_DEVICE
                | CUDA_ERROR_MPS_CLIENT_TERMINATED
        )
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
