//! Devices for tests, so that one suite runs on a card where there is one and on the emulator
//! elsewhere. The emulator needs a C++17 compiler: `$CXX`, or else `c++`.
//!
//! `LIMBWISE_TEST_DEVICE` set to `cuda` or `emulator` forces the choice, and `LIMBWISE_TEST_SEED`
//! changes the order in which the emulator runs threads. A device that cannot be had is a panic.

use std::env;
use std::sync::LazyLock;

use crate::Device;
use crate::emulator::{self, Model};

/// A new stream on a device that all tests of the process share, with its compiled kernels.
pub fn device() -> Device {
    static SHARED: LazyLock<Device> = LazyLock::new(private_device);
    SHARED.new_stream().expect("a stream")
}

/// A device whose counters and memory limit no other test touches.
pub fn private_device() -> Device {
    chosen(Model::Least)
}

/// The same, but an emulator passes for a Hopper card of two multiprocessors.
pub fn private_hopper() -> Device {
    chosen(Model::Hopper)
}

fn chosen(model: Model) -> Device {
    match env::var("LIMBWISE_TEST_DEVICE").as_deref() {
        Ok("cuda") => gpu(),
        Ok("emulator") => emulated(model),
        Ok(other) => panic!("LIMBWISE_TEST_DEVICE must be cuda or emulator, not {other:?}"),
        Err(_) if Device::count().is_ok_and(|count| count > 0) => gpu(),
        Err(_) => emulated(model),
    }
}

/// The first card, for a test that the emulator cannot run.
pub fn gpu() -> Device {
    Device::open(0).unwrap_or_else(|error| panic!("this test needs a GPU: {error}"))
}

/// A new emulator.
pub fn emulator() -> Device {
    emulated(Model::Least)
}

fn emulated(model: Model) -> Device {
    let seed = env::var("LIMBWISE_TEST_SEED").map_or(Ok(0), |seed| seed.parse());
    emulator::open(model, seed.expect("LIMBWISE_TEST_SEED is a number")).expect("an emulator")
}
