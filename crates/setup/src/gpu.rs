//! Runs the operations of [`Backend`](crate::Backend) on a GPU, in pieces that fit its memory.

use ark_ec::short_weierstrass::{Affine, Projective};
use ark_ff::{AdditiveGroup, Field as _};
use limbwise_host_ref as host;
use limbwise_msm::field_cuda::Field;
use limbwise_msm::{Curve, Msm, Points, Precompute};
use limbwise_ntt::{Ntt, Order};
use limbwise_runtime::{Device, Plain, Result, ViewMut};
use rayon::prelude::*;

/// A smaller piece would be all overhead. A device with no room for one fails to allocate it.
const MIN_PIECE: usize = 16;

/// Returns the length of a piece. Half of the free memory is left for the driver, which needs
/// gigabytes for the local memory of the G2 kernels.
fn max_items(gpu: &Device, bytes_per_item: usize) -> Result<usize> {
    Ok((gpu.free_memory()? / 2 / bytes_per_item).max(MIN_PIECE))
}

pub(crate) fn max_points<C: Curve>(gpu: &Device) -> Result<usize> {
    max_items(gpu, Points::<C>::bytes_per_point())
}

/// Uploads values, has `work` change them, and downloads them.
fn in_place<T: Plain>(
    gpu: &Device,
    values: &mut [T],
    work: impl FnOnce(ViewMut<T>) -> Result<()>,
) -> Result<()> {
    let mut buffer = gpu.upload(values)?;
    work(buffer.view_mut())?;
    values.copy_from_slice(&buffer.download()?);
    Ok(())
}

pub(crate) fn scale<C: Curve>(
    gpu: &Device,
    points: &mut [Affine<C>],
    secret: &C::ScalarField,
) -> Result<()> {
    let (kernels, mut pieces) = (Points::new(gpu)?, points.chunks_mut(max_points::<C>(gpu)?));
    pieces.try_for_each(|piece| in_place(gpu, piece, |piece| kernels.scale(piece, secret)))
}

/// Returns whether points on the curve are all in the subgroup of prime order r.
///
/// The kernels take 1/2 as the integer (1 − r) / 2. So halving and doubling turn P into P − r P.
pub(crate) fn in_subgroup<C: Curve>(gpu: &Device, points: &[Affine<C>]) -> Result<bool> {
    if C::cofactor_is_one() {
        return Ok(true);
    }
    let (kernels, two) = (Points::new(gpu)?, C::ScalarField::from(2u8));
    for points in points.chunks(max_points::<C>(gpu)?) {
        let mut piece = gpu.upload(points)?;
        kernels.scale(&mut piece, &(C::ScalarField::ONE / two))?;
        kernels.scale(&mut piece, &two)?;
        if piece.download()? != points {
            return Ok(false);
        }
    }
    Ok(true)
}

pub(crate) fn multiples<C: Curve>(
    gpu: &Device,
    scalars: &[C::ScalarField],
) -> Result<Vec<Affine<C>>> {
    let (kernels, mut points) = (Points::new(gpu)?, Vec::with_capacity(scalars.len()));
    for scalars in scalars.chunks(max_points::<C>(gpu)?) {
        let mut piece = gpu.alloc(scalars.len())?;
        kernels.multiples(&mut piece, C::GENERATOR, &gpu.upload(scalars)?)?;
        points.extend(piece.download()?);
    }
    Ok(points)
}

/// Neither the sums nor the terms may be more than [`max_points`].
pub(crate) fn add_sums<C: Curve>(
    gpu: &Device,
    sums: &mut [Affine<C>],
    points: &[Affine<C>],
    scalars: &[C::ScalarField],
    lens: &[usize],
) -> Result<()> {
    let (kernels, points, scalars) = (Points::new(gpu)?, gpu.upload(points)?, gpu.upload(scalars)?);
    in_place(gpu, sums, |sums| kernels.add_sums(sums, &points, &scalars, lens))
}

pub(crate) fn msms<C: Curve, const N: usize>(
    gpu: &Device,
    bases: &[Affine<C>],
    lists: [&[C::ScalarField]; N],
) -> Result<[Projective<C>; N]> {
    let (mut sums, max) = ([Projective::ZERO; N], max_points::<C>(gpu)?);
    for (index, bases) in bases.chunks(max).enumerate() {
        // An `Msm` plans for all the memory that is free, so the scalars get theirs first.
        let mut scalars = gpu.alloc(bases.len())?;
        let msm = Msm::new(gpu, bases, Precompute::None)?;
        for (sum, list) in sums.iter_mut().zip(lists) {
            scalars.view_mut().write(&list[index * max..][..bases.len()])?;
            *sum += msm.compute(&scalars)?;
        }
    }
    Ok(sums)
}

pub(crate) fn ntt<F: Field>(gpu: &Device, values: &mut [F], root: F) -> Result<()> {
    // The twiddles and the scratch memory each take up to as much as the values.
    if values.len() <= max_items(gpu, 3 * size_of::<F>())? {
        let ntt = Ntt::with_root(gpu, values.len().ilog2(), root)?;
        return in_place(gpu, values, |values| ntt.forward(values, Order::NaturalToNatural));
    }
    let (evens, odds) = deinterleave(values);
    ntt(gpu, evens, root.square())?;
    ntt(gpu, odds, root.square())?;
    host::vector::mul_powers(odds, F::ONE, root);
    (evens, odds)
        .into_par_iter()
        .for_each(|(even, odd)| (*even, *odd) = (*even + *odd, *even - *odd));
    Ok(())
}

pub(crate) fn fft<C: Curve>(
    gpu: &Device,
    points: &mut [Affine<C>],
    root: C::ScalarField,
) -> Result<()> {
    let (kernels, max, one) = (Points::new(gpu)?, max_points::<C>(gpu)?, C::ScalarField::ONE);
    if points.len() <= max {
        return in_place(gpu, points, |points| kernels.fft(points, root));
    }
    let (evens, odds) = deinterleave(points);
    fft(gpu, evens, root.square())?;
    fft(gpu, odds, root.square())?;
    for (index, (evens, odds)) in evens.chunks_mut(max).zip(odds.chunks_mut(max)).enumerate() {
        let twiddles = host::vector::powers(root.pow([(index * max) as u64]), root, odds.len());
        in_place(gpu, odds, |odds| kernels.multiply(odds, &gpu.upload(&twiddles)?))?;
        // Each butterfly is two sums of one term.
        let (products, lens) = (odds.to_vec(), vec![1; odds.len()]);
        odds.copy_from_slice(evens);
        add_sums(gpu, evens, &products, &vec![one; lens.len()], &lens)?;
        add_sums(gpu, odds, &products, &vec![-one; lens.len()], &lens)?;
    }
    Ok(())
}

/// Moves the even entries to the first half and the odd entries to the second, which is the first
/// step of splitting a transform in two.
fn deinterleave<T: Plain>(values: &mut [T]) -> (&mut [T], &mut [T]) {
    let half = values.len() / 2;
    let odds: Vec<T> = values.par_chunks(2).map(|pair| pair[1]).collect();
    (0..half).for_each(|index| values[index] = values[2 * index]);
    values[half..].copy_from_slice(&odds);
    values.split_at_mut(half)
}
