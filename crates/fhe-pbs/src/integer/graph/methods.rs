//! The methods of [`Encrypted`] that apply to each integer, under their names in TFHE-rs.

use std::ops::RangeBounds;

use limbwise_runtime::{Error, Result, checked_range};
use num_bigint::BigInt;

use super::Encrypted;
use super::node::{Node, Op, pair};
use crate::core::check::{described, in_range};
use crate::integer::Comparison::{self, *};
use crate::integer::Signedness::{self, Unsigned};
use crate::integer::integers::IntegerType;
use crate::integer::operand::Source;
use crate::integer::radix::Count;
use crate::integer::{ClearInteger, Operand, Shift};

/// The cost of a table doubles with each bit of its index.
const MAX_INDEX_BITS: usize = 12;

/// # Constants and casts
impl Encrypted {
    /// A trivial ciphertext, which hides nothing. It has the type of `value`, so write `0u64`.
    pub fn encrypt_trivial<T: ClearInteger>(value: T) -> Self {
        Self::cast_from(value.into(), Ok(IntegerType::of::<T>()))
    }

    /// Converts to another type, as Rust's `as` does. It keeps the low bits, and sign-extends signed
    /// integers and zero-extends unsigned ones. `bits` must be from 1 to 4,096.
    pub fn cast(&self, bits: usize, signedness: Signedness) -> Self {
        Self::cast_from(self.into(), IntegerType::new(bits, signedness))
    }

    /// Converts to the encrypted form of `T`, as [`Self::cast`] does. As in TFHE-rs, a `bool` tells
    /// whether the integer is not zero.
    #[doc(alias = "cast_into", alias = "cast_from")]
    pub fn cast_to<T: ClearInteger>(&self) -> Self {
        match IntegerType::of::<T>() {
            IntegerType::BIT => self.ne(0),
            to => Self::cast_from(self.into(), Ok(to)),
        }
    }

    pub(crate) fn cast_from(operand: Operand, to: Result<IntegerType>) -> Self {
        Self(to.and_then(|to| {
            let from = operand.kind()?.unwrap_or(to);
            let (_, node) = operand.typed("integers", from)?;
            Ok(if from == to { node } else { Node::unary(Op::Cast, to, &node) })
        }))
    }

    /// Adds one bit, which makes room for any sum or difference.
    fn widened(&self) -> Self {
        Self::cast_from(
            self.into(),
            self.node().map(|node| node.kind.with_bits(node.kind.bits + 1)),
        )
    }

    fn cast_like(&self, other: &Self) -> Self {
        Self::cast_from(self.into(), other.node().map(|node| node.kind))
    }
}

/// # Comparisons and selection
impl Encrypted {
    /// Tests `self == other`.
    pub fn eq<'a>(&self, other: impl Into<Operand<'a>>) -> Self {
        Self::compare(self.into(), Equal, other.into())
    }

    /// Tests `self != other`.
    pub fn ne<'a>(&self, other: impl Into<Operand<'a>>) -> Self {
        Self::compare(self.into(), NotEqual, other.into())
    }

    /// Tests `self < other`.
    pub fn lt<'a>(&self, other: impl Into<Operand<'a>>) -> Self {
        Self::compare(self.into(), Less, other.into())
    }

    /// Tests `self <= other`.
    pub fn le<'a>(&self, other: impl Into<Operand<'a>>) -> Self {
        Self::compare(self.into(), LessOrEqual, other.into())
    }

    /// Tests `self > other`.
    pub fn gt<'a>(&self, other: impl Into<Operand<'a>>) -> Self {
        Self::compare(self.into(), Greater, other.into())
    }

    /// Tests `self >= other`.
    pub fn ge<'a>(&self, other: impl Into<Operand<'a>>) -> Self {
        Self::compare(self.into(), GreaterOrEqual, other.into())
    }

    /// The smaller of `self` and `other`. [`Self::reduce_min`] gives the smallest of a batch.
    pub fn min<'a>(&self, other: impl Into<Operand<'a>>) -> Self {
        Self::binary(Op::Min, self, other)
    }

    /// The larger of `self` and `other`. [`Self::reduce_max`] gives the largest of a batch.
    pub fn max<'a>(&self, other: impl Into<Operand<'a>>) -> Self {
        Self::binary(Op::Max, self, other)
    }

    /// Tests whether the lowest bit is set.
    pub fn is_odd(&self) -> Self {
        self.cast(1, Unsigned)
    }

    /// Tests whether the lowest bit is clear.
    pub fn is_even(&self) -> Self {
        !self.is_odd()
    }

    /// Gives `then` if this boolean is set, and otherwise zero.
    pub fn if_then_zero<'a>(&self, then: impl Into<Operand<'a>>) -> Self {
        self.select(then, 0)
    }

    /// Gives `a` if this boolean is set, and otherwise `b`. One of the two must be a handle, to give
    /// the type.
    pub fn select<'a>(&self, a: impl Into<Operand<'a>>, b: impl Into<Operand<'a>>) -> Self {
        Self::choose(self.into(), a.into(), b.into())
    }

    /// The same as [`Self::select`].
    pub fn if_then_else<'a>(&self, a: impl Into<Operand<'a>>, b: impl Into<Operand<'a>>) -> Self {
        self.select(a, b)
    }

    /// The same as [`Self::select`].
    pub fn cmux<'a>(&self, a: impl Into<Operand<'a>>, b: impl Into<Operand<'a>>) -> Self {
        self.select(a, b)
    }

    /// Gives `(b, a)` if this boolean is set, and otherwise `(a, b)`.
    pub fn flip<'a>(&self, a: impl Into<Operand<'a>>, b: impl Into<Operand<'a>>) -> (Self, Self) {
        let (a, b) = (a.into(), b.into());
        (self.select(b.clone(), a.clone()), self.select(a, b))
    }

    pub(crate) fn compare(a: Operand, comparison: Comparison, b: Operand) -> Self {
        Self::binary_to(Op::Compare(comparison), a, b, |_| IntegerType::BIT)
    }

    pub(crate) fn choose(condition: Operand, a: Operand, b: Operand) -> Self {
        Self(pair(a, b).and_then(|[a, b]| {
            let condition = condition.typed("conditions", IntegerType::BIT)?;
            Node::each(Op::Select, a.1.kind, [condition, a, b])
        }))
    }
}

/// # Arithmetic
impl Encrypted {
    /// The absolute value. That of the signed minimum wraps to itself.
    pub fn abs(&self) -> Self {
        self.unary(Op::Abs)
    }

    /// The wrapped sum, and whether it overflowed.
    pub fn overflowing_add<'a>(&self, other: impl Into<Operand<'a>>) -> (Self, Self) {
        self.overflowing(Op::Add, other.into())
    }

    /// The wrapped difference, and whether it overflowed.
    pub fn overflowing_sub<'a>(&self, other: impl Into<Operand<'a>>) -> (Self, Self) {
        self.overflowing(Op::Sub, other.into())
    }

    /// The wrapped product, and whether it overflowed.
    pub fn overflowing_mul<'a>(&self, other: impl Into<Operand<'a>>) -> (Self, Self) {
        self.narrowed(self.wide_mul(other.into()))
    }

    /// The wrapped negation, and whether it overflowed.
    pub fn overflowing_neg(&self) -> (Self, Self) {
        self.narrowed(-self.widened())
    }

    /// The quotient, rounded towards zero, and the remainder. `/` and `%` give one each, and share
    /// their work too.
    ///
    /// The results are those of TFHE-rs. A clear divisor must not be zero. An encrypted zero leaves the
    /// dividend as the remainder, and gives a quotient of all ones, or 1 for a negative dividend. The
    /// signed minimum over −1 wraps to itself, with no remainder.
    pub fn div_rem<'a>(&self, divisor: impl Into<Operand<'a>>) -> (Self, Self) {
        let divisor = divisor.into();
        let quotient = match &divisor.0 {
            Source::Clear(values) if values.contains(&BigInt::ZERO) => {
                Self(Err(Error::invalid("clear divisor", "any value but zero", 0)))
            }
            _ => Self::binary(Op::Div, self, divisor),
        };
        (quotient.clone(), quotient.unary(Op::Rem))
    }

    /// Computes `self * factor / divisor` from the whole product, which cannot overflow. Only the
    /// quotient wraps. The divisor is clear, has the type of `self`, and must not be zero.
    pub fn fused_mul_scalar_div<'a, T: ClearInteger>(
        &self,
        factor: impl Into<Operand<'a>>,
        divisor: T,
    ) -> Self {
        let product = self.wide_mul(factor.into());
        self.then(|node| {
            node.kind.check_value("clear divisor", &divisor.value())?;
            (product / divisor).cast_like(self).0
        })
    }

    /// [`Self::fused_mul_scalar_div`] with a clear factor.
    pub fn fused_scalar_mul_scalar_div<T: ClearInteger>(&self, factor: T, divisor: T) -> Self {
        self.fused_mul_scalar_div(factor, divisor)
    }

    fn wide_mul(&self, other: Operand) -> Self {
        Self::binary_to(Op::Mul, self.into(), other, |kind| kind.with_bits(2 * kind.bits))
    }

    fn overflowing(&self, op: Op, other: Operand) -> (Self, Self) {
        let widen = |(_, node)| Self(Ok(node)).widened();
        let operands = pair(self.into(), other).map(|operands| operands.map(widen));
        self.narrowed(Self(operands.and_then(|[a, b]| Self::binary(op, a, b).0)))
    }

    /// Casts an exact result to the type of `self`, and tells whether that changed it.
    fn narrowed(&self, exact: Self) -> (Self, Self) {
        let wrapped = exact.cast_like(self);
        let overflowed = exact.ne(wrapped.cast_like(&exact));
        (wrapped, overflowed)
    }
}

/// # Bits
///
/// Counts have the type `u32`.
impl Encrypted {
    /// The number of ones.
    pub fn count_ones(&self) -> Self {
        self.count(Count::Ones)
    }

    /// The number of zeros.
    pub fn count_zeros(&self) -> Self {
        (!self).count_ones()
    }

    /// The number of zeros above the highest one.
    pub fn leading_zeros(&self) -> Self {
        self.count(Count::LeadingZeros)
    }

    /// The number of ones above the highest zero.
    pub fn leading_ones(&self) -> Self {
        (!self).leading_zeros()
    }

    /// The number of zeros below the lowest one.
    pub fn trailing_zeros(&self) -> Self {
        self.count(Count::TrailingZeros)
    }

    /// The number of ones below the lowest zero.
    pub fn trailing_ones(&self) -> Self {
        (!self).trailing_zeros()
    }

    /// The base-2 logarithm, rounded down. It has no meaning unless the integer is positive.
    pub fn ilog2(&self) -> Self {
        self.count(Count::Log2)
    }

    /// [`Self::ilog2`], and whether the integer is positive.
    pub fn checked_ilog2(&self) -> (Self, Self) {
        (self.ilog2(), self.gt(0))
    }

    /// Reverses the order of the bits.
    pub fn reverse_bits(&self) -> Self {
        self.unary(Op::ReverseBits)
    }

    /// Rotates towards the most significant bit.
    pub fn rotate_left<'a>(&self, amount: impl Into<Operand<'a>>) -> Self {
        self.shift(Shift::RotateLeft, amount)
    }

    /// Rotates towards the least significant bit.
    pub fn rotate_right<'a>(&self, amount: impl Into<Operand<'a>>) -> Self {
        self.shift(Shift::RotateRight, amount)
    }

    /// Moves the bits in `range`, which must not be empty, to the bottom, and clears the others.
    pub fn bitslice(&self, range: impl RangeBounds<usize>) -> Self {
        self.then(|node| {
            let range = checked_range(range, node.kind.bits)?;
            self.shift(Shift::Right, range.start).cast(range.len(), Unsigned).cast_like(self).0
        })
    }

    /// Shifts or rotates. The amount is a clear value that fits a `u64`, or an encrypted unsigned
    /// integer of any width. `<<` and `>>` are [`Shift::Left`] and [`Shift::Right`].
    pub fn shift<'a>(&self, shift: Shift, amount: impl Into<Operand<'a>>) -> Self {
        let amount = amount.into();
        self.then(|node| {
            let bits = amount.kind()?.map_or(u64::BITS as usize, |kind| kind.bits);
            let amount =
                amount.typed("amounts of a shift", IntegerType { bits, signedness: Unsigned })?;
            Node::each(Op::Shift(shift), node.kind, [("integers", node.clone()), amount])
        })
    }

    fn count(&self, count: Count) -> Self {
        let kind = IntegerType::of::<u32>();
        self.then(|node| Ok(Node::unary(Op::Count(count), kind, node)))
    }
}

/// # Tables
impl Encrypted {
    /// Gives `table[self]`, which has the type `T`. The integer has up to 12 bits, and the table has
    /// one entry for each bit pattern, so negative integers index its upper half.
    ///
    /// # Examples
    ///
    /// ```
    /// use limbwise_fhe_pbs::{Encrypted, Export};
    /// use tfhe::prelude::*;
    /// use tfhe::{FheUint4, FheUint8};
    ///
    /// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
    /// # let (client, key) = toy::keys()?;
    /// let nibble = Encrypted::from_tfhe(&key, &[FheUint4::encrypt(11u8, &client)]);
    /// let [digit] = key.run([nibble.look_up(b"0123456789abcdef")])?;
    /// let digit: u8 = digit.to_tfhe::<FheUint8>(Export::Conformant)?[0].decrypt(&client);
    /// assert_eq!(digit, b'b');
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    pub fn look_up<T: ClearInteger>(&self, table: &[T]) -> Self {
        self.then(|node| {
            let bits = in_range("bits of a table's index", node.kind.bits, 1..=MAX_INDEX_BITS)?;
            let check = Error::check_len("entries of a table", 1 << bits, table.len());
            described(check, format_args!("{}, for {}", 1 << bits, node.kind))?;
            let op = Op::LookUp(table.iter().map(T::value).collect());
            Ok(Node::unary(op, IntegerType::of::<T>(), node))
        })
    }

    /// A sparse table over an integer of any width. It gives the output that is paired with `self`, or
    /// else zero, and whether there is one. No input may be listed twice.
    pub fn match_value<In: ClearInteger + Copy, Out: ClearInteger + Copy>(
        &self,
        pairs: &[(In, Out)],
    ) -> (Self, Self) {
        let mut inputs = Vec::from_iter(pairs.iter().map(|(input, _)| input.value()));
        inputs.sort_unstable();
        if let Some([twice, _]) = inputs.array_windows().find(|[a, b]| a == b) {
            let bad = Self(Err(Error::invalid(
                "inputs of a match",
                "distinct ones",
                format_args!("{twice} twice"),
            )));
            return (bad.clone(), bad);
        }
        let hits = Vec::from_iter(pairs.iter().map(|&(input, _)| self.eq(input)));
        let outputs = hits
            .iter()
            .zip(pairs)
            .map(|(hit, &(_, out))| hit.if_then_zero(Self::encrypt_trivial(out)));
        // These zeros give the types and the length, even if there are no pairs.
        let never = self.ne(self);
        let zero = Self::cast_from((&never).into(), Ok(IntegerType::of::<Out>()));
        (outputs.chain([zero]).sum(), hits.iter().chain([&never]).sum())
    }

    /// Works as [`Self::match_value`], but gives `otherwise` where no input matches.
    pub fn match_value_or<In: ClearInteger + Copy, Out: ClearInteger + Copy>(
        &self,
        pairs: &[(In, Out)],
        otherwise: Out,
    ) -> Self {
        let (output, matched) = self.match_value(pairs);
        matched.select(output, otherwise)
    }
}
