//! What BabyBear and Goldilocks share. arkworks' derive would choose their forms, and they must be
//! Plonky3's.

/// Implements `SmallFpConfig` for a field that holds x as x R mod p, in one `$word`.
///
/// The calling module defines the modulus `P`, `RADIX` as R mod p, and a constant function
/// `product` that takes any two words to their product over R, below p.
macro_rules! word_field {
    ($field:ident, $config:ident, $word:ty, generator: $generator:literal) => {
        const TWO_ADICITY: u32 = (P - 1).trailing_zeros();
        /// The odd part of p − 1.
        const TRACE: u64 = (P >> TWO_ADICITY) as u64;

        const fn encode(integer: $word) -> $field {
            const RADIX_SQUARED: $word = (RADIX as u128 * RADIX as u128 % P as u128) as $word;
            $field::from_raw(product(integer, RADIX_SQUARED))
        }

        const fn power(base: $field, mut exponent: u64) -> $field {
            let (mut power, mut square) = (RADIX, base.value);
            while exponent > 0 {
                if exponent % 2 == 1 {
                    power = product(power, square);
                }
                (square, exponent) = (product(square, square), exponent / 2);
            }
            $field::from_raw(power)
        }

        // Operands may be any words, even those of unwritten device memory.
        impl ark_ff::SmallFpConfig for $config {
            type T = $word;

            const MODULUS: $word = P;
            const MODULUS_U128: u128 = P as u128;
            const GENERATOR: $field = encode($generator);
            const ZERO: $field = encode(0);
            const ONE: $field = encode(1);
            const NEG_ONE: $field = encode(P - 1);
            const TWO_ADICITY: u32 = TWO_ADICITY;
            const TWO_ADIC_ROOT_OF_UNITY: $field = power(Self::GENERATOR, TRACE);
            const SQRT_PRECOMP: Option<ark_ff::SqrtPrecomputation<$field>> =
                Some(ark_ff::SqrtPrecomputation::TonelliShanks {
                    two_adicity: TWO_ADICITY,
                    quadratic_nonresidue_to_trace: Self::TWO_ADIC_ROOT_OF_UNITY,
                    trace_of_modulus_minus_one_div_two: &[TRACE / 2],
                });

            #[inline]
            fn add_assign(a: &mut $field, b: &$field) {
                *a -= $field::from_raw(P - b.value % P);
            }

            #[inline]
            fn sub_assign(a: &mut $field, b: &$field) {
                let (difference, borrow) = (a.value % P).overflowing_sub(b.value % P);
                a.value = difference.wrapping_add(if borrow { P } else { 0 });
            }

            #[inline]
            fn double_in_place(a: &mut $field) {
                *a += *a;
            }

            #[inline]
            fn neg_in_place(a: &mut $field) {
                *a = Self::ZERO - *a;
            }

            #[inline]
            fn mul_assign(a: &mut $field, b: &$field) {
                a.value = product(a.value, b.value);
            }

            #[inline]
            fn sum_of_products<const N: usize>(a: &[$field; N], b: &[$field; N]) -> $field {
                a.iter().zip(b).map(|(a, b)| *a * b).sum()
            }

            #[inline]
            fn square_in_place(a: &mut $field) {
                *a *= *a;
            }

            fn inverse(a: &$field) -> Option<$field> {
                (!a.value.is_multiple_of(P)).then(|| power(*a, u64::from(P) - 2))
            }

            #[inline]
            fn new(value: $word) -> $field {
                encode(value)
            }

            #[inline]
            fn from_bigint(integer: ark_ff::BigInt<1>) -> Option<$field> {
                (integer < P.into()).then(|| encode(integer.0[0] as $word))
            }

            #[inline]
            fn into_bigint(a: $field) -> ark_ff::BigInt<1> {
                product(a.value, 1).into()
            }
        }
    };
}
pub(crate) use word_field;
