//! Every operation of `Encrypted` on two integers, with what it must give in clear arithmetic. The
//! unit tests run this list on plaintexts, and the suite on ciphertexts.

use num_bigint::BigInt;

use super::Signedness::{self, Signed, Unsigned};
use super::{Encrypted, Shift};

/// The type of the operands, which have up to 100 bits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kind {
    pub(crate) bits: usize,
    pub(crate) signedness: Signedness,
}

impl Kind {
    pub(crate) fn both(bits: usize) -> [Self; 2] {
        [Unsigned, Signed].map(|signedness| Self { bits, signedness })
    }

    /// Truncates `value` to this type.
    pub(crate) fn wrap(self, value: i128) -> i128 {
        let spare = 128 - self.bits;
        match self.signedness {
            Signed => value << spare >> spare,
            Unsigned => ((value as u128) << spare >> spare) as i128,
        }
    }

    pub(crate) fn cast(self, integers: &Encrypted) -> Encrypted {
        integers.cast(self.bits, self.signedness)
    }

    fn unsigned(self) -> Self {
        Self { signedness: Unsigned, ..self }
    }

    fn pattern(self, value: i128) -> i128 {
        self.unsigned().wrap(value)
    }

    fn overflows(self, exact: Option<i128>) -> i128 {
        exact.is_none_or(|exact| self.wrap(exact) != exact).into()
    }

    /// The amount of a shift by `value`, and that of a rotation.
    fn amounts(self, value: i128) -> [i128; 2] {
        [self.pattern(value).min(self.bits as i128), self.pattern(value) % self.bits as i128]
    }

    fn rotate_left(self, value: i128, by: i128) -> i128 {
        self.pattern(value) << by | self.pattern(value) >> (self.bits as i128 - by)
    }

    fn leading_zeros(self, value: i128) -> i128 {
        i128::from(self.pattern(value).leading_zeros()) - (128 - self.bits as i128)
    }

    fn trailing_zeros(self, value: i128) -> i128 {
        i128::from(value.trailing_zeros()).min(self.bits as i128)
    }

    /// A divisor that fits the type and is not a power of two, where the type has one.
    fn divisor(self) -> i128 {
        Some(self.wrap(0x5_3c9b_7f4a_7c15_9e37_79b9_00a7)).filter(|&own| own != 0).unwrap_or(1)
    }
}

pub(crate) struct Operation {
    pub(crate) name: &'static str,
    pub(crate) lazy: fn(Kind, &Encrypted, &Encrypted) -> Encrypted,
    /// The result, before it is truncated to its type.
    pub(crate) clear: fn(Kind, i128, i128) -> i128,
}

macro_rules! operations {
    (|$kind:ident, $a:ident, $b:ident| $($lazy:expr => $clear:expr,)*) => {
        #[allow(unused_variables, reason = "not every operation reads all three")]
        pub(crate) const OPERATIONS: &[Operation] = &[$(Operation {
            name: stringify!($lazy),
            lazy: |$kind, $a, $b| $lazy,
            clear: |$kind, $a, $b| i128::from($clear),
        }),*];
    };
}

operations! {
    |kind, a, b|
    a + b => a + b,
    a - b => a - b,
    a * b => a.wrapping_mul(b),
    a / b => a.checked_div(b).unwrap_or(if a < 0 { 1 } else { -1 }),
    a % b => a.checked_rem(b).unwrap_or(a),
    a & b => a & b,
    a | b => a | b,
    a ^ b => a ^ b,
    a.eq(b) => a == b,
    a.ne(b) => a != b,
    a.lt(b) => a < b,
    a.le(b) => a <= b,
    a.gt(b) => a > b,
    a.ge(b) => a >= b,
    a.min(b) => a.min(b),
    a.max(b) => a.max(b),
    b.is_odd().select(a, b) => if b & 1 == 1 { a } else { b },
    a.ge(b).if_then_zero(b) => if a >= b { b } else { 0 },
    a.overflowing_add(b).0 => a + b,
    a.overflowing_add(b).1 => kind.overflows(Some(a + b)),
    a.overflowing_sub(b).0 => a - b,
    a.overflowing_sub(b).1 => kind.overflows(Some(a - b)),
    a.overflowing_mul(b).0 => a.wrapping_mul(b),
    a.overflowing_mul(b).1 => kind.overflows(a.checked_mul(b)),
    a.fused_mul_scalar_div(b, kind.divisor()) => low_bits(BigInt::from(a) * b / kind.divisor()),
    a << kind.unsigned().cast(b) => a << kind.amounts(b)[0],
    a >> kind.unsigned().cast(b) => a >> kind.amounts(b)[0],
    a.shift(Shift::LogicalRight, kind.unsigned().cast(b)) => kind.pattern(a) >> kind.amounts(b)[0],
    a.rotate_left(kind.unsigned().cast(b)) => kind.rotate_left(a, kind.amounts(b)[1]),
    a.rotate_right(kind.unsigned().cast(b))
        => kind.rotate_left(a, kind.bits as i128 - kind.amounts(b)[1]),
    -a => -a,
    !a => !a,
    a.abs() => a.abs(),
    a.overflowing_neg().1 => kind.overflows(Some(-a)),
    a.is_even() => a & 1 == 0,
    a.cast_to::<bool>() => a != 0,
    a.cast_to::<i16>() => a,
    a.count_ones() => kind.pattern(a).count_ones(),
    a.count_zeros() => kind.pattern(!a).count_ones(),
    a.leading_zeros() => kind.leading_zeros(a),
    a.leading_ones() => kind.leading_zeros(!a),
    a.trailing_zeros() => kind.trailing_zeros(a),
    a.trailing_ones() => kind.trailing_zeros(!a),
    a.checked_ilog2().1.if_then_zero(a.ilog2()) => a.checked_ilog2().unwrap_or(0),
    a.bitslice(kind.bits / 3..=kind.bits / 2) => (kind.pattern(a) % (2 << (kind.bits / 2))) >> (kind.bits / 3),
    a.reverse_bits() => a.reverse_bits() >> (128 - kind.bits),
    a.cast(7, Signed).look_up(&std::array::from_fn::<_, 128, _>(entry)) => entry(a as usize % 128),
    a.match_value_or(&[(0, -300i16), (kind.divisor(), 77)], 5)
        => if a == 0 { -300 } else if a == kind.divisor() { 77 } else { 5 },
}

/// The operations from this index on ignore `b`.
const FIRST_UNARY: usize = 30;
pub(crate) const BINARY: &[Operation] = OPERATIONS.split_at(FIRST_UNARY).0;
pub(crate) const UNARY: &[Operation] = OPERATIONS.split_at(FIRST_UNARY).1;

fn entry(index: usize) -> i8 {
    (index * index * 37 + index / 3) as i8
}

fn low_bits(value: BigInt) -> i128 {
    i128::try_from(value & BigInt::from(i128::MAX)).unwrap()
}
