//! The choice among the NTT's kernels, by the field, the GPU and the amount of work.
#![expect(unsafe_code, reason = "each choice launches kernels")]

use std::sync::Arc;

use limbwise_field_cuda::Field;
use limbwise_runtime::{Device, Result, ViewMut};

use crate::network::Job;
use crate::short::{self, Short};
use crate::{Batch, Tiling, butterflies, tables, tensor, words};

/// The kernels and twiddles that transforms of one size and root of unity may need.
#[derive(Debug)]
pub(crate) enum Choice<F> {
    /// One transform of this size fills the GPU, so the plan has only the tensor-core kernels.
    Tensor(tensor::Butterflies<F>),
    ByLength {
        for_few: Option<Short<F>>,
        for_many: Option<Box<tensor::Butterflies<F>>>,
        general: General<F>,
    },
}

/// The kernels that run any transform on any GPU.
#[derive(Debug)]
pub(crate) enum General<F> {
    Big(butterflies::Butterflies<F>),
    Word(words::Butterflies<F>),
}

impl<F: Field> Choice<F> {
    /// `root` must have order `2^log_size`. With a tiling, only the general kernels are used.
    pub(crate) fn new(
        device: &Device,
        tables: &tables::Kernels<F>,
        log_size: u32,
        root: F,
        tiling: Option<Tiling>,
    ) -> Result<Self> {
        let (gpu, size) = (device.info(), 1 << log_size);
        let can_use_tensors = tiling.is_none() && tensor::can_run::<F>(gpu, log_size);
        let can_be_short = tiling.is_none() && short::sizes::<F>().contains(&size);
        let for_many = match can_use_tensors
            .then(|| tensor::Butterflies::new(device, log_size, root))
        {
            Some(alone) if tensor::fills(gpu, size) => return alone.prepared().map(Self::Tensor),
            for_many => for_many.map(Box::new),
        };

        let tiling = tiling.unwrap_or(Tiling::of::<F>());
        let (general, list) = if F::IS_WORD {
            let words = words::Butterflies::new(device, log_size, root, tiling)?;
            let list = words.forward.clone();
            (General::Word(words), list)
        } else {
            let list = Arc::new(tables.twiddles(device, log_size, root)?);
            let big = butterflies::Butterflies::new(list.clone(), log_size, tiling)?;
            if !can_be_short {
                big.kernels(Batch::Rows)?;
            }
            (General::Big(big), list)
        };
        let for_few = can_be_short.then(|| Short::new(list, log_size)).transpose()?;
        Ok(Self::ByLength { for_few, for_many, general })
    }

    /// # Safety
    ///
    /// `values` must hold a whole number of polynomials, and the job's source equally many of its
    /// own size. The job's scaling must be for this size.
    pub(crate) unsafe fn run(&self, values: &mut ViewMut<F>, job: Job<F>) -> Result<()> {
        let (len, fills) = (values.len(), tensor::fills(values.device().info(), values.len()));
        // SAFETY: the caller guarantees the lengths, and `suits` checks the limits of the short kernel.
        unsafe {
            match self {
                Self::Tensor(tensor) => tensor.run(values, job),
                Self::ByLength { for_many: Some(tensor), .. } if fills => tensor.run(values, job),
                Self::ByLength { for_few: Some(short), .. } if short.suits(len, &job) => {
                    short.run(values, job)
                }
                Self::ByLength { general: General::Big(big), .. } => big.run(values, job),
                Self::ByLength { general: General::Word(words), .. } => words.run(values, job),
            }
        }
    }
}
