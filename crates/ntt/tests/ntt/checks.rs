//! Checks of a plan's operations against `host-ref`, in every order and over any field.

use limbwise_field_cuda::Field;
use limbwise_fixtures::{edge_values, uniform};
use limbwise_host_ref::ntt as host;
use limbwise_ntt::{Batch, Ntt, Order, Tiling};
use limbwise_runtime::{Device, Result, testing};

/// Each order, with whether its input and its output are bit-reversed.
pub(crate) const ORDERS: [(Order, bool, bool); 4] = [
    (Order::NaturalToNatural, false, false),
    (Order::NaturalToReversed, false, true),
    (Order::ReversedToNatural, true, false),
    (Order::ReversedToReversed, true, true),
];

/// The number of polynomials in a batch, and their layout.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape(pub(crate) usize, pub(crate) Batch);

impl Shape {
    /// Lays out contiguous polynomials in natural order as this batch, bit-reversed if `reversed`.
    pub(crate) fn arrange<F: Copy>(self, values: &[F], reversed: bool) -> Vec<F> {
        let Self(count, batch) = self;
        let (mut values, size) = (values.to_vec(), values.len() / count);
        if reversed {
            values.chunks_mut(size).for_each(host::bit_reverse);
        }
        if batch == Batch::Rows {
            return values;
        }
        (0..values.len()).map(|at| values[at % count * size + at / count]).collect()
    }
}

/// A root of unity that differs from arkworks' default.
pub(crate) fn root<F: Field>(log_size: u32) -> F {
    F::get_root_of_unity(1 << log_size).unwrap().pow([3])
}

/// Without a tiling, the plan picks its kernels as a user's plan does.
pub(crate) fn plan<F: Field>(
    log_size: u32,
    shift: F,
    tiling: impl Into<Option<Tiling>>,
) -> Result<Ntt<F>> {
    Ntt::with_tiling(&testing::device(), log_size, root(log_size), tiling.into())?.coset(shift)
}

pub(crate) fn check_transforms<F: Field>(gpu: &Device, ntt: &Ntt<F>, shape: Shape) -> Result<()> {
    let (ntt, size) = (ntt.with_batch(shape.1), ntt.size());
    let mut coefficients = uniform::<F>(size as u64, shape.0 * size);
    coefficients.iter_mut().skip(size).zip(edge_values()).for_each(|(term, edge)| *term = edge);
    let mut values = coefficients.clone();
    values.chunks_mut(size).for_each(|run| host::forward(run, ntt.root(), ntt.shift()));

    for (order, input, output) in ORDERS {
        let case = format!("{shape:?} of size {size}, {order:?}, shift {}", ntt.shift());
        let mut buffer = gpu.upload(&shape.arrange(&coefficients, input))?;
        ntt.forward(&mut buffer, order)?;
        assert!(buffer.download()? == shape.arrange(&values, output), "forward: {case}");
        buffer.view_mut().write(&shape.arrange(&values, input))?;
        ntt.inverse(&mut buffer, order)?;
        assert!(buffer.download()? == shape.arrange(&coefficients, output), "inverse: {case}");
    }
    Ok(())
}

/// Checks both directions at each size, on the subgroup and on a coset.
pub(crate) fn check_sizes<F: Field>(
    log_sizes: impl IntoIterator<Item = u32>,
    shape: Shape,
    tiling: impl Into<Option<Tiling>> + Copy,
) -> Result<()> {
    for log_size in log_sizes {
        for shift in [F::ONE, F::GENERATOR] {
            check_transforms(&testing::device(), &plan(log_size, shift, tiling)?, shape)?;
        }
    }
    Ok(())
}

pub(crate) fn check_extension<F: Field>(small: &Ntt<F>, big: &Ntt<F>, shape: Shape) -> Result<()> {
    check_extension_on(&testing::device(), small, big, shape)
}

pub(crate) fn check_extension_on<F: Field>(
    gpu: &Device,
    small: &Ntt<F>,
    big: &Ntt<F>,
    shape: Shape,
) -> Result<()> {
    let values = uniform::<F>(5, shape.0 * small.size());
    let extend = |run| {
        host::extend(run, small.root(), small.shift(), big.size().ilog2(), big.root(), big.shift())
    };
    let expected: Vec<F> = values.chunks(small.size()).flat_map(extend).collect();
    for (order, input, output) in ORDERS {
        let source = gpu.upload(&shape.arrange(&values, input))?;
        let mut extended = gpu.alloc(expected.len())?;
        big.with_batch(shape.1).extend(&mut extended, &source, small, order)?;
        let case = format!("{shape:?} from {} to {}, {order:?}", small.size(), big.size());
        assert!(extended.download()? == shape.arrange(&expected, output), "{case}");
    }
    Ok(())
}
