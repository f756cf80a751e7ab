//! The programs of this crate, for tools that compile them ahead of time.

use limbwise_field_cuda::{BabyBear, Field, Goldilocks, M31, QM31, Stark252};
use limbwise_runtime::Variant;

use crate::{Batch, Tiling, butterflies, circle, reverse, short, tables, tabulate, words};

/// Every program, for each field that Limbwise names and that has large roots of unity.
pub fn registry() -> Vec<Variant> {
    [
        variants::<ark_bn254::Fr>("bn254-fr"),
        variants::<ark_bls12_381::Fr>("bls12-381-fr"),
        variants::<Stark252>("stark252"),
        variants::<BabyBear>("babybear"),
        variants::<Goldilocks>("goldilocks"),
        circle::variants(),
        vec![
            by_column::<ark_bn254::Fr>("bn254-fr by column"),
            reverse::Kernels::<M31>::variant("m31", reverse::program::<M31>()),
            reverse::Kernels::<QM31>::variant("qm31", reverse::program::<QM31>()),
        ],
    ]
    .concat()
}

fn by_column<F: Field>(label: &str) -> Variant {
    let program = butterflies::program::<F>(Tiling::DEFAULT, Batch::Columns);
    butterflies::Kernels::<F>::variant(label, program)
}

fn variants<F: Field>(label: &str) -> Vec<Variant> {
    let tiling = Tiling::of::<F>();
    let mut all = if F::IS_WORD {
        words::variants::<F>(label)
    } else {
        vec![
            butterflies::Kernels::<F>::variant(
                label,
                butterflies::program::<F>(tiling, Batch::Rows),
            ),
            tabulate::Kernels::<F>::variant(label, tabulate::program::<F>()),
        ]
    };
    all.extend([
        short::Kernels::<F>::variant(label, short::program::<F>()),
        reverse::Kernels::<F>::variant(label, reverse::program::<F>()),
        tables::Kernels::<F>::variant(label, tables::program::<F>()),
    ]);
    all
}
