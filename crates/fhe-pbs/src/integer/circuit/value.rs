//! A symbolic block in a circuit, with its public range and noise level.

use smallvec::{SmallVec, smallvec};

use crate::integer::Bounds;

/// A ciphertext that is in memory when the circuit runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// A block of one of the circuit's operands.
    Operand { operand: u32, index: u16 },
    /// One of the samples of a PBS.
    LookUp { index: u32, sample: u16 },
}

/// A linear combination of ciphertexts plus a constant, which holds an integer from `min` to `max`.
/// It is computed only where a PBS or a result needs it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value {
    /// The noise limit of the usual keys allows five terms.
    pub(crate) terms: SmallVec<[(Origin, i32); 5]>,
    /// Twice the constant, because a PBS output can lie halfway between two integers.
    pub(crate) halves: i64,
    pub(crate) min: i64,
    pub(crate) max: i64,
    pub(crate) noise: u64,
    /// The number of waves that must run before the value is ready.
    pub(crate) depth: u32,
    /// Whether the value depends on an encrypted block. Otherwise it is trivial, and anyone can
    /// read it.
    pub(crate) encrypted: bool,
}

impl Value {
    pub(crate) fn constant(value: i64) -> Self {
        let (terms, halves) = (SmallVec::new(), 2 * value);
        Self { terms, halves, min: value, max: value, noise: 0, depth: 0, encrypted: false }
    }

    /// The value of one ciphertext.
    pub(crate) fn stored(origin: Origin, Bounds { degree, noise }: Bounds) -> Self {
        let (terms, max) = (smallvec![(origin, 1)], degree as i64);
        Self { terms, max, noise, encrypted: noise > 0, ..Self::constant(0) }
    }

    /// A stand-in for a PBS output of up to `max`, for asking whether a sum has room for one.
    pub(crate) fn up_to(max: i64) -> Self {
        Self { max, noise: 1, ..Self::constant(0) }
    }

    pub(crate) fn as_constant(&self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    /// The number of integers in the value's range.
    pub(crate) fn span(&self) -> i64 {
        self.max - self.min + 1
    }

    /// The bounds of the value as a block. The value must not be negative.
    pub(crate) fn bounds(&self) -> Bounds {
        Bounds::new(self.max as u64, self.noise)
    }

    /// Adds two values. Terms may cancel, and leave a trivial ciphertext. The range and the noise level
    /// do not show that, as they are only bounds.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        let mut terms = self.terms.clone();
        for &(origin, factor) in &other.terms {
            match terms.iter().position(|&(own, _)| own == origin) {
                None => terms.push((origin, factor)),
                Some(at) if terms[at].1 == -factor => _ = terms.remove(at),
                Some(at) => terms[at].1 += factor,
            }
        }
        Self {
            encrypted: (self.encrypted || other.encrypted) && !terms.is_empty(),
            terms,
            halves: self.halves + other.halves,
            min: self.min + other.min,
            max: self.max + other.max,
            noise: self.noise.saturating_add(other.noise),
            depth: self.depth.max(other.depth),
        }
    }

    pub(crate) fn minus(&self, other: &Self) -> Self {
        self.plus(&other.times(-1))
    }

    pub(crate) fn offset(&self, by: i64) -> Self {
        let (halves, min, max) = (self.halves + 2 * by, self.min + by, self.max + by);
        Self { terms: SmallVec::from_slice(&self.terms), halves, min, max, ..*self }
    }

    pub(crate) fn times(&self, factor: i64) -> Self {
        let ends = [self.min * factor, self.max * factor];
        Self {
            terms: self.terms.iter().map(|&(origin, own)| (origin, own * factor as i32)).collect(),
            halves: self.halves * factor,
            min: ends[0].min(ends[1]),
            max: ends[0].max(ends[1]),
            noise: self.noise.saturating_mul(factor.unsigned_abs()),
            ..*self
        }
    }

    /// Narrows the range, for a caller that knows more about the value than its terms show.
    pub(crate) fn with_range(self, min: i64, max: i64) -> Self {
        Self { min: self.min.max(min), max: self.max.min(max), ..self }
    }
}
