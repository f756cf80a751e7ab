//! The group of points with x² + y² = 1.

use std::ops::Add;

use ark_ff::Field;

use crate::M31;

/// A point of the circle x² + y² = 1. Points add as the complex numbers x + iy multiply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CirclePoint<F> {
    /// The real part.
    pub x: F,
    /// The imaginary part.
    pub y: F,
}

impl<F: Field> CirclePoint<F> {
    /// Its negative in the group.
    #[must_use]
    pub fn conjugate(self) -> Self {
        Self { x: self.x, y: -self.y }
    }
}

impl CirclePoint<M31> {
    /// `index` times a generator of the circle's 2^31 points.
    pub fn at(index: u32) -> Self {
        let generator = Self { x: M31::from_raw(2), y: M31::from_raw(1_268_011_823) };
        let identity = Self { x: M31::from_raw(1), y: M31::from_raw(0) };
        (0..31).rev().fold(identity, |sum, bit| match index >> bit & 1 {
            0 => sum + sum,
            _ => sum + sum + generator,
        })
    }
}

impl<F: Field> Add for CirclePoint<F> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x * other.x - self.y * other.y, y: self.x * other.y + self.y * other.x }
    }
}
