//! The NTT plan: a validated evaluation domain with its twiddle factors.
#![expect(unsafe_code, reason = "lengths are checked here, for the launches")]

use std::sync::Arc;

use limbwise_field_cuda::{Field, check_root_of_unity};
use limbwise_runtime::{Device, Error, Result, View, ViewMut};
use tracing::debug_span;

use crate::batch::{self, Batch};
use crate::choice::Choice;
use crate::network::{Direction, Job, Network};
use crate::tables::{self, Scaling};
use crate::{Order, Tiling, reverse};

/// A number-theoretic transform (NTT) between the coefficients of a polynomial and its evaluations
/// at `shift * root^i`.
///
/// The forward transform computes y_i = Σ_j c_j · (shift · root^i)^j. A view of several times the
/// size is a batch of polynomials, which follow one another unless [`Ntt::with_batch`] says
/// otherwise. Work is queued on the stream of the view that it writes.
///
/// A plan keeps its twiddle factors on the device, and its clones and cosets share them. They take at
/// most the memory of one polynomial, and far less where a large transform runs on the tensor cores.
/// A batch of small transforms that runs there adds 6 MiB. Each coset of a 256-bit field takes a
/// thirty-second of a large polynomial.
///
/// The butterfly networks are those of Cooley and Tukey, [An algorithm for the machine calculation
/// of complex Fourier series](https://doi.org/10.1090/S0025-5718-1965-0178586-1) (1965), and of
/// Gentleman and Sande, *Fast Fourier transforms: for fun and profit* (1966).
///
/// # Errors
///
/// Any method that returns a `Result` can fail with [`Error::OutOfMemory`] or [`Error::Faulted`],
/// and with [`Error::NoNvrtc`] when it has to compile a kernel.
///
/// # Examples
///
/// This transforms the columns of a matrix, and transforms them back.
///
/// ```
/// use limbwise_ntt::field_cuda::{KoalaBear, Matrix};
/// use limbwise_ntt::{Ntt, Order};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let columns = [[1, 2, 3, 4], [5, 0, 0, 0]].map(|column| column.map(KoalaBear::from));
/// let mut matrix = Matrix::upload(&gpu, &columns)?;
/// let ntt = Ntt::new(&gpu, 2)?;
///
/// ntt.forward(matrix.values_mut(), Order::NaturalToReversed)?;
/// assert_eq!(matrix.download()?[1], [KoalaBear::from(5); 4]);
/// ntt.inverse(matrix.values_mut(), Order::ReversedToNatural)?;
/// assert_eq!(matrix.download()?, columns);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ntt<F> {
    device: Device,
    log_size: u32,
    root: F,
    shift: F,
    batch: Batch,
    choice: Arc<Choice<F>>,
    reversal: reverse::Kernels<F>,
    tables: tables::Kernels<F>,
    /// The factors `shift^i`, which scale the input of a forward transform.
    forward_scaling: Option<Arc<Scaling<F>>>,
    /// The factors `shift^-i / size`, which scale the output of an inverse transform.
    inverse_scaling: Option<Arc<Scaling<F>>>,
}

impl<F: Field> Ntt<F> {
    /// Plans transforms over the subgroup of size `2^log_size`, with arkworks' root of unity. For
    /// BabyBear, KoalaBear and Goldilocks, that is also Plonky3's root.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `log_size` exceeds 32 or the field's two-adicity.
    pub fn new(device: &Device, log_size: u32) -> Result<Self> {
        check_size::<F>(log_size)?;
        let root = F::get_root_of_unity(1 << log_size);
        Self::with_root(device, log_size, root.unwrap_or_default())
    }

    /// Plans transforms over the subgroup that `root` generates.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the order of `root` is not `2^log_size`, or the size is too large for
    /// [`Ntt::new`].
    pub fn with_root(device: &Device, log_size: u32, root: F) -> Result<Self> {
        Self::with_tiling(device, log_size, root, None)
    }

    /// Like [`Ntt::with_root`], with a choice of tile shape for tuning. A given tiling is used at
    /// every size, in place of the kernels for small transforms and for the tensor cores.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] as for [`Ntt::with_root`], or if the kernels do not support the tiling.
    pub fn with_tiling(
        device: &Device,
        log_size: u32,
        root: F,
        tiling: Option<Tiling>,
    ) -> Result<Self> {
        check_size::<F>(log_size)?;
        check_root_of_unity(root, log_size)?;
        let tables = tables::Kernels::load(device, &tables::program::<F>())?;
        let unscaled = Self {
            device: device.clone(),
            log_size,
            root,
            shift: F::ONE,
            batch: Batch::Rows,
            choice: Arc::new(Choice::new(device, &tables, log_size, root, tiling)?),
            reversal: reverse::Kernels::load(device, &reverse::program::<F>())?,
            tables,
            forward_scaling: None,
            inverse_scaling: None,
        };
        unscaled.coset(F::ONE)
    }

    /// Returns the plan for the coset `shift * H`, where `H` is this plan's subgroup. The scaling
    /// is fused into the first or last pass, so it costs no extra pass over memory.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `shift` is zero.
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

    /// Returns this plan for batches with another layout. It shares every table, so the call is
    /// free.
    #[must_use]
    pub fn with_batch(&self, batch: Batch) -> Self {
        Self { batch, ..self.clone() }
    }

    /// The number of points in the domain.
    pub fn size(&self) -> usize {
        1 << self.log_size
    }

    /// The generator of the subgroup, which is the ratio of consecutive points.
    pub fn root(&self) -> F {
        self.root
    }

    /// The coset shift, which is the domain's first point.
    pub fn shift(&self) -> F {
        self.shift
    }

    /// Turns coefficients into evaluations, in place.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the view's length is not a multiple of the size.
    pub fn forward<'a>(&self, values: impl Into<ViewMut<'a, F>>, order: Order) -> Result<()> {
        self.transform(values.into(), order, Direction::Forward)
    }

    /// Turns evaluations into coefficients, in place.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the view's length is not a multiple of the size.
    pub fn inverse<'a>(&self, values: impl Into<ViewMut<'a, F>>, order: Order) -> Result<()> {
        self.transform(values.into(), order, Direction::Inverse)
    }

    /// Computes a low-degree extension (LDE). `values` holds the evaluations of polynomials on
    /// `domain`, and `extended` receives their evaluations on this plan's domain. Both views have
    /// this plan's batch layout.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if `domain` is larger than this plan's, or the two views do not hold the
    /// same whole number of polynomials.
    pub fn extend<'a>(
        &self,
        extended: impl Into<ViewMut<'a, F>>,
        values: impl Into<View<'a, F>>,
        domain: &Self,
        order: Order,
    ) -> Result<()> {
        let (mut extended, values) = (extended.into(), values.into());
        Error::check_range("size of the domain to extend from", 1..=self.size(), domain.size())?;
        let count = batch::count(values.len(), domain.log_size)?;
        Error::check_len("extension", count.saturating_mul(self.size()), extended.len())?;

        let _span = debug_span!("extend", self.log_size, batch = count).entered();
        let mut coefficients = values.on(extended.device()).to_buffer()?;
        let to_natural =
            if order.reversed_input() { Order::ReversedToNatural } else { Order::NaturalToNatural };
        domain.with_batch(self.batch).inverse(&mut coefficients, to_natural)?;

        let network =
            Network::SplitFrom { coefficients: coefficients.view(), log_size: domain.log_size };
        // SAFETY: both views hold `count` polynomials, each of its own domain's size.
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
        // SAFETY: the view holds a whole number of polynomials.
        unsafe { self.run(&mut values, network, direction)? };
        if order.reversed_input() == order.reversed_output() {
            self.reversal.run(values, self.log_size, self.batch)?;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `values` must hold a whole number of polynomials. If the network has a source, that must
    /// hold equally many polynomials of its own size.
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
        // SAFETY: the scaling belongs to this plan, and the caller guarantees the views' lengths.
        unsafe { self.choice.run(values, job) }
    }
}

fn check_size<F: Field>(log_size: u32) -> Result<()> {
    // Twiddle indices have 32 bits, and no GPU has the memory for a larger transform.
    Error::check_range(
        "log size of a transform over this field",
        0..=F::TWO_ADICITY.min(32),
        log_size,
    )
}
