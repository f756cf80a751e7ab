#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod baby_bear;
mod circle;
mod domain;
mod goldilocks;
mod m31;
mod stark252;
mod tower;
mod word;

pub use baby_bear::{BabyBear, BabyBearConfig};
pub use circle::CirclePoint;
pub use domain::{CircleDomain, DomainError};
pub use goldilocks::{Goldilocks, GoldilocksConfig};
pub use m31::{M31, M31Config};
pub use stark252::{Stark252, Stark252Config};
pub use tower::{CM31, CM31Config, QM31, QM31Config, coordinates, from_coordinates};
