//! Single operations on [`Integers`], each of which is a graph of one node.

use limbwise_runtime::Result;

use crate::core::check::check_broadcast;
use crate::integer::graph::node::Op;
use crate::integer::integers::IntegerType;
use crate::integer::operation::Target;
use crate::integer::{
    Comparison, Encrypted, Integers, Operand, Operation, ServerKey, Shift, Signedness,
};

/// # Single operations
///
/// [`Encrypted`] has these operations and more, and lets several of them share waves.
///
/// Each operation works on a whole batch, and its operands must have the same type, as in Rust.
/// Operands may have carries. Results have the bounds of a fresh encryption, and if any block of
/// the operands is encrypted, so is every block of the result. A boolean has the type `u1`.
///
/// # Errors
///
/// These methods only validate and plan. Each fails with
/// [`Error::Invalid`](limbwise_runtime::Error::Invalid) if:
///
/// - The operands differ in type, or none of them is encrypted to give the type.
/// - A clear value lies outside that type.
/// - Two operands differ in length, and neither has a single integer.
/// - An encrypted operand does not match the key or its device, or exceeds the key's limits on
///   degree and noise level.
/// - The key is unfit for integers, which need a message modulus of at least 2, a carry modulus at
///   least as large, and a noise limit above the message modulus.
impl ServerKey {
    /// Computes `a + b`, wrapping on overflow.
    pub fn add<'a>(
        &'a self,
        a: impl Into<Operand<'a>>,
        b: impl Into<Operand<'a>>,
    ) -> Result<Operation<'a, Integers>> {
        self.operation(Encrypted::binary(Op::Add, a, b))
    }

    /// Computes `a - b`, wrapping on overflow.
    pub fn sub<'a>(
        &'a self,
        a: impl Into<Operand<'a>>,
        b: impl Into<Operand<'a>>,
    ) -> Result<Operation<'a, Integers>> {
        self.operation(Encrypted::binary(Op::Sub, a, b))
    }

    /// Computes `-a`, wrapping on overflow.
    pub fn neg<'a>(&'a self, a: &'a Integers) -> Result<Operation<'a, Integers>> {
        self.sub(0, a)
    }

    /// Computes `a * b`, wrapping on overflow. The cost grows with the square of the width.
    pub fn mul<'a>(
        &'a self,
        a: impl Into<Operand<'a>>,
        b: impl Into<Operand<'a>>,
    ) -> Result<Operation<'a, Integers>> {
        self.operation(Encrypted::binary(Op::Mul, a, b))
    }

    /// Computes the bitwise `a & b`.
    pub fn and<'a>(
        &'a self,
        a: impl Into<Operand<'a>>,
        b: impl Into<Operand<'a>>,
    ) -> Result<Operation<'a, Integers>> {
        self.operation(Encrypted::binary(Op::And, a, b))
    }

    /// Computes the bitwise `a | b`.
    pub fn or<'a>(
        &'a self,
        a: impl Into<Operand<'a>>,
        b: impl Into<Operand<'a>>,
    ) -> Result<Operation<'a, Integers>> {
        self.operation(Encrypted::binary(Op::Or, a, b))
    }

    /// Computes the bitwise `a ^ b`.
    pub fn xor<'a>(
        &'a self,
        a: impl Into<Operand<'a>>,
        b: impl Into<Operand<'a>>,
    ) -> Result<Operation<'a, Integers>> {
        self.operation(Encrypted::binary(Op::Xor, a, b))
    }

    /// Computes the bitwise `!a`.
    pub fn not<'a>(&'a self, a: &'a Integers) -> Result<Operation<'a, Integers>> {
        self.operation(!Encrypted::from(a))
    }

    /// Compares `a` with `b`, and gives a boolean of type `u1`.
    pub fn compare<'a>(
        &'a self,
        a: impl Into<Operand<'a>>,
        comparison: Comparison,
        b: impl Into<Operand<'a>>,
    ) -> Result<Operation<'a, Integers>> {
        self.operation(Encrypted::compare(a.into(), comparison, b.into()))
    }

    /// Computes the minimum of `a` and `b`.
    pub fn min<'a>(
        &'a self,
        a: impl Into<Operand<'a>>,
        b: impl Into<Operand<'a>>,
    ) -> Result<Operation<'a, Integers>> {
        self.operation(Encrypted::binary(Op::Min, a, b))
    }

    /// Computes the maximum of `a` and `b`.
    pub fn max<'a>(
        &'a self,
        a: impl Into<Operand<'a>>,
        b: impl Into<Operand<'a>>,
    ) -> Result<Operation<'a, Integers>> {
        self.operation(Encrypted::binary(Op::Max, a, b))
    }

    /// Computes `if condition { a } else { b }`, like TFHE-rs' `if_then_else`. At least one of `a`
    /// and `b` must be encrypted, or the result of a [cast](Self::cast), to give the type.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](limbwise_runtime::Error::Invalid) also if `condition` is not of type `u1`.
    pub fn select<'a>(
        &'a self,
        condition: impl Into<Operand<'a>>,
        a: impl Into<Operand<'a>>,
        b: impl Into<Operand<'a>>,
    ) -> Result<Operation<'a, Integers>> {
        self.operation(Encrypted::choose(condition.into(), a.into(), b.into()))
    }

    /// Converts to another integer type, as Rust's `as` does. It keeps the low bits, and
    /// sign-extends signed integers and zero-extends unsigned ones.
    ///
    /// Clear values become trivial ciphertexts, which hide nothing.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](limbwise_runtime::Error::Invalid) also if `bits` is not from 1 to 4,096, or a clear value does not fit the
    /// new type.
    pub fn cast<'a>(
        &'a self,
        a: impl Into<Operand<'a>>,
        bits: usize,
        signedness: Signedness,
    ) -> Result<Operation<'a, Integers>> {
        self.operation(Encrypted::cast_from(a.into(), IntegerType::new(bits, signedness)))
    }

    /// Shifts or rotates `a` by clear or encrypted amounts.
    ///
    /// A clear amount is any value that fits a `u64`. Once any carries have been propagated, it
    /// takes one wave, or none for a rotation by whole blocks. Integers that do not fill their last
    /// block may take one more wave.
    ///
    /// An encrypted amount is an unsigned integer of any width, and drives a barrel shifter. It
    /// takes two or three waves, plus one for each bit of the amount that can matter. For a
    /// rotation of a width that is not a power of two, every bit matters.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](limbwise_runtime::Error::Invalid) also if a clear amount does not fit a `u64`, or an encrypted one is
    /// signed.
    pub fn shift<'a>(
        &'a self,
        a: &'a Integers,
        shift: Shift,
        amounts: impl Into<Operand<'a>>,
    ) -> Result<Operation<'a, Integers>> {
        self.operation(Encrypted::from(a).shift(shift, amounts))
    }

    /// Works as [`Self::shift`], but overwrites `a`. If the operation fails, `a` is unchanged.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](limbwise_runtime::Error::Invalid) also if `amounts` has neither one integer nor as many as `a`.
    pub fn shift_in_place<'a>(
        &'a self,
        a: &'a mut Integers,
        shift: Shift,
        amounts: impl Into<Operand<'a>>,
    ) -> Result<Operation<'a, ()>> {
        let (is_shared, amounts) = (a.blocks.is_shared(), amounts.into());
        check_broadcast("amounts of a shift", amounts.len()?, a.len())?;
        let program = self.single(Encrypted::from(&*a).shift(shift, amounts))?;
        let target = Target::Over { blocks: &mut a.blocks, is_shared, result: () };
        Ok(Operation::new(self, program.schedule, program.inputs, target))
    }

    fn operation(&self, result: Encrypted) -> Result<Operation<'_, Integers>> {
        Ok(self.single(result)?.operation(self, |mut only| only.remove(0).expect("a good result")))
    }
}
