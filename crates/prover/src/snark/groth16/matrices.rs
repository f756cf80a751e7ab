//! Multiplies the sparse R1CS matrices by the witness. Each device holds the terms of its own rows.
#![expect(unsafe_code, reason = "kernel launches")]

use std::ops::Range;
use std::sync::Arc;

use limbwise_circom::groth16::{Matrix, ProvingKey};
use limbwise_field_cuda::Field;
use limbwise_runtime::{Buffer, Error, Launch, Program, Result, View, kernels, source};

use crate::snark::budget::Budget;
use crate::snark::shards::{Page, Pager, Run, Sharded, Shards};
use crate::snark::{Curve, PolynomialStore, THREADS};

/// A thread sums at most this many terms, so that one long row does not hold up the other threads.
const SEGMENT: u32 = 32;

kernels! {
    pub(crate) struct Kernels<F: Field> {
        fn sum_segments(
            sums: *mut F,
            starts: *const u32,
            signals: *const u32,
            factors: *const F,
            vectors: *const F,
            count: u32,
            len: u64,
        );
        fn find_failing_rows(firsts: *mut u32, rows: [*const F; 3], count: u32, len: u64);
    }
}

pub(crate) fn program<F: Field>() -> Program {
    crate::snark::program::<F>(source!("snark/matrices.cu"))
}

#[derive(Debug)]
pub(super) struct Matrices<F> {
    witness_len: usize,
    shares: Vec<(Kernels<F>, Vec<Rows<F>>)>,
}

/// A range of consecutive rows of one matrix, on one device.
#[derive(Debug)]
struct Rows<F> {
    signals: Page<u32>,
    factors: Page<F>,
    /// The segment boundaries for each launch. The first level cuts up the terms, and each later
    /// level cuts up the sums of the level before, until one sum is left for each row.
    levels: Vec<Page<u32>>,
}

impl<F: Field> Matrices<F> {
    /// Adds the matrices to a budget. Each device needs the whole witness, and room for the partial
    /// sums of long rows.
    pub(super) fn budget<'a, E: Curve<ScalarField = F>>(
        budget: Budget<'a>,
        key: &ProvingKey<E>,
    ) -> Budget<'a> {
        let terms = || key.matrices().map(|matrix| matrix.factors().len());
        let segments = terms().max().unwrap_or(0) / (SEGMENT as usize / 2);
        let tables = terms().sum::<usize>() * (size_of::<u32>() + size_of::<F>()) / budget.shards();
        budget
            .resident_bytes((key.witness_len() + segments) * size_of::<F>())
            .pageable_bytes(tables)
    }

    pub(super) fn new<E: Curve<ScalarField = F>>(
        shards: &Shards<F>,
        key: &ProvingKey<E>,
    ) -> Result<Self> {
        let share = |(run, pager): (Run, &Arc<Pager>)| {
            let matrices = key.matrices().map(|matrix| Rows::new(pager, matrix, &run.global));
            Ok((Kernels::load(pager.device(), &program::<F>())?, matrices.collect::<Result<_>>()?))
        };
        let shares = shards.layout.runs(0..1 << key.log_size()).zip(&shards.pagers).map(share);
        Ok(Self { witness_len: key.witness_len(), shares: shares.collect::<Result<_>>()? })
    }

    /// Returns the product of each matrix with a batch of witnesses.
    pub(super) fn products(
        &self,
        shards: &Shards<F>,
        witness: &Sharded<F>,
    ) -> Result<Vec<Sharded<F>>> {
        let count = witness.count;
        Error::check_len("witness", self.witness_len * count, witness.len)?;
        let empty = |_| Sharded { len: 0, count, pages: Vec::new() };
        let mut products: Vec<_> = self.shares[0].1.iter().map(empty).collect();
        for (shard, (kernels, matrices)) in self.shares.iter().enumerate() {
            shards.gathered(witness, shard, |witness| {
                for (product, rows) in products.iter_mut().zip(matrices) {
                    // SAFETY: a checked key names only signals of a witness of its length.
                    let share = unsafe { rows.times(kernels, witness, count)? };
                    product.len += share.len();
                    product.pages.push(shards.pagers[shard].keep(share));
                }
                Ok(())
            })?;
        }
        Ok(products)
    }

    /// Returns for each proof the first row in which `a * b` differs from `c`, given the names of the three
    /// polynomials. It waits for the GPU.
    pub(super) fn failing_rows(
        &self,
        store: &PolynomialStore<F>,
        names: [&str; 3],
    ) -> Result<Vec<Option<usize>>> {
        store.find_rows(&[&names], |rows, firsts| {
            let (kernels, _) = &self.shares[rows.shard];
            // SAFETY: the three products have `len` values each, and there is a word for each proof.
            unsafe {
                kernels.find_failing_rows(rows.launch, firsts, rows.columns, rows.count, rows.len)
            }
        })
    }
}

impl<F: Field> Rows<F> {
    fn new(pager: &Arc<Pager>, matrix: &Matrix<F>, rows: &Range<usize>) -> Result<Self> {
        let terms = matrix.starts()[rows.start]..matrix.starts()[rows.end];
        Error::check_range("terms of a matrix on one device", 0..=u32::MAX as usize, terms.len())?;
        let starts = matrix.starts()[rows.start..=rows.end].iter();
        let levels = levels(starts.map(|start| (start - terms.start) as u32).collect());
        Ok(Self {
            signals: pager.table(&matrix.signals()[terms.clone()])?,
            factors: pager.table(&matrix.factors()[terms])?,
            levels: levels.iter().map(|starts| pager.table(starts)).collect::<Result<_>>()?,
        })
    }

    /// # Safety
    ///
    /// Each of the `count` interleaved vectors must have every signal that the rows name.
    unsafe fn times(
        &self,
        kernels: &Kernels<F>,
        vectors: View<F>,
        count: usize,
    ) -> Result<Buffer<F>> {
        let (device, mut last) = (vectors.device(), None);
        for starts in &self.levels {
            let len = (starts.read().len() - 1) * count;
            // The output is allocated before the tables are locked, so that they can be paged out
            // for it.
            let mut sums = device.alloc(len)?;
            let (starts, signals, factors) =
                (starts.read(), self.signals.read(), self.factors.read());
            let (signals, factors) =
                last.is_none().then(|| (signals.view(), factors.view())).unzip();
            let (launch, input) = (
                Launch::covering(device, len, THREADS),
                last.as_ref().map_or(vectors, Buffer::view),
            );
            // SAFETY: the first level's segments lie within the terms, and the others' within the
            // sums of the level before.
            unsafe {
                kernels.sum_segments(
                    launch,
                    &mut sums,
                    &*starts,
                    signals,
                    factors,
                    input,
                    count as u32,
                    len as u64,
                )?
            };
            last = Some(sums);
        }
        Ok(last.expect("there is a level"))
    }
}

/// Cuts the rows into segments, and repeats that on the segments' sums until no row is too long.
fn levels(mut starts: Vec<u32>) -> Vec<Vec<u32>> {
    let mut levels = Vec::new();
    while starts.windows(2).any(|row| row[1] - row[0] > SEGMENT) {
        let (mut segments, mut rows) = (Vec::new(), vec![0]);
        for row in starts.windows(2) {
            segments.extend((row[0]..row[1]).step_by(SEGMENT as usize));
            rows.push(segments.len() as u32);
        }
        segments.extend(starts.last());
        levels.push(segments);
        starts = rows;
    }
    levels.push(starts);
    levels
}
