//! Points, as x, y and z.

use ark_ec::AffineRepr;
use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
use ark_ff::{AdditiveGroup, Field, One, Zero};

use super::Number;
use crate::{Error, Result};

/// x, y and z, which is 1, or 0 for infinity.
pub(crate) type G1 = [Number; 3];
/// The same with two parts in each coordinate.
pub(crate) type G2 = [[Number; 2]; 3];

/// From the parts of x, y and z. The point may be off the curve.
pub(crate) fn read_point<C: SWCurveConfig>(parts: &[Number], name: &str) -> Result<Affine<C>> {
    let coordinate_name = format!("a coordinate of {name}");
    let parts: Vec<_> =
        parts.iter().map(|part| part.element(&coordinate_name)).collect::<Result<_>>()?;
    let degree = parts.len() / 3;
    let [x, y, z] = [0, 1, 2].map(|index| {
        let parts = parts[index * degree..][..degree].iter().copied();
        C::BaseField::from_base_prime_field_elems(parts).expect("G1 and G2 have their own shapes")
    });
    let point = Affine::new_unchecked(x, y);
    if z.is_zero() && x.is_zero() {
        Ok(Affine::zero())
    } else if z.is_one() && !point.is_zero() {
        Ok(point)
    } else {
        Err(Error::NotOnCurve { what: name.to_owned() })
    }
}

/// x, y and z, each in `D` parts.
pub(crate) fn write_point<C: SWCurveConfig, const D: usize>(point: &Affine<C>) -> [[Number; D]; 3] {
    let (zero, one) = (C::BaseField::ZERO, C::BaseField::ONE);
    point.xy().map_or([zero, one, zero], |(x, y)| [x, y, one]).map(|coordinate| {
        let parts: Vec<_> = coordinate.to_base_prime_field_elements().collect();
        std::array::from_fn(|index| Number::quoted(parts[index]))
    })
}

pub(crate) fn write_g1<C: SWCurveConfig>(point: &Affine<C>) -> G1 {
    write_point(point).map(|[coordinate]| coordinate)
}
