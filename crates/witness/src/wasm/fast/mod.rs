//! Replaces the field arithmetic of a module, which is the same in every circuit over one prime.
//!
//! circom's own works on 32-bit limbs, and makes a call for every step of a loop counter. The
//! replacement is in the `.wat` files beside this one.

mod body;
mod circom;
mod constants;
mod heavy;
mod library;
mod link;

pub(super) use heavy::define_imports;

use super::outline::Outline;

/// The export that copies many values of the witness at once.
pub(super) const GATHER: &str = "gather";
/// A rewritten module has this many bytes more memory. So after a run, that many at the end of its
/// memory are free for [`GATHER`].
pub(super) const SPARE_BYTES: usize = 1 << 16;

/// Returns a module that computes the same witnesses, or `None` if this one is not recognised.
pub(super) fn rewrite(wasm: &[u8], outline: &Outline) -> Option<Vec<u8>> {
    let prime = circom::recognise(outline)?;
    link::link(wasm, outline, &prime).ok()
}
