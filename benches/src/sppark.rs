//! Loads and times sppark, through the libraries that are built from `peers/sppark/peer.cu`.
#![expect(unsafe_code, reason = "calls into the peer's library")]

use std::mem::ManuallyDrop;
use std::time::Duration;

use anyhow::{Result, ensure};
use ark_ec::short_weierstrass::{Affine, Projective, SWCurveConfig};
use ark_ff::{AdditiveGroup, Field};
use libloading::Library;

use crate::workloads::{RUNS, bundled_peer, median_after_warm_up};

pub(crate) const NAME: &str = "sppark 0.1.16";

/// Opens a library. It is never unloaded, because sppark starts threads of its own.
fn open(name: &str) -> Result<Option<ManuallyDrop<Library>>> {
    // SAFETY: the bundle built this library from `peer.cu`.
    let open = |path| Ok(ManuallyDrop::new(unsafe { Library::new(path) }?));
    bundled_peer(&format!("sppark-{name}.so").to_lowercase()).map(open).transpose()
}

/// Times sppark's NTT in both orders, natural to bit-reversed and the reverse, and returns the
/// faster time. Returns `None` if the library called `name` was not bundled.
pub(crate) fn ntt<F: Field>(name: &str, input: &[F], runs: usize) -> Result<Option<Duration>> {
    let Some(library) = open(name)? else { return Ok(None) };
    type Ntt<F> = unsafe extern "C" fn(*mut f64, u32, *mut F, u32, bool) -> i32;
    // SAFETY: this is the function's type in `peer.cu`.
    let ntt = unsafe { library.get::<Ntt<F>>("ntt")? };
    let in_order = |reversed| {
        let (mut values, log_size) = (input.to_vec(), input.len().ilog2());
        // SAFETY: there is room for the times, and there are `2^log_size` values.
        let time = median(runs, |times, runs| unsafe {
            ntt(times, runs, values.as_mut_ptr(), log_size, reversed)
        })?;
        // For any root and order, the evaluation at 1 comes first, and all evaluations sum to n a_0.
        let sum = |values: &[F]| values.iter().sum::<F>();
        let size = F::from(input.len() as u64);
        ensure!(values[0] == sum(input) && sum(&values) == size * input[0], "{NAME}: a wrong NTT");
        Ok(time)
    };
    Ok(Some(in_order(false)?.min(in_order(true)?)))
}

/// Times sppark's MSM. Returns `None` if the library called `name` was not bundled.
pub(crate) fn msm<C: SWCurveConfig>(
    name: &str,
    bases: &[Affine<C>],
    scalars: &[C::ScalarField],
    expected: Affine<C>,
) -> Result<Option<Duration>> {
    let Some(library) = open(name)? else { return Ok(None) };
    type Msm<B, P, F> =
        unsafe extern "C" fn(*mut f64, u32, *mut [B; 3], *const P, *const F, usize) -> i32;
    assert_eq!(bases.len(), scalars.len());
    let mut result = [C::BaseField::ZERO; 3];
    // SAFETY: this is the function's type in `peer.cu`, and both slices have that length.
    let time = unsafe {
        let msm = library.get::<Msm<_, _, _>>("msm")?;
        median(RUNS, |times, runs| {
            msm(times, runs, &mut result, bases.as_ptr(), scalars.as_ptr(), bases.len())
        })?
    };
    let [x, y, z] = result;
    ensure!(Projective::new_unchecked(x, y, z) == expected, "{NAME}: a wrong MSM");
    Ok(Some(time))
}

fn median(runs: usize, run: impl FnOnce(*mut f64, u32) -> i32) -> Result<Duration> {
    let mut milliseconds = vec![0.0; runs + 1];
    let status = run(milliseconds.as_mut_ptr(), milliseconds.len() as u32);
    ensure!(status == 0, "{NAME} failed with status {status}");
    Ok(median_after_warm_up(
        milliseconds.iter().map(|time| Duration::from_secs_f64(time / 1e3)).collect(),
    ))
}
