//! The sets of points that a circle FFT works on.

use crate::{CirclePoint, M31};

const LOG_ORDER: u32 = 31;

/// A coset of the subgroup of order `2^(log_size − 1)`, with its conjugate.
///
/// Its rows are in bit-reversed order: rows 2k and 2k + 1 are conjugate, and the first `2^j` rows
/// are a domain too. Its `2^(log_size − 1)` x-coordinates are FRI's line domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CircleDomain {
    first_index: u32,
    log_size: u32,
}

/// Why some points are no [`CircleDomain`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what}: expected {expected}, got {got}")]
#[non_exhaustive]
pub struct DomainError {
    /// The argument.
    pub what: &'static str,
    /// What it may be.
    pub expected: String,
    /// What it was.
    pub got: u32,
}

impl CircleDomain {
    /// The largest log size.
    pub const MAX_LOG_SIZE: u32 = LOG_ORDER - 1;

    /// The points of order `2^(log_size + 1)`, on which traces lie.
    pub fn canonic(log_size: u32) -> Result<Self, DomainError> {
        Self::new(1 << Self::MAX_LOG_SIZE.saturating_sub(log_size), log_size)
    }

    /// The domain whose first row is [`CirclePoint::at`] `first_index`.
    pub fn new(first_index: u32, log_size: u32) -> Result<Self, DomainError> {
        check_log_size(log_size, Self::MAX_LOG_SIZE)?;
        if first_index.trailing_zeros() >= LOG_ORDER - log_size {
            let expected = "one whose coset is not its own conjugate".to_owned();
            return Err(DomainError {
                what: "first point of a circle domain",
                expected,
                got: first_index,
            });
        }
        Ok(Self { first_index: first_index % (1 << LOG_ORDER), log_size })
    }

    /// The index of its first row on the circle.
    pub fn first_index(self) -> u32 {
        self.first_index
    }

    /// The logarithm of its size.
    pub fn log_size(self) -> u32 {
        self.log_size
    }

    /// How many points it has.
    pub fn size(self) -> usize {
        1 << self.log_size
    }

    /// Its first `2^log_size` rows.
    pub fn prefix(self, log_size: u32) -> Result<Self, DomainError> {
        check_log_size(log_size, self.log_size).map(|()| Self { log_size, ..self })
    }

    /// The doubles of its points, which are half as many.
    pub fn doubled(self) -> Result<Self, DomainError> {
        Self::new(2 * self.first_index, self.log_size - 1)
    }

    /// The point of a row, which is taken modulo the size.
    pub fn point(self, row: usize) -> CirclePoint<M31> {
        let pair = (row % self.size() / 2) as u32;
        let point = CirclePoint::at(self.first_index + (pair.reverse_bits() >> 1));
        if row.is_multiple_of(2) { point } else { point.conjugate() }
    }
}

fn check_log_size(got: u32, most: u32) -> Result<(), DomainError> {
    if (1..=most).contains(&got) {
        return Ok(());
    }
    Err(DomainError { what: "log size of a circle domain", expected: format!("1 to {most}"), got })
}
