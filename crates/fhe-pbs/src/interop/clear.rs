//! Lets TFHE-rs' clear integers of more than 128 bits be operands.

use num_bigint::{BigInt, BigUint};
use tfhe::integer::bigint::{StaticSignedBigInt, StaticUnsignedBigInt};

use crate::integer::ClearInteger;
use crate::integer::operand::sealed::Sealed;

impl<const N: usize> ClearInteger for StaticUnsignedBigInt<N> {}
impl<const N: usize> ClearInteger for StaticSignedBigInt<N> {}

impl<const N: usize> Sealed for StaticUnsignedBigInt<N> {
    const BITS: usize = 64 * N;
    const IS_SIGNED: bool = false;

    fn value(&self) -> BigInt {
        let mut bytes = [[0; 8]; N];
        self.copy_to_le_byte_slice(bytes.as_flattened_mut());
        BigUint::from_bytes_le(bytes.as_flattened()).into()
    }
}

impl<const N: usize> Sealed for StaticSignedBigInt<N> {
    const BITS: usize = 64 * N;
    const IS_SIGNED: bool = true;

    fn value(&self) -> BigInt {
        BigInt::from_signed_bytes_le(self.data().map(u64::to_le_bytes).as_flattened())
    }
}
