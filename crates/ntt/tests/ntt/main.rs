//! Every transform against `host-ref`.

mod circle;
mod prime;
