//! Generated kernels against a plain evaluation on the host.

mod constraints;
mod fibonacci;
mod lookups;
mod multiplicities;
mod random_air;
mod refusals;
mod table;

use limbwise_field_cuda::{BabyBear, Binomial};

/// An extension whose degree is not a power of two.
type BabyBear5 = Binomial<BabyBear, 5, 2>;
