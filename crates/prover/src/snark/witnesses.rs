//! Uploads witnesses as one batch. Those of hashes and signatures are nearly all bits, and cross the
//! bus packed, in a hundredth of the bytes.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Device, Error, Launch, Result, ViewMut};
use rayon::prelude::*;

use crate::snark::THREADS;
use crate::snark::store::batch::{Kernels, program};

/// The masks of the ones and of the wide values among 32 values, and the number of wide values before
/// them. A wide value is neither 0 nor 1.
pub(crate) type Group = [u32; 3];
const GROUP: usize = u32::BITS as usize;

/// The number of values that one task packs. A shorter witness is not packed at all.
const BLOCK: usize = 1 << 12;

/// Writes witnesses of one length to a batch, in which value i of witness w is at `i * count + w`.
pub(crate) fn write<F: Field>(mut batch: ViewMut<F>, witnesses: &[&[F]]) -> Result<()> {
    let (device, len, count) = (batch.device(), batch.len(), witnesses.len());
    for witness in witnesses {
        Error::check_len("values of a batch", len, witness.len() * count)?;
    }
    let (groups, wide) = match witnesses {
        [] => return Ok(()),
        [first, ..] if is_worth_packing(first) && u32::try_from(len).is_ok() => {
            let (groups, wide) = pack(witnesses);
            (Some(device.upload(&groups)?), upload(device, &wide)?)
        }
        [only] => return batch.write(only),
        _ => (None, upload(device, witnesses)?),
    };
    let kernels = Kernels::<F>::load(device, &program::<F>())?;
    let (launch, groups) =
        (Launch::covering(device, len, THREADS), groups.as_ref().map(Buffer::view));
    // SAFETY: the groups cover every value and name only uploaded ones. Without groups, all `len`
    // values were uploaded.
    unsafe { kernels.unpack(launch, batch, groups, &wide, count as u32, len as u64) }
}

/// Packing copies the wide values once more, and keeps them twice on the device for a moment.
fn is_worth_packing<F: Field>(witness: &[F]) -> bool {
    witness.len() >= BLOCK && limbwise_circom::wide_share(witness) < 0.125
}

/// Returns the groups of all witnesses, and the wide values of each block.
fn pack<F: Field>(witnesses: &[&[F]]) -> (Vec<Group>, Vec<Vec<F>>) {
    let blocks = witnesses.par_iter().flat_map(|witness| witness.par_chunks(BLOCK));
    let (masks, wide): (Vec<_>, Vec<_>) = blocks.map(pack_block).unzip();
    let groups = masks.iter().flatten().scan(0, |wide_before, &[ones, wide]| {
        let group = [ones, wide, *wide_before];
        *wide_before += wide.count_ones();
        Some(group)
    });
    (groups.collect(), wide)
}

fn pack_block<F: Field>(values: &[F]) -> (Vec<[u32; 2]>, Vec<F>) {
    let mut wide_values = Vec::new();
    let masks = values.chunks(GROUP).map(|group| {
        let mask_of = |constant: F| {
            group.iter().rfold(0, |higher, value| higher << 1 | u32::from(*value == constant))
        };
        let (ones, all) = (mask_of(F::ONE), u32::MAX >> (GROUP - group.len()));
        let wide = all & !ones & !mask_of(F::ZERO);
        if wide != 0 {
            wide_values.extend((0..group.len()).filter(|i| wide >> i & 1 == 1).map(|i| group[i]));
        }
        [ones, wide]
    });
    (masks.collect(), wide_values)
}

fn upload<F: Field>(device: &Device, parts: &[impl AsRef<[F]>]) -> Result<Buffer<F>> {
    let parts = parts.iter().map(AsRef::as_ref);
    let mut all = device.alloc(parts.clone().map(<[F]>::len).sum())?;
    all.view_mut().write_parts(parts).map(|()| all)
}
