//! The list of this crate's programs, for tools that compile them ahead of time.

use limbwise_field_cuda::{BabyBear, Field, Goldilocks, KoalaBear, M31, QM31, Stark252};
use limbwise_runtime::{Device, Variant};

use crate::{
    Batch, Ntt, Tiling, butterflies, circle, reverse, short, tables, tabulate, tensor, words,
};

/// Lists every program of this crate, for the NTT-friendly fields of `limbwise-fields`.
pub fn registry() -> Vec<Variant> {
    [
        registry_of::<Stark252>("stark252"),
        registry_of::<BabyBear>("babybear"),
        registry_of::<KoalaBear>("koalabear"),
        registry_of::<Goldilocks>("goldilocks"),
        circle::variants(),
        vec![
            passes::<Stark252>("stark252 by column", Batch::Columns),
            reverse::Kernels::<M31>::variant("m31", reverse::program::<M31>()),
            reverse::Kernels::<QM31>::variant("qm31", reverse::program::<QM31>()),
        ],
    ]
    .concat()
}

fn passes<F: Field>(label: &str, batch: Batch) -> Variant {
    butterflies::Kernels::<F>::variant(label, butterflies::program::<F>(Tiling::of::<F>(), batch))
}

/// Lists the programs for one field, under the name `label`.
pub fn registry_of<F: Field>(label: &str) -> Vec<Variant> {
    let tensor = tensor::supports::<F>();
    Needs { rows: true, columns: false, tables: true, short: true, tensor }.programs::<F>(label)
}

impl<F: Field> Ntt<F> {
    /// Lists the programs that a plan loads for in-place transforms of `count` polynomials, for
    /// [`Device::load_all`]. The slowest to compile come first.
    pub fn programs(device: &Device, log_size: u32, batch: Batch, count: usize) -> Vec<Variant> {
        let size = 1usize.unbounded_shl(log_size);
        let (len, gpu) = (size.saturating_mul(count), device.info());
        let is_short = |len| short::sizes::<F>().contains(&len);
        let on_tensors = |len| tensor::can_run::<F>(gpu, log_size) && tensor::fills(gpu, len);
        let (general, tensor) = (!on_tensors(size), on_tensors(len));
        let columns = batch == Batch::Columns;
        let needs = Needs {
            rows: general && (!is_short(size) || !(columns || tensor || is_short(len))),
            columns: columns && !tensor,
            tables: general && log_size > tabulate::TABLED_FROM,
            short: general && is_short(size),
            tensor,
        };
        needs.programs::<F>("")
    }
}

/// Which of a multi-word field's optional programs are wanted.
struct Needs {
    rows: bool,
    columns: bool,
    tables: bool,
    short: bool,
    tensor: bool,
}

impl Needs {
    fn programs<F: Field>(self, label: &str) -> Vec<Variant> {
        let mut all = if F::IS_WORD {
            words::variants::<F>(label)
        } else {
            let tables = || tabulate::Kernels::<F>::variant(label, tabulate::program::<F>());
            let optional = [
                self.rows.then(|| passes::<F>(label, Batch::Rows)),
                self.columns.then(|| passes::<F>(label, Batch::Columns)),
                self.tables.then(tables),
            ];
            optional.into_iter().flatten().collect()
        };
        all.extend(self.tensor.then(|| tensor::variants::<F>(label)).into_iter().flatten());
        all.extend(self.short.then(|| short::Kernels::<F>::variant(label, short::program::<F>())));
        all.push(reverse::Kernels::<F>::variant(label, reverse::program::<F>()));
        all.push(tables::Kernels::<F>::variant(label, tables::program::<F>()));
        all
    }
}
