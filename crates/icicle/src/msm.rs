//! ICICLE's batched multi-scalar multiplication (MSM), on `limbwise-msm`.
//!
//! Scalar i multiplies point i modulo the number of points. The products are split into equal
//! consecutive runs, and each result is the sum of one run.
#![expect(unsafe_code, reason = "the caller's memory, and a config with no constructor")]

use std::mem;

use icicle_core::curve::{Affine, Projective};
use icicle_core::msm::MSMConfig;
use icicle_cuda_runtime::device_context::{DeviceContext, get_default_device_context};
use icicle_cuda_runtime::memory::HostOrDeviceSlice as Slice;
use limbwise_msm::{Msm, Precompute, Scalars, Tuning};
use limbwise_runtime::{Buffer, Error, Plain, Result, View};

use crate::curve::{self, Group};
use crate::montgomery::{self, Form};
use crate::queue::{self, Queue, Return};
use crate::slices::Packed;

/// Has the layout of [`MSMConfig`], which has private fields and no constructor.
#[repr(C)]
struct ConfigLayout {
    ctx: DeviceContext<'static>,
    points_size: i32,
    precompute_factor: i32,
    c: i32,
    bitsize: i32,
    large_bucket_factor: i32,
    batch_size: i32,
    are_scalars_on_device: bool,
    are_scalars_montgomery_form: bool,
    are_points_on_device: bool,
    are_points_montgomery_form: bool,
    are_results_on_device: bool,
    is_big_triangle: bool,
    is_async: bool,
}

pub(crate) fn default_config() -> MSMConfig<'static> {
    let config = ConfigLayout {
        ctx: get_default_device_context(),
        points_size: 0,
        precompute_factor: 1,
        c: 0,
        bitsize: 0,
        large_bucket_factor: 10,
        batch_size: 1,
        are_scalars_on_device: false,
        // ICICLE's docs say that both forms default to true, but its tests need false.
        are_scalars_montgomery_form: false,
        are_points_on_device: false,
        are_points_montgomery_form: false,
        are_results_on_device: false,
        is_big_triangle: false,
        is_async: false,
    };
    // SAFETY: both are `repr(C)` with the same fields, and ICICLE's version is pinned.
    unsafe { mem::transmute::<ConfigLayout, MSMConfig>(config) }
}

pub(crate) fn compute<C: Group>(
    scalars: &Slice<C::ScalarField>,
    points: &Slice<Affine<C>>,
    config: &MSMConfig,
    results: &mut Slice<Projective<C>>,
) -> Result<()> {
    check(config, scalars.len(), points.len(), results.len())?;
    let (batch, msm_len) = (results.len(), scalars.len() / results.len());
    let share_points = msm_len.is_multiple_of(points.len());
    let with_tables = config.precompute_factor > 1 && share_points && batch > 1;
    let precompute = if with_tables { Precompute::AllWindows } else { Precompute::None };
    let tuning = Tuning { width: (config.c > 0).then_some(config.c as u32), ..Tuning::DEFAULT };

    queue::run(&config.ctx, Return::when_queued_if(config.is_async), |queue| {
        let scalar_form = Form::montgomery_if(config.are_scalars_montgomery_form);
        let point_form = Form::montgomery_if(config.are_points_montgomery_form);
        // SAFETY: both buffers are only read, and are dropped within this call.
        let (scalars, points) =
            unsafe { (operand(queue, scalars, scalar_form)?, operand(queue, points, point_form)?) };

        let (mut vectors, len) = match share_points {
            true => (Scalars::rows(&scalars, batch)?, msm_len),
            false => (Scalars::runs(&scalars, batch)?, scalars.len()),
        };
        let bases = if points.len() == len { points } else { cycle(points.view(), len)? };
        let msm = Msm::<C::Ark>::from_buffer(bases, precompute)?.tuned(tuning);
        let pending = msm.queue_batch(&mut vectors)?;
        if config.is_async && results.is_on_device() {
            return queue.fill(results, |mut coordinates| {
                pending.write(coordinates.slice_mut(..)?.cast()?)?;
                montgomery::convert(coordinates, Form::Integer)
            });
        }
        queue.store(results, &Vec::from_iter(pending.wait()?.into_iter().map(curve::encode)))
    })
}

fn check(config: &MSMConfig, scalars: usize, points: usize, results: usize) -> Result<()> {
    for (what, len) in [("points", points), ("results", results)] {
        if len == 0 || !scalars.is_multiple_of(len) {
            let expected = format_args!("a number that divides the {scalars} scalars");
            return Err(Error::invalid(what, expected, len));
        }
    }
    let settings = [
        ("precompute_factor", config.precompute_factor),
        ("c", config.c),
        ("bitsize", config.bitsize),
        ("large_bucket_factor", config.large_bucket_factor),
    ];
    let negative = settings.into_iter().find(|(_, value)| *value < 0);
    negative.map_or(Ok(()), |(what, value)| Err(Error::invalid(what, "0 or more", value)))
}

/// Returns a slice's values on the GPU, in Montgomery form as arkworks lays them out.
///
/// # Safety
///
/// The requirements of [`Queue::borrow`] apply.
unsafe fn operand<T: Packed, U: Plain>(
    queue: &Queue,
    values: &Slice<T>,
    form: Form,
) -> Result<Buffer<U>> {
    if form == Form::Montgomery {
        // SAFETY: the caller vouches for its use.
        return unsafe { queue.borrow(values) }?.cast();
    }
    let mut copy = queue.copy(values)?;
    montgomery::convert(copy.view_mut(), Form::Montgomery)?;
    copy.cast()
}

/// Repeats the values until there are `len`.
fn cycle<T: Plain>(values: View<T>, len: usize) -> Result<Buffer<T>> {
    let (mut output, mut filled) = (values.device().alloc(len)?, len.min(values.len()));
    output.slice_mut(..filled)?.copy_from(values.slice(..filled)?)?;
    // The filled part is a whole number of repetitions, so each further copy can double it.
    while filled < len {
        let more = filled.min(len - filled);
        let (done, rest) = output.view_mut().split_at(filled)?;
        rest.into_slice(..more)?.copy_from(done.view().slice(..more)?)?;
        filled += more;
    }
    Ok(output)
}
