//! Row-major matrices into columns.

use ark_ff::UniformRand;
use limbwise_field_cuda::{Element, Goldilocks, KoalaBear, Transposer};
use limbwise_fixtures::{assert_refused, uniform};
use limbwise_host_ref::ntt::bit_reverse;
use limbwise_runtime::{Result, testing};

fn check<F: Element + UniformRand>(height: usize, width: usize) -> Result<()> {
    let (gpu, cells) = (testing::device(), uniform::<F>(0, height * width));
    let (transposer, rows) = (Transposer::new(&gpu)?, gpu.upload(&cells)?);
    let column = |first| Vec::from_iter(cells.iter().copied().skip(first).step_by(width));
    let mut expected = Vec::from_iter((0..width).map(column));
    assert!(transposer.columns(&rows, width)?.download()? == expected, "{height} by {width}");
    if height.is_power_of_two() {
        expected.iter_mut().for_each(|column| bit_reverse(column));
        assert!(transposer.reversed_columns(&rows, width)?.download()? == expected);
    }
    Ok(())
}

#[test]
fn smoke_transpose() -> Result<()> {
    check::<KoalaBear>(8, 19)
}

#[test]
fn shapes_either_side_of_a_block_and_of_a_run() -> Result<()> {
    for (height, width) in [(0, 3), (1, 1), (1, 40), (2, 16), (255, 2), (257, 17), (512, 33)] {
        check::<KoalaBear>(height, width)?;
        check::<Goldilocks>(height, width)?;
    }
    Ok(())
}

#[test]
fn other_shapes_are_refused() -> Result<()> {
    let gpu = testing::device();
    let (transposer, rows) = (Transposer::<u32>::new(&gpu)?, gpu.zeros(6)?);
    assert_refused(transposer.columns(&rows, 0), "width");
    assert_refused(transposer.columns(&rows, 4), "row-major matrix");
    assert_refused(transposer.reversed_columns(&rows, 2), "power of two");
    Ok(())
}
