//! [`Points`]: scalar multiplications of many points, and the FFT over points.
#![expect(unsafe_code, reason = "kernel launches")]

use std::fmt;
use std::iter::{repeat_n, successors};

use ark_ec::short_weierstrass::Affine;
use limbwise_field_cuda::{Element, Field, check_root_of_unity};
use limbwise_runtime::{
    Buffer, Device, Error, Headers, Launch, Program, Result, View, ViewMut, kernels, source,
};

use crate::curve::{self, THREADS, Xy, Xyzz, program_on_points};
use crate::reduce::PartialSums;
use crate::{Curve, bases, magnitudes, reduce};

/// The bits in a digit of a scalar. A fifth bit would save 13 additions, and cost 8 for the table.
const WINDOW: u32 = 4;
/// The bits in a digit for a fixed base, whose tables all threads share.
const FIXED_BASE_WINDOW: u32 = 8;
/// A term's index into the sums must stay below this value, which is `NO_BUCKET` in `entry.cuh`.
const NO_SUM: u32 = u32::MAX >> 1;

kernels! {
    pub(crate) struct Kernels<F: Element> {
        fn from_affine(points: *mut Xyzz<F>, affine: *const Xy<F>, reversed_bits: u32, len: u64);
        fn to_affine(affine: *mut Xy<F>, points: *const Xyzz<F>, len: u64);
        fn multiply(points: *mut Xy<F>, magnitudes: *const u32, stride: u64, len: u64);
        fn multiply_terms(
            products: *mut Xyzz<F>,
            points: *const Xy<F>,
            magnitudes: *const u32,
            len: u64,
        );
        fn multiply_fixed_base(
            points: *mut Xy<F>,
            tables: *const Xy<F>,
            magnitudes: *const u32,
            len: u64,
        );
        fn butterflies(points: *mut Xyzz<F>, twiddles: *const u32, half: u64, log_blocks: u32);
    }
}

/// The program for points with coordinates in `F`, and scalars in `S`.
pub(crate) fn program<F: Element, S: Field>() -> Program {
    program_on_points::<F>(source!("points.cu"))
        .with(Headers::default().include([source!("scalar.cuh" in "limbwise")]))
        .define("SCALAR_WORDS", magnitudes::words::<S>())
        .define("WINDOW", WINDOW)
        .define("FIXED_BASE_WINDOW", FIXED_BASE_WINDOW)
}

/// Operations whose results are many points, as a trusted set-up needs them.
///
/// The points are affine, and must be on the curve. A scalar stands for an integer between −r/2 and
/// r/2, which matters only for a point outside the subgroup of prime order r.
///
/// Each method queues its work on the stream of the view that it writes, and only [`Self::scale`]
/// waits for it. None is constant-time, but all take less time for a small or a small negative scalar.
///
/// # Errors
///
/// Every method returns [`Error::Invalid`] if the points and the scalars differ in number,
/// [`Error::OutOfMemory`] if its scratch memory does not fit, and [`Error::Faulted`] if the device
/// is lost. [`Self::bytes_per_point`] bounds the memory.
///
/// # Examples
///
/// ```
/// use ark_bn254::{Fr, G1Affine};
/// use ark_ec::AffineRepr;
/// use limbwise_msm::Points;
///
/// # fn main() -> limbwise_runtime::Result<()> {
/// # let gpu = limbwise_runtime::testing::device();
/// let (kernels, g) = (Points::new(&gpu)?, G1Affine::generator());
/// let mut points = gpu.alloc(2)?;
/// kernels.multiples(&mut points, g, &gpu.upload(&[Fr::from(5), Fr::from(2)])?)?;
/// kernels.scale(&mut points, &Fr::from(10))?;
/// kernels.fft(&mut points, -Fr::from(1))?;
/// assert_eq!(points.download()?, [g * Fr::from(70), g * Fr::from(30)]);
/// # Ok(())
/// # }
/// ```
pub struct Points<C: Curve> {
    kernels: Kernels<C::BaseField>,
    magnitudes: magnitudes::Kernels<C::ScalarField>,
}

impl<C: Curve> Points<C> {
    /// Compiles the kernels for a device, or loads them from the kernel cache.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the curve's coefficient a is not zero, and [`Error::NoNvrtc`] if the
    /// kernels have to be compiled and NVRTC is missing.
    pub fn new(device: &Device) -> Result<Self> {
        const { assert!(bases::has_device_layout::<C>(), "the kernels read x, then y") };
        curve::check::<C>()?;
        Ok(Self {
            kernels: Kernels::load(device, &program::<C::BaseField, C::ScalarField>())?,
            magnitudes: magnitudes::Kernels::load(
                device,
                &magnitudes::program::<C::ScalarField>(),
            )?,
        })
    }

    /// Returns a bound on the device memory of any method, arguments included, for each point of its
    /// longest argument.
    pub const fn bytes_per_point() -> usize {
        let (affine, xyzz) = (size_of::<Xy<C::BaseField>>(), size_of::<Xyzz<C::BaseField>>());
        2 * affine + 3 * xyzz + 3 * size_of::<C::ScalarField>()
    }

    /// Multiplies each point by its own scalar: `points[i] *= scalars[i]`.
    pub fn multiply<'a>(
        &self,
        points: impl Into<ViewMut<'a, Affine<C>>>,
        scalars: impl Into<View<'a, C::ScalarField>>,
    ) -> Result<()> {
        let points = points.into().cast()?;
        let magnitudes = self.magnitudes_for(points.view(), scalars.into())?;
        let (launch, len) = thread_each(points.device(), points.len());
        // SAFETY: each of the `len` points has a magnitude.
        unsafe { self.kernels.multiply(launch, points, &magnitudes, 1, len) }
    }

    /// Multiplies all points by one scalar, and waits for the result.
    ///
    /// The scalar may be a secret. It passes through no staging buffer and no kernel parameter, and
    /// its copies in pinned memory and in device memory are wiped before the call returns.
    pub fn scale<'a>(
        &self,
        points: impl Into<ViewMut<'a, Affine<C>>>,
        scalar: &C::ScalarField,
    ) -> Result<()> {
        let points = points.into().cast()?;
        let (launch, len) = thread_each(points.device(), points.len());
        points.device().with_secret(scalar, |scalar| {
            let mut magnitude = self.magnitudes.of(scalar)?;
            // SAFETY: with a stride of zero, the `len` points share the one magnitude.
            let launched = unsafe { self.kernels.multiply(launch, points, &magnitude, 0, len) };
            magnitude.view_mut().zero().and(launched)
        })
    }

    /// Fixed-base multiplication: `points[i] = scalars[i] * base`.
    ///
    /// Beyond a few thousand scalars, this takes about a tenth of the work of [`Self::multiply`].
    pub fn multiples<'a>(
        &self,
        points: impl Into<ViewMut<'a, Affine<C>>>,
        base: Affine<C>,
        scalars: impl Into<View<'a, C::ScalarField>>,
    ) -> Result<()> {
        let (mut points, scalars) = (points.into(), scalars.into());
        let (device, weights) = (points.device(), fixed_base_weights::<C::ScalarField>());
        if points.len() <= weights.len() {
            Error::check_len("scalars", points.len(), scalars.len())?;
            points.write(&vec![base; scalars.len()])?;
            return self.multiply(points, scalars);
        }
        let points = points.cast()?;
        let magnitudes = self.magnitudes_for(points.view(), scalars)?;
        let mut tables = device.upload(&vec![base; weights.len()])?;
        self.multiply(&mut tables, &device.upload(&weights)?)?;
        let (tables, (launch, len)) = (bases::cast(tables)?, thread_each(device, points.len()));
        // SAFETY: each point has a magnitude, and the tables have an entry for every digit.
        unsafe { self.kernels.multiply_fixed_base(launch, points, &tables, &magnitudes, len) }
    }

    /// Many MSMs at once: adds to each of the `sums` its own run of the terms `scalars[i] *
    /// points[i]`. `lens` has the number of terms of each sum, in order.
    ///
    /// This is the product of a sparse matrix and a vector of points. The sums may differ in length
    /// by any amount. For one long sum of large scalars, [`Msm`](crate::Msm) is far faster.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless there is a length for each sum, the lengths add up to the number
    /// of terms, and both counts are below 2^31.
    pub fn add_sums<'a>(
        &self,
        sums: impl Into<ViewMut<'a, Affine<C>>>,
        points: impl Into<View<'a, Affine<C>>>,
        scalars: impl Into<View<'a, C::ScalarField>>,
        lens: &[usize],
    ) -> Result<()> {
        let sums = sums.into().cast()?;
        let (device, points) = (sums.device(), points.into().on(sums.device()).cast()?);
        Error::check_len("lengths of the sums", sums.len(), lens.len())?;
        let terms = lens.iter().copied().fold(0, usize::saturating_add);
        Error::check_len("terms of the sums", terms, points.len())?;
        Error::check_range("sums or terms", 0..=NO_SUM as usize, terms.max(lens.len()))?;
        let magnitudes = self.magnitudes_for(points, scalars.into())?;

        // Merging needs two partial sums or more, so the list ends with one that belongs to no sum.
        let owners = (0..).zip(lens).flat_map(|(sum, &len)| repeat_n(sum, len)).chain([NO_SUM]);
        let buckets = device.upload(&Vec::from_iter(owners))?;
        let mut products = PartialSums { points: device.alloc(terms + 1)?, buckets };
        let mut totals = self.projective(sums.view(), 0)?;
        let reduce = reduce::Kernels::load(device, &reduce::program::<C::BaseField>())?;
        let (launch, len) = thread_each(device, terms);
        // SAFETY: each term has a point, a magnitude and room for its product. The owners are in
        // order, and each is the index of a total.
        unsafe {
            self.kernels.multiply_terms(launch, &mut products.points, points, &magnitudes, len)?;
            reduce.merge(&mut totals, products)?;
        }
        self.normalize(sums, &totals)
    }

    /// The FFT over points, in natural order: `points[k]` becomes the sum of `root^(i k) *
    /// points[i]`. For the inverse, pass the inverse root, and [scale](Self::scale) by 1/n.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the number of points is a power of two, and the order of `root`.
    pub fn fft<'a>(
        &self,
        points: impl Into<ViewMut<'a, Affine<C>>>,
        root: C::ScalarField,
    ) -> Result<()> {
        let points = points.into().cast()?;
        let (device, len) = (points.device(), points.len());
        if !len.is_power_of_two() {
            return Err(Error::invalid("number of points", "a power of two", len));
        }
        check_root_of_unity(root, len.ilog2())?;
        let twiddles = self.magnitudes.of_powers(device, root, len / 2)?;
        let mut work = self.projective(points.view(), len.ilog2())?;
        let (launch, butterflies) = thread_each(device, len / 2);
        for log_blocks in (0..len.ilog2()).rev() {
            let half = butterflies >> log_blocks;
            // SAFETY: the blocks make up the points, and each butterfly has a twiddle.
            unsafe { self.kernels.butterflies(launch, &mut work, &twiddles, half, log_blocks)? };
        }
        self.normalize(points, &work)
    }

    fn magnitudes_for(
        &self,
        points: View<Xy<C::BaseField>>,
        scalars: View<C::ScalarField>,
    ) -> Result<Buffer<u32>> {
        Error::check_len("scalars", points.len(), scalars.len())?;
        self.magnitudes.of(scalars.on(points.device()))
    }

    /// Unless `reversed_bits` is zero, there must be `2^reversed_bits` points.
    fn projective(
        &self,
        affine: View<Xy<C::BaseField>>,
        reversed_bits: u32,
    ) -> Result<Buffer<Xyzz<C::BaseField>>> {
        debug_assert!(reversed_bits == 0 || affine.len() == 1 << reversed_bits);
        let mut points = affine.device().alloc(affine.len())?;
        let (launch, len) = thread_each(affine.device(), affine.len());
        // SAFETY: both views have `len` points, and reversing the bits permutes their indices.
        unsafe { self.kernels.from_affine(launch, &mut points, affine, reversed_bits, len)? };
        Ok(points)
    }

    fn normalize(
        &self,
        affine: ViewMut<Xy<C::BaseField>>,
        points: &Buffer<Xyzz<C::BaseField>>,
    ) -> Result<()> {
        let (launch, len) = thread_each(affine.device(), affine.len());
        // SAFETY: both views have `len` points.
        unsafe { self.kernels.to_affine(launch, affine, points.slice(..len as usize)?, len) }
    }
}

fn thread_each(device: &Device, items: usize) -> (Launch<'_>, u64) {
    (Launch::covering(device, items, THREADS), items as u64)
}

/// Returns the scalars of the tables of `multiply_fixed_base`: each positive digit times the weight
/// of each window.
fn fixed_base_weights<F: Field>() -> Vec<F> {
    let windows = 32 * magnitudes::words::<F>() / FIXED_BASE_WINDOW as usize;
    let radix = F::from(1u32 << FIXED_BASE_WINDOW);
    let table = |weight: F| {
        let multiples = successors(Some(weight), move |multiple| Some(weight + multiple));
        multiples.take(1 << (FIXED_BASE_WINDOW - 1))
    };
    successors(Some(F::ONE), |weight| Some(radix * weight)).take(windows).flat_map(table).collect()
}

impl<C: Curve> fmt::Debug for Points<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Points").finish_non_exhaustive()
    }
}
