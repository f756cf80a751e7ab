//! Lanes of a quadratic extension in which u² = -1, as in G2 of both BN254 and BLS12-381.

use std::marker::PhantomData;
use std::ops::{Add, Mul, Sub};

use ark_ff::{Fp2, Fp2Config};

use super::prime::SumOfProducts;
use crate::lanes::Lanes;

/// The elements `self.0 + self.1 u` of the extension `C`.
pub(super) struct Quadratic<C, B>(B, B, PhantomData<C>);

impl<C: Fp2Config, B: SumOfProducts<Element = C::Fp>> Lanes for Quadratic<C, B> {
    type Element = Fp2<C>;
    const WIDTH: usize = B::WIDTH;

    #[inline(always)]
    fn load<'a>(element: impl Fn(usize) -> &'a Fp2<C>) -> Self {
        Self(B::load(|lane| &element(lane).c0), B::load(|lane| &element(lane).c1), PhantomData)
    }

    #[inline(always)]
    fn store<T>(self, items: &mut [T], place: impl Fn(&mut T) -> &mut Fp2<C>) {
        self.0.store(items, |item| &mut place(item).c0);
        self.1.store(items, |item| &mut place(item).c1);
    }

    #[inline(always)]
    fn vectorized<R>(work: impl FnOnce() -> R) -> R {
        B::vectorized(work)
    }

    #[inline(always)]
    fn squared(self) -> Self {
        Self((self.0 + self.1) * (self.0 - self.1), (self.0 + self.0) * self.1, PhantomData)
    }
}

impl<C, B: Lanes> Add for Quadratic<C, B> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, PhantomData)
    }
}

impl<C, B: Lanes> Sub for Quadratic<C, B> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1, PhantomData)
    }
}

impl<C, B: SumOfProducts> Mul for Quadratic<C, B> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let real = B::sum_of_products([&self.0, &other.0], [&self.1.negated(), &other.1]);
        Self(real, B::sum_of_products([&self.0, &other.1], [&self.1, &other.0]), PhantomData)
    }
}

impl<C, B: Copy> Copy for Quadratic<C, B> {}

impl<C, B: Copy> Clone for Quadratic<C, B> {
    fn clone(&self) -> Self {
        *self
    }
}
