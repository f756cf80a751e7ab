//! The files that snarkjs wrote, whole and damaged.

mod binary;
mod json;

use std::fmt::Debug;

use limbwise_circom::Result;

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}
