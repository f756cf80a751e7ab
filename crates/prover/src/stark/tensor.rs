//! Tensor products of pairs: the tables of eq, and of the circle FFT's basis at a point.

use ark_ff::Field;
use limbwise_field_cuda::{CircleDomain, QM31};
use limbwise_runtime::{Buffer, Device, Error, Program, Result, kernels, source};

use super::thread_each;

/// The host multiplies out so many pairs into each table.
pub(super) const DIGIT_BITS: usize = 6;

kernels! {
    pub(super) struct Kernels {
        fn tensor(entries: *mut QM31, tables: *const QM31, digits: u32, len: u32);
    }
}

pub(super) fn program() -> Program {
    super::program(source!("stark/tensor.cu"))
}

impl Kernels {
    /// The entries of [`tables`].
    pub(super) fn product(
        &self,
        device: &Device,
        pairs: &[[QM31; 2]],
        scale: QM31,
    ) -> Result<Buffer<QM31>> {
        let most = CircleDomain::MAX_LOG_SIZE;
        if pairs.len() > most as usize {
            return Err(Error::invalid("variables", format_args!("at most {most}"), pairs.len()));
        }
        let ((tables, digits), len) = (tables(pairs, scale), 1 << pairs.len());
        let mut entries = device.alloc(len)?;
        // SAFETY: all tables but the last are full, and that one has an entry for each top digit.
        unsafe {
            self.tensor(thread_each(device, len), &mut entries, &tables[..], digits, len as u32)?
        };
        Ok(entries)
    }
}

/// The fields of `tensor.cuh`. Entry `i` is `scale` times one of each pair, as the bits of `i` say
/// from the lowest.
pub(super) fn tables(pairs: &[[QM31; 2]], scale: QM31) -> (Vec<QM31>, u32) {
    let (lowest, others) = pairs.split_at(DIGIT_BITS.min(pairs.len()));
    let others = others.chunks(DIGIT_BITS).flat_map(|digit| table(digit, QM31::ONE));
    let tables = table(lowest, scale).into_iter().chain(others).collect();
    (tables, pairs.len().div_ceil(DIGIT_BITS) as u32)
}

fn table(pairs: &[[QM31; 2]], scale: QM31) -> Vec<QM31> {
    pairs.iter().fold(vec![scale], |table, pair| {
        pair.iter().flat_map(|&factor| table.iter().map(move |&entry| entry * factor)).collect()
    })
}
