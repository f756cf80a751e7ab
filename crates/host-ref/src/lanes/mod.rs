//! Field arithmetic on several elements at once.
//!
//! The inner loops of the MSM and the NTT are written once, over [`Lanes`]. Any field is its own
//! single lane. The fields of BN254 and BLS12-381 have eight lanes on a CPU with AVX-512 IFMA.

use std::any::Any;
use std::ops::{Add, Mul, Sub};

use ark_ff::Field;

#[cfg(target_arch = "x86_64")]
mod ifma;

/// `WIDTH` elements of a field, on which the operators act lane by lane.
pub(crate) trait Lanes:
    Copy + Send + Sync + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + 'static
{
    type Element: Field;
    /// The number of lanes, which is a power of two.
    const WIDTH: usize;

    /// Puts `element(i)` in lane i.
    fn load<'a>(element: impl Fn(usize) -> &'a Self::Element) -> Self;

    /// Writes lane i to `place(items[i])`, for as many lanes as there are items.
    fn store<T>(self, items: &mut [T], place: impl Fn(&mut T) -> &mut Self::Element);

    /// Runs `work` with the instructions that the lanes need. Only code that is inlined into it gets
    /// them, so the closure should be `#[inline(always)]`.
    fn vectorized<R>(work: impl FnOnce() -> R) -> R;

    fn squared(self) -> Self;

    #[inline(always)]
    fn splat(element: &Self::Element) -> Self {
        Self::load(|_| element)
    }
}

/// Lanes that can change places, as an NTT needs.
pub(crate) trait Transpose: Lanes {
    /// Transposes the square matrix that has the `WIDTH` given rows.
    fn transpose(rows: &mut [Self]);
}

impl<F: Field> Transpose for F {
    fn transpose(_: &mut [F]) {}
}

impl<F: Field> Lanes for F {
    type Element = F;
    const WIDTH: usize = 1;

    #[inline(always)]
    fn load<'a>(element: impl Fn(usize) -> &'a F) -> F {
        *element(0)
    }

    #[inline(always)]
    fn store<T>(self, items: &mut [T], place: impl Fn(&mut T) -> &mut F) {
        *place(&mut items[0]) = self;
    }

    #[inline(always)]
    fn vectorized<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn squared(self) -> F {
        self.square()
    }
}

/// Returns the function of type `K` that runs on several lanes, if this CPU has one.
///
/// Looking it up by its type lets code that is generic over any field use it, and compiles it once.
pub(crate) fn kernel<K: Any + Copy>() -> Option<K> {
    kernels().iter().find_map(|kernel| kernel.downcast_ref().copied())
}

/// Returns whether the MSM and the NTT run on AVX-512 IFMA here, which more than doubles their speed on
/// BN254 and BLS12-381.
pub fn uses_ifma() -> bool {
    !kernels().is_empty()
}

fn kernels() -> &'static [&'static dyn Any] {
    #[cfg(target_arch = "x86_64")]
    return ifma::kernels();
    #[cfg(not(target_arch = "x86_64"))]
    &[]
}
