//! The tables of powers that a plan owns: twiddle factors, and the factors of a coset.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Device, Headers, Launch, Program, Result, kernels, source};

const THREADS: usize = 128;

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn powers(table: *mut F, first: F, ratio: F, log_len: u32, reversed: u32);
    }
}

pub(crate) fn program<F: Field>() -> Program {
    Program::new(source!("tables.cu")).with(F::headers()).define("THREADS", THREADS)
}

/// The factor `first * ratio^i` of coefficient `i`. It is stored as one table for the low bits of
/// `i` and one for the high bits, or as a single entry if the ratio is 1.
#[derive(Debug)]
pub(crate) struct Scaling<F> {
    pub(crate) low: Buffer<F>,
    pub(crate) high: Option<Buffer<F>>,
    pub(crate) ratio: F,
}

impl<F: Field> Scaling<F> {
    /// The headers that let a program include `limbwise/scaling.cuh` and `limbwise/mirror.cuh`.
    pub(crate) fn headers() -> Headers {
        F::headers()
            .include([source!("mirror.cuh" in "limbwise"), source!("scaling.cuh" in "limbwise")])
    }
}

/// The bits of a coefficient's number that select its entry of a [`Scaling`]'s low table.
///
/// Equal halves take the least memory. But the tensor-core NTT gets the low factor almost for free
/// if, in either order of the coefficients, its bits are in digit 0 or above digit 1.
fn low_bits<F>(log_size: u32) -> u32 {
    if size_of::<F>() == 32 && log_size > 12 { (log_size - 12).min(6) } else { log_size / 2 }
}

impl<F: Field> Kernels<F> {
    /// Tabulates the first half of the root's powers, in bit-reversed order.
    pub(crate) fn twiddles(&self, device: &Device, log_size: u32, root: F) -> Result<Buffer<F>> {
        self.table(device, log_size.saturating_sub(1), [F::ONE, root], true)
    }

    /// Tabulates `first * ratio^i`, or returns `None` if every factor is 1.
    pub(crate) fn scaling(
        &self,
        device: &Device,
        log_size: u32,
        first: F,
        ratio: F,
    ) -> Result<Option<Scaling<F>>> {
        if ratio.is_one() {
            let constant = || Ok(Scaling { low: device.upload(&[first])?, high: None, ratio });
            return (!first.is_one()).then(constant).transpose();
        }
        let low_bits = low_bits::<F>(log_size);
        let stride = ratio.pow([1 << low_bits]);
        Ok(Some(Scaling {
            low: self.table(device, low_bits, [first, ratio], false)?,
            high: Some(self.table(device, log_size - low_bits, [F::ONE, stride], false)?),
            ratio,
        }))
    }

    fn table(
        &self,
        device: &Device,
        log_len: u32,
        [first, ratio]: [F; 2],
        reversed: bool,
    ) -> Result<Buffer<F>> {
        let mut table = device.alloc(1 << log_len)?;
        let launch = Launch::covering(device, table.len(), THREADS);
        // SAFETY: the table has `2^log_len` entries.
        unsafe { self.powers(launch, &mut table, first, ratio, log_len, u32::from(reversed))? };
        Ok(table)
    }
}
