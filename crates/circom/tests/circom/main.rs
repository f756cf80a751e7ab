//! The files that snarkjs wrote, whole and damaged.

mod binary;
mod json;

use std::fmt::Debug;

use limbwise_circom::Result;
use limbwise_fixtures::{Circuit, CurveName, plonk_circuits};

/// Our own circuit on a curve.
fn basket(curve: CurveName) -> Circuit {
    plonk_circuits().into_iter().find(|circuit| circuit.curve == curve).unwrap()
}

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}
