//! Eight elements of a prime field, in the Montgomery form of arkworks.
#![expect(unsafe_code, reason = "the instructions are detected at run time")]

use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::ops::{Add, Mul, Sub};

use ark_ff::{Fp, MontBackend, MontConfig};

use super::limbs::{self, Limbs, Modular};
use crate::lanes::{Lanes, Transpose};

/// The field `C` has `N` words, which take `L` limbs. Code that names this type runs only after
/// [`super::kernels`] has detected AVX-512 IFMA.
pub(super) struct Prime<C, const N: usize, const L: usize>(Limbs<L>, PhantomData<C>);

/// What the product in a quadratic extension needs of the lanes of its base field.
pub(super) trait SumOfProducts: Lanes {
    /// Returns `a b + c d`, faster than two multiplications do.
    fn sum_of_products(a_b: [&Self; 2], c_d: [&Self; 2]) -> Self;

    fn negated(self) -> Self;
}

impl<C: MontConfig<N>, const N: usize, const L: usize> Prime<C, N, L> {
    /// Selects the first N words of a vector.
    const WORDS: __mmask8 = (1 << N) - 1;
}

impl<C: MontConfig<N>, const N: usize, const L: usize> Lanes for Prime<C, N, L> {
    type Element = Fp<MontBackend<C, N>, N>;
    const WIDTH: usize = 8;

    #[inline(always)]
    fn load<'a>(element: impl Fn(usize) -> &'a Self::Element) -> Self {
        // SAFETY: The CPU has AVX-512, and the mask confines each load to the element's N words.
        unsafe {
            let mut rows = [_mm512_setzero_si512(); 8];
            for (lane, row) in rows.iter_mut().enumerate() {
                *row = _mm512_maskz_loadu_epi64(Self::WORDS, element(lane).0.0.as_ptr().cast());
            }
            Self(limbs::from_words(&limbs::transpose(rows)), PhantomData)
        }
    }

    #[inline(always)]
    fn store<T>(self, items: &mut [T], place: impl Fn(&mut T) -> &mut Self::Element) {
        // SAFETY: The CPU has AVX-512, and the mask confines each store to the element's N words.
        unsafe {
            for (row, item) in limbs::transpose(limbs::to_words(&self.0)).into_iter().zip(items) {
                _mm512_mask_storeu_epi64(place(item).0.0.as_mut_ptr().cast(), Self::WORDS, row);
            }
        }
    }

    #[inline(always)]
    fn vectorized<R>(work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx512f,avx512ifma")]
        fn with_ifma<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: The CPU has AVX-512 IFMA.
        unsafe { with_ifma(work) }
    }

    #[inline(always)]
    fn squared(self) -> Self {
        self * self
    }
}

impl<C: MontConfig<N>, const N: usize, const L: usize> Transpose for Prime<C, N, L> {
    #[inline(always)]
    fn transpose(rows: &mut [Self]) {
        for j in 0..L {
            // SAFETY: The CPU has AVX-512.
            let columns = unsafe { limbs::transpose(std::array::from_fn(|row| rows[row].0[j])) };
            rows.iter_mut().zip(columns).for_each(|(row, column)| row.0[j] = column);
        }
    }
}

impl<C: MontConfig<N>, const N: usize, const L: usize> SumOfProducts for Prime<C, N, L> {
    #[inline(always)]
    fn sum_of_products([a, b]: [&Self; 2], [c, d]: [&Self; 2]) -> Self {
        // SAFETY: The CPU has AVX-512 IFMA.
        Self(unsafe { Modular::<C, N, L>::dot([[&a.0, &b.0], [&c.0, &d.0]]) }, PhantomData)
    }

    #[inline(always)]
    fn negated(self) -> Self {
        // SAFETY: The CPU has AVX-512.
        Self([unsafe { _mm512_setzero_si512() }; L], PhantomData) - self
    }
}

impl<C: MontConfig<N>, const N: usize, const L: usize> Add for Prime<C, N, L> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        // SAFETY: The CPU has AVX-512.
        Self(unsafe { Modular::<C, N, L>::add(self.0, other.0) }, PhantomData)
    }
}

impl<C: MontConfig<N>, const N: usize, const L: usize> Sub for Prime<C, N, L> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        // SAFETY: The CPU has AVX-512.
        Self(unsafe { Modular::<C, N, L>::sub(self.0, other.0) }, PhantomData)
    }
}

impl<C: MontConfig<N>, const N: usize, const L: usize> Mul for Prime<C, N, L> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        // SAFETY: The CPU has AVX-512 IFMA.
        Self(unsafe { Modular::<C, N, L>::dot([[&self.0, &other.0]]) }, PhantomData)
    }
}

impl<C, const N: usize, const L: usize> Copy for Prime<C, N, L> {}

impl<C, const N: usize, const L: usize> Clone for Prime<C, N, L> {
    fn clone(&self) -> Self {
        *self
    }
}
