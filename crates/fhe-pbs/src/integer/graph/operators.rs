//! Rust's operators on [`Encrypted`], by value and by reference, with a clear value on either side.

use std::borrow::Borrow;
use std::iter::Sum;
use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign,
    Mul, MulAssign, Neg, Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
};

use super::Encrypted;
use super::node::{Node, Op, same_type};
use crate::integer::{Operand, Shift};

macro_rules! operators {
    ($($trait:ident $method:ident, $assign_trait:ident $assign:ident: $apply:expr;)*) => {$(
        impl<'a, Right: Into<Operand<'a>>> $trait<Right> for &Encrypted {
            type Output = Encrypted;

            fn $method(self, right: Right) -> Encrypted {
                let apply: fn(&Encrypted, Operand) -> Encrypted = $apply;
                apply(self, right.into())
            }
        }

        impl<'a, Right: Into<Operand<'a>>> $trait<Right> for Encrypted {
            type Output = Encrypted;

            fn $method(self, right: Right) -> Encrypted {
                $trait::$method(&self, right)
            }
        }

        impl<'a, Right: Into<Operand<'a>>> $assign_trait<Right> for Encrypted {
            fn $assign(&mut self, right: Right) {
                *self = $trait::$method(&*self, right);
            }
        }
    )*};
}

operators! {
    Add add, AddAssign add_assign: |a, b| Encrypted::binary(Op::Add, a, b);
    Sub sub, SubAssign sub_assign: |a, b| Encrypted::binary(Op::Sub, a, b);
    Mul mul, MulAssign mul_assign: |a, b| Encrypted::binary(Op::Mul, a, b);
    Div div, DivAssign div_assign: |a, b| a.div_rem(b).0;
    Rem rem, RemAssign rem_assign: |a, b| a.div_rem(b).1;
    BitAnd bitand, BitAndAssign bitand_assign: |a, b| Encrypted::binary(Op::And, a, b);
    BitOr bitor, BitOrAssign bitor_assign: |a, b| Encrypted::binary(Op::Or, a, b);
    BitXor bitxor, BitXorAssign bitxor_assign: |a, b| Encrypted::binary(Op::Xor, a, b);
    Shl shl, ShlAssign shl_assign: |a, b| a.shift(Shift::Left, b);
    Shr shr, ShrAssign shr_assign: |a, b| a.shift(Shift::Right, b);
}

/// The orphan rule wants one implementation for each primitive on the left.
macro_rules! clear_on_the_left {
    ($($primitive:ty)*) => {$(
        clear_on_the_left!(
            $primitive: Add add, Sub sub, Mul mul, Div div, Rem rem, BitAnd bitand, BitOr bitor,
            BitXor bitxor
        );
    )*};
    ($primitive:ty: $($trait:ident $method:ident),*) => {$(
        impl $trait<&Encrypted> for $primitive {
            type Output = Encrypted;

            fn $method(self, right: &Encrypted) -> Encrypted {
                let left = right.then(|node| Ok(Operand::from(self).typed("first operand", node.kind)?.1));
                $trait::$method(left, right)
            }
        }

        impl $trait<Encrypted> for $primitive {
            type Output = Encrypted;

            fn $method(self, right: Encrypted) -> Encrypted {
                $trait::$method(self, &right)
            }
        }
    )*};
}
clear_on_the_left!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

macro_rules! unary_operators {
    ($($handle:ty),*) => {$(
        impl Neg for $handle {
            type Output = Encrypted;

            fn neg(self) -> Encrypted {
                Encrypted::binary(Op::Sub, 0, self)
            }
        }

        impl Not for $handle {
            type Output = Encrypted;

            fn not(self) -> Encrypted {
                self.unary(Op::Not)
            }
        }
    )*};
}
unary_operators!(Encrypted, &Encrypted);

/// Adds the handles position by position, as `+` does, but in one Wallace tree. There must be at
/// least one, to give the type.
impl<Handle: Borrow<Self>> Sum<Handle> for Encrypted {
    fn sum<Handles: Iterator<Item = Handle>>(handles: Handles) -> Self {
        Self(same_type("terms of a sum", handles).and_then(|terms| {
            let kind = terms[0].1.kind;
            Node::each(Op::Add, kind, terms)
        }))
    }
}
