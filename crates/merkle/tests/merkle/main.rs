//! Trees and hashes against `host-ref`.

mod segments;
mod trees;
