//! Between plain integers and Montgomery's form, on the card.

use icicle_cuda_runtime::device_context::{DeviceContext, get_default_device_context};
use icicle_cuda_runtime::memory::HostOrDeviceSlice as Slice;
use limbwise_field_cuda::{Field, Vectors};
use limbwise_runtime::{Result, ViewMut};

use crate::cudart;
use crate::queue::{self, Return};
use crate::slices::Packed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Integer,
    Montgomery,
}

impl Form {
    pub(crate) fn montgomery_if(flag: bool) -> Self {
        if flag { Self::Montgomery } else { Self::Integer }
    }
}

/// Takes values from the other form to this one. Montgomery's form of x is the integer x R, so
/// either way is a product with a constant, which needs no second buffer.
pub(crate) fn convert<F: Field>(values: ViewMut<F>, to: Form) -> Result<()> {
    let radix = F::ONE.double().pow([8 * size_of::<F>() as u64]);
    let factor = if to == Form::Montgomery { radix } else { F::ONE / radix };
    Vectors::new(values.device())?.mul_constant(values, factor)
}

/// These conversions come with no context. They take the default stream of the slice's own card,
/// or for a host slice that of the thread's current card.
pub(crate) fn convert_slice<T: Packed>(values: &mut Slice<T>, to: Form) -> Result<()> {
    let card = cudart::card_holding(values.as_ptr()).or_else(cudart::current_card);
    let ctx = DeviceContext { device_id: card.unwrap_or(0), ..get_default_device_context() };
    queue::run(&ctx, Return::WhenDone, |queue| queue.update(values, |values| convert(values, to)))
}
