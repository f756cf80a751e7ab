//! Many additions of affine points that share one inversion, by Montgomery's trick. An addition
//! then takes 6 multiplications, where one in XYZZ coordinates takes 10.

use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
use ark_ff::Field;

use crate::lanes::Lanes;
use crate::vector::invert_nonzero;

/// The type of [`add_pairs`].
pub(crate) type AddPairs<C> = fn(&mut [[Affine<C>; 2]]);

/// Adds the second point of each pair to the first. The two must be finite, and differ in x.
pub(crate) fn add_pairs<C, L>(pairs: &mut [[Affine<C>; 2]])
where
    C: SWCurveConfig,
    L: Lanes<Element = C::BaseField>,
{
    L::vectorized(
        #[inline(always)]
        || {
            let mut prefixes = Vec::with_capacity(pairs.len().div_ceil(L::WIDTH));
            let mut product = L::splat(&Field::ONE);
            for pairs in pairs.chunks(L::WIDTH) {
                let [x1, x2] = load::<C, L>(pairs, |point| &point.x);
                prefixes.push(product);
                product = product * (x2 - x1);
            }

            let mut totals = vec![C::BaseField::ONE; L::WIDTH];
            product.store(&mut totals, |total| total);
            invert_nonzero(&mut totals);
            let mut inverse = L::load(|lane| &totals[lane]);

            for (pairs, prefix) in pairs.chunks_mut(L::WIDTH).zip(&prefixes).rev() {
                let [x1, x2] = load::<C, L>(pairs, |point| &point.x);
                let [y1, y2] = load::<C, L>(pairs, |point| &point.y);
                let slope = (y2 - y1) * *prefix * inverse;
                inverse = inverse * (x2 - x1);
                let x = slope.squared() - x1 - x2;
                x.store(pairs, |[sum, _]| &mut sum.x);
                (slope * (x1 - x) - y1).store(pairs, |[sum, _]| &mut sum.y);
            }
        },
    );
}

/// Loads one coordinate of both points of each pair. The last pair also fills any spare lanes.
#[inline(always)]
fn load<C: SWCurveConfig, L: Lanes>(
    pairs: &[[Affine<C>; 2]],
    coordinate: impl Fn(&Affine<C>) -> &L::Element,
) -> [L; 2] {
    let pair = |lane: usize| &pairs[lane.min(pairs.len() - 1)];
    [L::load(|lane| coordinate(&pair(lane)[0])), L::load(|lane| coordinate(&pair(lane)[1]))]
}
