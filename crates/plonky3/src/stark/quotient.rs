//! The quotient of each table's constraints, and the commitment to its chunks.

use ark_ff::{FftField, Field};
use limbwise_air::{ColumnId, QuotientDomain};
use limbwise_field_cuda::Matrix;
use limbwise_runtime::{Error, Plain, View};
use p3_field::{PrimeCharacteristicRing, TwoAdicField, batch_multiplicative_inverse};
use p3_util::{reverse_bits_len, reverse_slice_index_bits};
use tracing::debug_span;

use super::{Stark, Table};
use crate::air::{PERIODIC, Recorded, SELECTORS};
use crate::commit::{Bands, Committed, Extended};
use crate::field::{cast, cast_all, degree};
use crate::hashes::{Challenge, Native, NativeChallenge};
use crate::masks::{Chunk, Secrecy};
use crate::{Cap, Config, Hashes, Privacy, Prover, Result};

/// The columns that a table's graphs read, by the matrix of their `ColumnId`.
pub(super) struct Columns<'a, F>(pub(super) [Vec<View<'a, F>>; SELECTORS + 1]);

impl<F> Default for Columns<'_, F> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<'a, F: Plain> Columns<'a, F> {
    pub(super) fn get(&self, ColumnId { matrix, index }: ColumnId) -> Result<View<'a, F>, Error> {
        Error::check_index("column of an AIR", index, self.0[matrix].len())?;
        Ok(self.0[matrix][index])
    }
}

/// The round that follows the challenge α.
pub(crate) struct Quotients<H: Hashes> {
    /// The chunks of each table in turn.
    pub(super) chunks: Committed<H>,
    /// In a hiding proof, one random extension polynomial for each table, which masks FRI.
    pub(super) random: Option<Committed<H>>,
    pub(super) constraints: Vec<Weighted<H>>,
}

impl<H: Hashes> Quotients<H> {
    /// Returns the commitments to the chunks and to the random polynomials.
    pub(crate) fn caps(&self) -> (Cap<H>, Option<Cap<H>>) {
        (self.chunks.cap.clone(), self.random.as_ref().map(|random| random.cap.clone()))
    }
}

/// The rest of a table's constraints, once its challenges are known.
pub(super) struct Weighted<H: Hashes> {
    extension: Recorded<H::Val>,
    /// The powers of α for the constraints over the base field, and then for those over the extension.
    weights: Vec<NativeChallenge<H>>,
}

impl<H: Hashes> Weighted<H> {
    fn new(table: &Table<H::Val>, alpha: Challenge<H>) -> Self {
        // The first constraint has the highest power.
        let Table { extension, positions, .. } = table;
        let count = positions.total_constraints();
        let powers = alpha.powers().collect_n(count);
        let positions = positions.base_indices.iter().chain(&positions.ext_indices);
        let weights = positions.map(|position| cast(powers[count - 1 - position])).collect();
        Self { extension: extension.record(table.inputs()), weights }
    }

    /// Returns all of the table's graphs, each with the weights of its constraints.
    pub(super) fn graphs<'a>(
        &'a self,
        table: &'a Table<H::Val>,
    ) -> impl Iterator<Item = (&'a Recorded<H::Val>, &'a [NativeChallenge<H>])> {
        let mut rest = &self.weights[..];
        let graphs = table.base.iter().chain([&self.extension]);
        graphs.map_while(move |graph| Some((graph, rest.split_off(..graph.symbols.len())?)))
    }
}

impl<H: Hashes, P: Privacy<H>> Stark<'_, H, P> {
    pub(crate) fn commit_quotients(&self, alpha: Challenge<H>) -> Result<Quotients<H>> {
        let _span = debug_span!("commit_quotients").entered();
        let (prover, mut chunks, mut constraints) = (self.prover, Vec::new(), Vec::new());
        let preprocessed = self.positions(Table::has_preprocessed);
        let permutation = self.positions(Table::has_lookups);
        for (index, table) in self.tables.iter().enumerate() {
            let matrices = [
                (self.preprocessed.map(|traces| &traces.committed), preprocessed[index]),
                (Some(&self.main.committed), Some(index)),
                (self.permutation.as_ref(), permutation[index]),
            ];
            let matrices = matrices.map(|(round, position)| Some(&round?.matrices[position?]));
            let weighted = Weighted::new(table, alpha);
            let quotient = prover.quotient(table, &weighted, matrices)?;
            chunks.extend(prover.extend_chunks(prover.split(&quotient, table.log_chunks)?)?);
            constraints.push(weighted);
        }

        let random = Config::<H, P>::IS_HIDING.then(|| {
            let heights = self.main.committed.matrices.iter().map(|matrix| matrix.log_height);
            let matrices = heights.map(|log| prover.random_codewords(log, degree::<H::Val>()));
            prover.commit(matrices.collect::<Result<_>>()?, Secrecy::Secret)
        });
        let (random, chunks) = (random.transpose()?, prover.commit(chunks, Secrecy::Secret)?);
        Ok(Quotients { chunks, random, constraints })
    }
}

impl<H: Hashes, P: Privacy<H>> Prover<H, P> {
    const SHIFT: Native<H> = FftField::GENERATOR;

    /// Uploads one period of each periodic column, in bit-reversed order.
    pub(super) fn upload_periodic(&self, table: &Table<H::Val>) -> Result<Bands<Native<H>>> {
        let columns = table.statement.air.periodic.iter().map(|column| {
            let mut column: Vec<Native<H>> = cast_all(column);
            reverse_slice_index_bits(&mut column);
            Matrix::upload(&self.device, &[column])
        });
        Ok(Bands(columns.collect::<Result<_, _>>()?))
    }

    /// Evaluates a table's quotient, given its preprocessed, main and permutation matrices.
    fn quotient(
        &self,
        table: &Table<H::Val>,
        weighted: &Weighted<H>,
        matrices: [Option<&Extended<Native<H>>>; 3],
    ) -> Result<Matrix<Native<H>>> {
        let (log_height, log_chunks) = (table.statement.log_height, table.log_chunks);
        let (log_size, shift) = (log_height + log_chunks, Self::SHIFT);

        // The quotient domain is a prefix of the committed one, unless the degree exceeds the blow-up.
        let added_bits = log_size.saturating_sub(self.log_extended(log_height));
        let bands = matrices.map(|matrix| matrix.map_or(&[][..], |matrix| &matrix.bands.0));
        let mut enlarged = Vec::new();
        for bands in bands.iter().filter(|_| added_bits > 0) {
            let bands = bands.iter().map(|band| self.plans.extend(band, shift, shift, added_bits));
            enlarged.push(bands.collect::<Result<Vec<_>, _>>()?);
        }
        let mut columns = Columns::default();
        for (matrix, committed) in bands.into_iter().enumerate() {
            let whole = enlarged.get(matrix).map_or(committed, Vec::as_slice).iter();
            let prefixes = whole.flat_map(Matrix::view).map(|column| column.slice(..1 << log_size));
            columns.0[matrix] = prefixes.collect::<Result<_, _>>()?;
        }

        // A column of period p is a polynomial in X^(height / p).
        let periodic = self.upload_periodic(table)?.0.into_iter().map(|period| {
            let shift = shift.pow([(1 << log_height) / period.height() as u64]);
            self.plans.extend(&period, Field::ONE, shift, log_chunks)
        });
        let periodic = Bands(periodic.collect::<Result<_, _>>()?);
        let selectors = self.cosets.selectors(log_height, log_size)?;
        columns.0[PERIODIC] = periodic.columns();
        columns.0[SELECTORS] = selectors.view().to_vec();

        let first: H::Val = cast(shift.pow([1 << log_height]));
        let powers = H::Val::two_adic_generator(log_chunks as usize).shifted_powers(first);
        let vanishing = Vec::from_iter(powers.take(1 << log_chunks).map(|x| x - H::Val::ONE));
        let vanishing_inverses = &cast_all(&batch_multiplicative_inverse(&vanishing));
        let domain = QuotientDomain { log_blowup: log_chunks, vanishing_inverses };
        let mut sums = Matrix::zeros(&self.device, 1 << log_size, degree::<H::Val>())?;
        for (Recorded { symbols, graph }, weights) in weighted.graphs(table) {
            let column = |id| columns.get(id);
            self.constraints.add_quotients(&mut sums, graph, symbols, weights, domain, column)?;
        }
        Ok(sums)
    }

    /// Splits a quotient into its chunks, each with the shift of its coset. Chunk i has the natural
    /// indices that are i modulo the number of chunks, and those are adjacent in bit-reversed order.
    fn split(
        &self,
        quotient: &Matrix<Native<H>>,
        log_chunks: u32,
    ) -> Result<Vec<Chunk<Native<H>>>> {
        let (height, width) = (quotient.height() >> log_chunks, quotient.width());
        let root: Native<H> = cast(H::Val::two_adic_generator(quotient.height().ilog2() as usize));
        let chunks = (0..1 << log_chunks).map(|index| {
            let first = height * reverse_bits_len(index, log_chunks as usize);
            let columns =
                quotient.view().into_iter().map(|column| column.slice(first..first + height));
            let values = self.device.concatenate(&columns.collect::<Result<Vec<_>, _>>()?)?;
            Ok((
                Matrix::from_buffer(values, height, width)?,
                Self::SHIFT * root.pow([index as u64]),
            ))
        });
        chunks.collect()
    }
}
