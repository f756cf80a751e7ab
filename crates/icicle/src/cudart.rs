//! Calls of the CUDA runtime that `icicle-cuda-runtime` links to, but does not export.
#![expect(unsafe_code, reason = "foreign functions")]

use std::ffi::{c_int, c_long, c_void};
use std::mem;

const SUCCESS: c_int = 0;
const DEVICE_MEMORY: c_int = 2;
const MANAGED_MEMORY: c_int = 3;

/// `cudaPointerAttributes` of CUDA 13. That of CUDA 12 ends before `reserved`.
#[repr(C)]
struct PointerAttributes {
    kind: c_int,
    card: c_int,
    addresses: [*mut c_void; 2],
    reserved: [c_long; 8],
}

// SAFETY: these are the signatures of `cuda_runtime_api.h`. None reads through a raw pointer.
unsafe extern "C" {
    safe fn cudaGetDevice(card: &mut c_int) -> c_int;
    safe fn cudaSetDevice(card: c_int) -> c_int;
    safe fn cudaPointerGetAttributes(out: &mut PointerAttributes, address: *const c_void) -> c_int;
}

/// The card whose memory holds an address, if any does.
pub(crate) fn card_holding<T>(address: *const T) -> Option<usize> {
    // SAFETY: zero is valid for every field.
    let mut attributes: PointerAttributes = unsafe { mem::zeroed() };
    let known = cudaPointerGetAttributes(&mut attributes, address.cast()) == SUCCESS;
    let on_a_card = known && matches!(attributes.kind, DEVICE_MEMORY | MANAGED_MEMORY);
    on_a_card.then_some(attributes.card as usize)
}

/// The card on which this thread's `cuda_malloc` would allocate.
pub(crate) fn current_card() -> Option<usize> {
    let mut card = 0;
    (cudaGetDevice(&mut card) == SUCCESS).then_some(card as usize)
}

/// Work on a card makes it the thread's current one. This runs `work`, and undoes that.
pub(crate) fn keeping_current_card<T>(work: impl FnOnce() -> T) -> T {
    let before = current_card();
    let outcome = work();
    if let Some(card) = before.filter(|_| current_card() != before) {
        cudaSetDevice(card as c_int);
    }
    outcome
}
