//! Generates the interaction trace of LogUp lookups on the device.
//!
//! Haböck, "Multivariate lookups based on logarithmic derivatives" (2022),
//! <https://eprint.iacr.org/2022/1530>.

use std::sync::OnceLock;

use ark_ff::Zero;
use limbwise_field_cuda::{Extension, Matrix};
use limbwise_runtime::{Buffer, Device, Error, InvalidKind, Result, Variant, View};

use crate::dag::Id;
use crate::fractions::Fractions;
use crate::running_sums::{self, RunningSums};
use crate::{ColumnId, Graph, RowOrder, Symbol};

/// The LogUp term of one interaction column: a multiplicity over a combined tuple, or the sum of a
/// batch of such terms over their common denominator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fraction<E> {
    /// The numerator, in the base field or the extension.
    pub numerator: Symbol<E>,
    /// The denominator, in the base field or the extension. It must not be zero in any row.
    pub denominator: Symbol<E>,
}

impl<E: Extension> Fraction<E> {
    /// Returns the node of each numerator and each denominator, in turn.
    pub(crate) fn roots(graph: &Graph<E>, fractions: &[Self]) -> Result<Vec<Id>> {
        graph.ids(fractions.iter().flat_map(|fraction| [fraction.numerator, fraction.denominator]))
    }
}

/// What the extension columns of an interaction trace hold. "Earlier" rows are those with a lower
/// natural index, and the claimed sum is the sum of all fractions in all rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LogupLayout {
    /// There is one column for each fraction. Column k holds the sum of the row's fractions 0 to k.
    ///
    /// The last column also adds the totals of all earlier rows, and subtracts an equal share of the
    /// claimed sum for each row so far. It therefore ends at zero, and its constraint holds cyclically.
    Cumulative,

    /// Column 0 is an accumulator, which holds the sum of all fractions in earlier rows and so starts
    /// at zero. Column k + 1 holds fraction k alone.
    Accumulator,
}

impl LogupLayout {
    /// The number of extension columns for a number of fractions.
    pub(crate) fn width(self, fractions: usize) -> usize {
        fractions + usize::from(self == Self::Accumulator && fractions > 0)
    }
}

/// The claimed sum of an interaction trace that is still being generated. Pass it to
/// [`Lookups::claimed_sums`].
#[derive(Debug)]
pub struct PendingSum<E: Extension> {
    /// The coordinates of the sum, and then a flag that is nonzero if a denominator was zero.
    outcome: Buffer<E::Base>,
}

/// Why [`Lookups::claimed_sums`] has no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LogupError {
    /// A denominator is zero in some row, so the witness has no interaction trace under these
    /// challenges. The generated columns are meaningless.
    #[error("a denominator is zero in the lookups of trace {trace}")]
    #[non_exhaustive]
    ZeroDenominator {
        /// The position of the first such trace among those that were waited for.
        trace: usize,
    },

    /// The device failed or is full.
    #[error(transparent)]
    Device(#[from] Error),
}

/// Converts the error for callers that return the runtime's. A zero denominator becomes
/// [`InvalidKind::BadWitness`].
impl From<LogupError> for Error {
    fn from(error: LogupError) -> Self {
        match error {
            LogupError::ZeroDenominator { trace } => Self::invalid_of_kind(
                InvalidKind::BadWitness,
                "denominators of lookups",
                "no zero",
                format_args!("one in AIR {trace}"),
            ),
            LogupError::Device(error) => error,
        }
    }
}

/// Compiles LogUp fractions to kernels, keeps those kernels, and generates interaction traces.
///
/// # Examples
///
/// The second column is a permutation of the first, so the claimed sum is zero.
///
/// ```
/// use limbwise_air::{ColumnId, Fraction, Graph, LogupLayout, Lookups, RowOrder, Symbol};
/// use limbwise_field_cuda::{KoalaBear, KoalaBear4, Matrix};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let columns = [[1, 2, 3, 4], [3, 1, 4, 2]].map(|column| column.map(KoalaBear::from));
/// let trace = Matrix::upload(&gpu, &columns)?;
/// let challenge = KoalaBear4::new([5, 6, 7, 8].map(KoalaBear::from));
///
/// let (fractions, graph) = Graph::<KoalaBear4>::record(|| {
///     [(0, Symbol::ONE), (1, -Symbol::ONE)].map(|(index, numerator)| {
///         let value = Symbol::cell(ColumnId { matrix: 0, index }, 0);
///         Fraction { numerator, denominator: Symbol::constant(challenge) - value }
///     })
/// });
/// let lookups = Lookups::new(&gpu, RowOrder::NATURAL, LogupLayout::Accumulator);
/// let (interaction, sum) = lookups.generate(&graph, &fractions, 2, |id| trace.column(id.index))?;
/// assert_eq!((interaction.height(), interaction.width()), (4, 3 * 4));
/// assert_eq!(lookups.claimed_sums([&sum])?, [KoalaBear4::from(0)]);
/// # Ok::<(), limbwise_air::LogupError>(())
/// ```
#[derive(Debug)]
pub struct Lookups<E: Extension> {
    fractions: Fractions<E>,
    running_sums: OnceLock<RunningSums<E>>,
}

impl<E: Extension> Lookups<E> {
    /// Prepares to generate interaction traces. The columns that are read and the columns that are
    /// written are both in the given order. Nothing is compiled yet.
    pub fn new(device: &Device, order: RowOrder, layout: LogupLayout) -> Self {
        Self { fractions: Fractions::new(device, order, layout), running_sums: OnceLock::new() }
    }

    /// Compiles the kernels of an AIR's lookups ahead of their first use, or finds them in the kernel
    /// cache. The graph's constants may be dummies. Calls from several threads compile in parallel.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a symbol is not valid in `graph`, [`Error::NoNvrtc`] if there is no
    /// compiler, and [`Error::Compile`] if the header of a custom [`RowOrder`] has an error.
    pub fn compile(&self, graph: &Graph<E>, fractions: &[Fraction<E>]) -> Result<()> {
        if !self.fractions.parts(graph, fractions)?.is_empty() {
            self.running_sums()?;
        }
        Ok(())
    }

    /// Like [`Constraints::programs`](crate::Constraints::programs), for the lookups of an AIR.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a symbol is not valid in `graph`.
    pub fn programs(&self, graph: &Graph<E>, fractions: &[Fraction<E>]) -> Result<Vec<Variant>> {
        let Fractions { order, layout, .. } = self.fractions;
        let mut programs = self.fractions.programs(graph, fractions)?;
        if !programs.is_empty() {
            let program = running_sums::program::<E>(order, layout);
            programs.push(running_sums::Kernels::<E>::variant("", program));
        }
        Ok(programs)
    }

    /// Queues the generation of an interaction trace of `2^log_size` rows, without waiting for it.
    ///
    /// `column` returns the values of a column on the trace domain. The matrix has `E::DEGREE`
    /// coordinate columns for each extension column of the [`LogupLayout`]. Without fractions it has
    /// no columns, and the sum is zero.
    ///
    /// # Errors
    ///
    /// The errors of [`Self::compile`] and of `column`. [`Error::Invalid`] if a column has the wrong
    /// length, if a period is longer than the trace, or if `log_size` is above
    /// [`MAX_LOG_SIZE`](crate::MAX_LOG_SIZE). [`Error::OutOfMemory`] if the trace does not fit.
    pub fn generate<'a>(
        &self,
        graph: &Graph<E>,
        fractions: &[Fraction<E>],
        log_size: u32,
        column: impl Fn(ColumnId) -> Result<View<'a, E::Base>>,
    ) -> Result<(Matrix<E::Base>, PendingSum<E>)> {
        let mut outcome = self.fractions.device.zeros(E::DEGREE + 1)?;
        let (mut totals, zero_flag) = outcome.view_mut().split_at(E::DEGREE)?;
        let mut trace = self.fractions.evaluate(zero_flag, graph, fractions, log_size, column)?;
        if !fractions.is_empty() {
            let running_column = match self.fractions.layout {
                LogupLayout::Cumulative => fractions.len() - 1,
                LogupLayout::Accumulator => 0,
            };
            let (start, len) = ((running_column * E::DEGREE) << log_size, E::DEGREE << log_size);
            let row_totals = trace.values_mut().into_slice(start..start + len)?;
            self.running_sums()?.scan(row_totals, &mut totals, log_size)?;
        }
        Ok((trace, PendingSum { outcome }))
    }

    /// Waits for any number of interaction traces, and fetches their claimed sums in one download.
    ///
    /// # Errors
    ///
    /// [`LogupError::ZeroDenominator`] for a bad witness, and [`LogupError::Device`] if the device
    /// has failed or is full.
    pub fn claimed_sums<'a>(
        &self,
        pending: impl IntoIterator<Item = &'a PendingSum<E>>,
    ) -> Result<Vec<E>, LogupError> {
        let outcomes = Vec::from_iter(pending.into_iter().map(|sum| sum.outcome.view()));
        let outcomes = self.fractions.device.concatenate(&outcomes)?.download()?;
        let claimed_sum = |(trace, outcome): (usize, &[E::Base])| {
            let sum = E::from_base_prime_field_elems(outcome[..E::DEGREE].iter().copied());
            sum.filter(|_| outcome[E::DEGREE].is_zero())
                .ok_or(LogupError::ZeroDenominator { trace })
        };
        outcomes.chunks(E::DEGREE + 1).enumerate().map(claimed_sum).collect()
    }

    fn running_sums(&self) -> Result<&RunningSums<E>> {
        if let Some(loaded) = self.running_sums.get() {
            return Ok(loaded);
        }
        let Fractions { device, order, layout, .. } = &self.fractions;
        let loaded = RunningSums::new(device, *order, *layout)?;
        Ok(self.running_sums.get_or_init(|| loaded))
    }
}
