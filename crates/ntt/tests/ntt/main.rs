//! Tests every transform against `host-ref`.

mod checks;
mod circle;
mod prime;
mod tensor;
mod words;
