//! The checks that both protocols make of their keys and proofs.

use ark_ec::AffineRepr;
use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
use rayon::prelude::*;

use crate::{Error, Result};

/// A verifier does work for each public signal, so no real circuit comes near this limit.
const MAX_PUBLIC_SIGNALS: usize = 1 << 20;

/// Checks that a point is on its curve and in the subgroup of prime order.
pub(crate) fn point<C: SWCurveConfig>(point: &Affine<C>, name: &str) -> Result<()> {
    if !point.is_on_curve() {
        Err(Error::NotOnCurve { what: name.to_owned() })
    } else if !is_in_subgroup(point) {
        Err(Error::NotInSubgroup { what: name.to_owned() })
    } else {
        Ok(())
    }
}

/// Checks a point that commits to a secret of the set-up. The point at infinity is refused too,
/// because false statements would verify under a secret of zero.
pub(crate) fn secret<C: SWCurveConfig>(multiple: &Affine<C>, name: &str) -> Result<()> {
    if multiple.is_zero() {
        return Err(Error::invalid(name, "a secret multiple of the generator", "infinity"));
    }
    point(multiple, name)
}

/// Checks that all points are on the curve. `name` describes the first bad point from its index.
pub(crate) fn on_curve<C: SWCurveConfig>(
    points: &[Affine<C>],
    name: impl Fn(usize) -> String,
) -> Result<()> {
    let off_curve = points.par_iter().position_first(|point| !point.is_on_curve());
    off_curve.map_or(Ok(()), |index| Err(Error::NotOnCurve { what: name(index) }))
}

/// Checks that points on the curve are in the subgroup of prime order. `name` describes the first
/// bad point from its index.
pub(crate) fn in_subgroup<C: SWCurveConfig>(
    points: &[Affine<C>],
    name: impl Fn(usize) -> String,
) -> Result<()> {
    let outside = points.par_iter().position_first(|point| !is_in_subgroup(point));
    outside.map_or(Ok(()), |index| Err(Error::NotInSubgroup { what: name(index) }))
}

fn is_in_subgroup<C: SWCurveConfig>(point: &Affine<C>) -> bool {
    point.is_zero() || point.is_in_correct_subgroup_assuming_on_curve()
}

/// Checks a list of `(what, expected, got)` lengths, and reports the first mismatch.
pub(crate) fn lengths(
    mut lengths: impl Iterator<Item = (&'static str, usize, usize)>,
) -> Result<()> {
    let wrong = lengths.find(|(_, expected, got)| expected != got);
    wrong.map_or(Ok(()), |(what, expected, got)| Err(Error::invalid(what, expected, got)))
}

pub(crate) fn public_len(len: usize) -> Result<()> {
    if len > MAX_PUBLIC_SIGNALS {
        return Err(Error::invalid(
            "public signals",
            format_args!("at most {MAX_PUBLIC_SIGNALS}"),
            len,
        ));
    }
    Ok(())
}

pub(crate) fn log_rows(rows: usize) -> Result<u32> {
    if rows.is_power_of_two() {
        return Ok(rows.ilog2());
    }
    Err(Error::invalid("rows", "a power of two", rows))
}

pub(crate) fn log_rows_up_to(log_rows: u32, max: u32) -> Result<()> {
    if log_rows <= max {
        return Ok(());
    }
    Err(Error::invalid("rows", format_args!("at most 2^{max}"), format_args!("2^{log_rows}")))
}

/// Returns the number of signals after the constant 1 and the public signals.
pub(crate) fn private_signals(signals: usize, public: usize) -> Result<usize> {
    let too_few =
        || Error::invalid("values in a witness", format_args!("more than {public}"), signals);
    signals.checked_sub(public + 1).ok_or_else(too_few)
}
