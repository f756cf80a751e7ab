//! A validated domain, and the transforms on it.
#![expect(unsafe_code, reason = "lengths are checked here, for the launches")]

use std::sync::Arc;

use limbwise_field_cuda::Field;
use limbwise_runtime::{Device, Error, Result, View, ViewMut};
use tracing::debug_span;

use crate::batch::{self, Batch};
use crate::network::{Direction, Job, Network};
use crate::short::{self, Short};
use crate::tables::{self, Scaling};
use crate::{Order, Tiling, butterflies, reverse, words};

/// Transforms between the coefficients of a polynomial and its values at `shift * root^i`.
///
/// It holds three quarters of a vector of twiddles on the device, or for BabyBear and Goldilocks a
/// whole one, which its clones and cosets share. A view of several times the size is
/// a batch, one transform after another unless [`Ntt::with_batch`] says otherwise. Work is queued on
/// the stream of the view that it writes.
#[derive(Clone, Debug)]
pub struct Ntt<F> {
    device: Device,
    log_size: u32,
    root: F,
    shift: F,
    batch: Batch,
    butterflies: Arc<Butterflies<F>>,
    short: Option<Arc<Short<F>>>,
    reversal: reverse::Kernels<F>,
    tables: tables::Kernels<F>,
    /// `shift^i`, for the input of a forward transform.
    forward_scaling: Option<Arc<Scaling<F>>>,
    /// `shift^-i / size`, for the output of an inverse one.
    inverse_scaling: Option<Arc<Scaling<F>>>,
}

#[derive(Debug)]
enum Butterflies<F> {
    Big(butterflies::Butterflies<F>),
    Word(words::Butterflies<F>),
}

impl<F: Field> Ntt<F> {
    /// The subgroup of size `2^log_size`, with the root of unity that arkworks takes. For BabyBear
    /// and Goldilocks that is Plonky3's too.
    pub fn new(device: &Device, log_size: u32) -> Result<Self> {
        check_size::<F>(log_size)?;
        let root = F::get_root_of_unity(1 << log_size);
        Self::with_root(device, log_size, root.unwrap_or_default())
    }

    /// The subgroup of a root of the caller's, whose order must be `2^log_size`.
    pub fn with_root(device: &Device, log_size: u32, root: F) -> Result<Self> {
        Self::with_tiling(device, log_size, root, None)
    }

    /// A given tiling is used for all lengths, short ones too.
    #[doc(hidden)]
    pub fn with_tiling(
        device: &Device,
        log_size: u32,
        root: F,
        tiling: Option<Tiling>,
    ) -> Result<Self> {
        check_size::<F>(log_size)?;
        let primitive = match log_size {
            0 => root.is_one(),
            _ => root.pow([1 << (log_size - 1)]) == -F::ONE,
        };
        if !primitive {
            return Err(Error::invalid(
                "root of unity",
                format_args!("one of order 2^{log_size}"),
                root,
            ));
        }
        let tables = tables::Kernels::load(device, &tables::program::<F>())?;
        let can_be_short = tiling.is_none() && short::sizes::<F>().contains(&(1 << log_size));
        let tiling = tiling.unwrap_or(Tiling::of::<F>());
        let (butterflies, list) = if F::IS_WORD {
            let words = words::Butterflies::new(device, log_size, root, tiling)?;
            let list = words.forward.clone();
            (Butterflies::Word(words), list)
        } else {
            let list = Arc::new(tables.twiddles(device, log_size, root)?);
            let big = butterflies::Butterflies::new(list.clone(), log_size, tiling)?;
            if !can_be_short {
                big.kernels(Batch::Rows)?;
            }
            (Butterflies::Big(big), list)
        };
        let short = can_be_short.then(|| Short::new(list, log_size).map(Arc::new)).transpose()?;
        let unscaled = Self {
            device: device.clone(),
            log_size,
            root,
            shift: F::ONE,
            batch: Batch::Rows,
            butterflies: Arc::new(butterflies),
            short,
            reversal: reverse::Kernels::load(device, &reverse::program::<F>())?,
            tables,
            forward_scaling: None,
            inverse_scaling: None,
        };
        unscaled.coset(F::ONE)
    }

    /// The plan for `shift` times this plan's subgroup. Its transforms take no further pass.
    pub fn coset(&self, shift: F) -> Result<Self> {
        let size = F::from(self.size() as u64);
        let inverse = (size * shift).inverse();
        let inverse = inverse.ok_or_else(|| Error::invalid("coset shift", "a nonzero one", 0))?;
        let scaling = |first, ratio| {
            let scaling = self.tables.scaling(&self.device, self.log_size, first, ratio);
            scaling.map(|scaling| scaling.map(Arc::new))
        };
        Ok(Self {
            shift,
            forward_scaling: scaling(F::ONE, shift)?,
            inverse_scaling: scaling(inverse * shift, inverse * size)?,
            ..self.clone()
        })
    }

    /// The same plan, for batches that lie as `batch` says. It shares every table, and so is free.
    #[must_use]
    pub fn with_batch(&self, batch: Batch) -> Self {
        Self { batch, ..self.clone() }
    }

    /// The number of points.
    pub fn size(&self) -> usize {
        1 << self.log_size
    }

    /// The ratio of each point to the one before.
    pub fn root(&self) -> F {
        self.root
    }

    /// The first point.
    pub fn shift(&self) -> F {
        self.shift
    }

    /// Turns coefficients into values, in place.
    pub fn forward<'a>(&self, values: impl Into<ViewMut<'a, F>>, order: Order) -> Result<()> {
        self.transform(values.into(), order, Direction::Forward)
    }

    /// Turns values into coefficients, in place.
    pub fn inverse<'a>(&self, values: impl Into<ViewMut<'a, F>>, order: Order) -> Result<()> {
        self.transform(values.into(), order, Direction::Inverse)
    }

    /// The low-degree extension: from the `values` of polynomials on `domain`, which is no larger
    /// than this plan's, writes their values on this plan's to `extended`. Both views lie as this
    /// plan's batches do.
    pub fn extend<'a>(
        &self,
        extended: impl Into<ViewMut<'a, F>>,
        values: impl Into<View<'a, F>>,
        domain: &Self,
        order: Order,
    ) -> Result<()> {
        let (mut extended, values) = (extended.into(), values.into());
        if domain.log_size > self.log_size {
            let expected = format_args!("at most {} points", self.size());
            return Err(Error::invalid("domain to extend from", expected, domain.size()));
        }
        let count = batch::count(values.len(), domain.log_size)?;
        Error::check_len("extension", count.saturating_mul(self.size()), extended.len())?;

        let _span = debug_span!("extend", self.log_size, batch = count).entered();
        let mut coefficients = values.on(extended.device()).to_buffer()?;
        let to_natural =
            if order.reversed_input() { Order::ReversedToNatural } else { Order::NaturalToNatural };
        domain.with_batch(self.batch).inverse(&mut coefficients, to_natural)?;

        let network =
            Network::SplitFrom { coefficients: coefficients.view(), log_size: domain.log_size };
        // SAFETY: both views hold `count` transforms of their sizes.
        unsafe { self.run(&mut extended, network, Direction::Forward)? };
        if order.reversed_output() {
            Ok(())
        } else {
            self.reversal.run(extended, self.log_size, self.batch)
        }
    }

    fn transform(&self, mut values: ViewMut<F>, order: Order, direction: Direction) -> Result<()> {
        let count = batch::count(values.len(), self.log_size)?;
        let _span = debug_span!("ntt", self.log_size, batch = count).entered();
        let network = if order.reversed_input() { Network::Merge } else { Network::Split };
        // SAFETY: the view holds whole transforms.
        unsafe { self.run(&mut values, network, direction)? };
        if order.reversed_input() == order.reversed_output() {
            self.reversal.run(values, self.log_size, self.batch)?;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `values` must be whole transforms, and a source must have as many of its own smaller size.
    unsafe fn run(
        &self,
        values: &mut ViewMut<F>,
        network: Network<F>,
        direction: Direction,
    ) -> Result<()> {
        let scaling = match direction {
            Direction::Forward => self.forward_scaling.as_deref(),
            Direction::Inverse => self.inverse_scaling.as_deref(),
        };
        let job = Job { network, direction, batch: self.batch, scaling };
        // SAFETY: the scaling is this plan's, and the caller vouches for the views.
        unsafe {
            match (&self.short, &*self.butterflies) {
                (Some(short), _) if short.suits(values.len(), &job) => short.run(values, job),
                (_, Butterflies::Big(butterflies)) => butterflies.run(values, job),
                (_, Butterflies::Word(butterflies)) => butterflies.run(values, job),
            }
        }
    }
}

fn check_size<F: Field>(log_size: u32) -> Result<()> {
    // A twiddle's index has 32 bits. No card holds a larger transform.
    let most = F::TWO_ADICITY.min(32);
    if log_size <= most {
        return Ok(());
    }
    let expected = format_args!("at most 2^{most}, the limit for this field");
    Err(Error::invalid("size of a transform", expected, format_args!("2^{log_size}")))
}
