//! The checks that both protocols make of their keys and proofs.

use ark_ec::AffineRepr;
use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
use rayon::prelude::*;

use crate::{Error, Result};

/// A verifier works on each, so no circuit has nearly as many.
const MOST_PUBLIC: usize = 1 << 20;

/// Refuses a point outside the group of prime order.
pub(crate) fn point<C: SWCurveConfig>(point: &Affine<C>, name: &str) -> Result<()> {
    if !point.is_on_curve() {
        Err(Error::NotOnCurve { what: name.to_owned() })
    } else if !point.is_zero() && !point.is_in_correct_subgroup_assuming_on_curve() {
        Err(Error::NotInSubgroup { what: name.to_owned() })
    } else {
        Ok(())
    }
}

/// Refuses infinity too: under a secret of zero, false statements would verify.
pub(crate) fn secret<C: SWCurveConfig>(multiple: &Affine<C>, name: &str) -> Result<()> {
    if multiple.is_zero() {
        return Err(Error::invalid(name, "a secret multiple of the generator", "infinity"));
    }
    point(multiple, name)
}

/// Refuses the first point that is off the curve, by the name of its index.
pub(crate) fn on_curve<C: SWCurveConfig>(
    points: &[Affine<C>],
    name: impl Fn(usize) -> String,
) -> Result<()> {
    let off_curve = points.par_iter().position_first(|point| !point.is_on_curve());
    off_curve.map_or(Ok(()), |index| Err(Error::NotOnCurve { what: name(index) }))
}

/// Refuses the first `(what, expected, got)` whose lengths differ.
pub(crate) fn lengths(
    mut lengths: impl Iterator<Item = (&'static str, usize, usize)>,
) -> Result<()> {
    let wrong = lengths.find(|(_, expected, got)| expected != got);
    wrong.map_or(Ok(()), |(what, expected, got)| Err(Error::invalid(what, expected, got)))
}

pub(crate) fn public_len(len: usize) -> Result<()> {
    if len > MOST_PUBLIC {
        return Err(Error::invalid("public signals", format_args!("at most {MOST_PUBLIC}"), len));
    }
    Ok(())
}

pub(crate) fn log_rows(rows: usize) -> Result<u32> {
    if rows.is_power_of_two() {
        return Ok(rows.ilog2());
    }
    Err(Error::invalid("rows", "a power of two", rows))
}
