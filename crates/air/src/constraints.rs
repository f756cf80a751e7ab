//! Evaluates an AIR's constraint quotients on a domain, and adds up their random linear combination.
//!
//! The sum is the composition polynomial of StarkWare, "ethSTARK Documentation" (2021),
//! <https://eprint.iacr.org/2021/582>.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::{Extension, ExtensionOut, MatrixViewMut};
use limbwise_runtime::{Device, Error, Launch, Program, Result, Variant, View, kernels, source};

use crate::cache::{Parts, ShapeCache};
use crate::codegen::Statement;
use crate::part::{self, ColumnTable, ConstantTable, InverseTable, table_bytes};
use crate::{ColumnId, Graph, MAX_LOG_SIZE, RowOrder, Symbol, THREADS};

kernels! {
    pub(crate) struct Kernels<E: Extension> {
        fn add_quotients(
            sums: ExtensionOut<E>,
            vanishing_inverses: InverseTable,
            columns: ColumnTable<E>,
            constants: ConstantTable,
            log_size: u32,
            log_blowup: u32,
            inverse_mask: u32,
        );
    }
}

pub(crate) fn program<E: Extension>(order: RowOrder, statements: &str) -> Program {
    part::program::<E>(source!("constraints.cu"), order, statements)
}

/// The domain on which constraints are evaluated, described relative to the trace domain.
#[derive(Clone, Copy, Debug)]
pub struct QuotientDomain<'a, F> {
    /// The domain has `2^log_blowup` times as many points as the trace, so the next row of the trace
    /// is `2^log_blowup` natural indices ahead. Constraints of a higher degree need a larger blow-up.
    pub log_blowup: u32,

    /// The inverses of the trace's vanishing polynomial at the first points of the domain, by natural
    /// index. The list repeats over the rest of the domain, and its length is a power of two. On a
    /// coset of a multiplicative subgroup, the period is `2^log_blowup`.
    pub vanishing_inverses: &'a [F],
}

/// Compiles constraints to kernels, keeps those kernels, and runs them.
///
/// # Examples
///
/// With no blow-up and a vanishing inverse of one, the result is the weighted sum of the constraints
/// on the trace itself, which shows the rows that break one.
///
/// ```
/// use limbwise_air::{ColumnId, Constraints, Graph, QuotientDomain, RowOrder, Symbol};
/// use limbwise_field_cuda::{KoalaBear, KoalaBear4, Matrix};
///
/// # let gpu = limbwise_runtime::testing::device();
/// let (is_bit, graph) = Graph::<KoalaBear4>::record(|| {
///     let x = Symbol::cell(ColumnId { matrix: 0, index: 0 }, 0);
///     x * (x - Symbol::ONE)
/// });
/// let trace = Matrix::upload(&gpu, &[[0, 1, 3, 1].map(KoalaBear::from)])?;
///
/// let mut sums = Matrix::zeros(&gpu, 4, 4)?;
/// let domain = QuotientDomain { log_blowup: 0, vanishing_inverses: &[KoalaBear::from(1)] };
/// let (weights, column) = ([KoalaBear4::from(1)], |id: ColumnId| trace.column(id.index));
/// let constraints = Constraints::new(&gpu, RowOrder::NATURAL);
/// constraints.add_quotients(&mut sums, &graph, &[is_bit], &weights, domain, column)?;
/// assert_eq!(sums.download()?[0], [0, 0, 6, 0].map(KoalaBear::from));
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Constraints<E> {
    device: Device,
    order: RowOrder,
    cache: ShapeCache<Kernels<E>>,
}

impl<E: Extension> Constraints<E> {
    /// Prepares to evaluate constraints on columns in the given order. Nothing is compiled yet.
    pub fn new(device: &Device, order: RowOrder) -> Self {
        Self { device: device.clone(), order, cache: ShapeCache::new(Statement::Constraint) }
    }

    /// Compiles the kernels of an AIR ahead of its first use, or finds them in the kernel cache. The
    /// graph's constants may be dummies. Calls from several threads compile in parallel.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a symbol is not valid in `graph`, [`Error::NoNvrtc`] if there is no
    /// compiler, and [`Error::Compile`] if the header of a custom [`RowOrder`] has an error.
    pub fn compile(&self, graph: &Graph<E>, constraints: &[Symbol<E>]) -> Result<()> {
        self.parts(graph, constraints).map(drop)
    }

    /// Returns the programs that [`Self::compile`] would load, or none if the AIR has been loaded.
    /// [`Device::load_all`] compiles those of any number of AIRs from one queue, on all cores.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if a symbol is not valid in `graph`.
    pub fn programs(&self, graph: &Graph<E>, constraints: &[Symbol<E>]) -> Result<Vec<Variant>> {
        let variant = |text: &str| Kernels::<E>::variant("", program::<E>(self.order, text));
        Ok(self.cache.missing(graph, &graph.ids(constraints.iter().copied())?, variant))
    }

    /// Adds `Σ weights[i] · constraints[i] / Z` to every row of `sums`, where Z is the trace's
    /// vanishing polynomial. The work is queued on the stream of `sums`.
    ///
    /// `sums` has one column for each coordinate of `E`, and its height is the size of the domain.
    /// `column` returns the values of a column on the domain, which are its low-degree extension.
    ///
    /// # Errors
    ///
    /// The errors of [`Self::compile`] and of `column`. [`Error::Invalid`] if `sums`, `weights` or a
    /// column has the wrong shape, if the blow-up or a period is larger than the domain, or if the
    /// height or the number of vanishing inverses is not a power of two. [`Error::OutOfMemory`] if a
    /// long table of constants does not fit. After an error, `sums` may hold some of the constraints.
    pub fn add_quotients<'a, 'b>(
        &self,
        sums: impl Into<MatrixViewMut<'a, E::Base>>,
        graph: &Graph<E>,
        constraints: &[Symbol<E>],
        weights: &[E],
        domain: QuotientDomain<'_, E::Base>,
        column: impl Fn(ColumnId) -> Result<View<'b, E::Base>>,
    ) -> Result<()> {
        let (mut sums, QuotientDomain { log_blowup, vanishing_inverses }) = (sums.into(), domain);
        let rows = sums.height()?;
        sums.check_shape("sums of quotients", rows, E::DEGREE)?;
        let log_size = log_len("rows of a quotient domain", rows)?;
        let inverse_mask = (1u32 << log_len("vanishing inverses", vanishing_inverses.len())?) - 1;
        Error::check_range("log blow-up", 0..=log_size, log_blowup)?;
        Error::check_len("weights", constraints.len(), weights.len())?;

        let launch = Launch::covering(sums[0].device(), rows, THREADS);
        for (part, kernels) in &*self.parts(graph, constraints)? {
            let columns = part.columns(log_size, log_blowup, &column)?;
            let constants = part.constants(graph, weights);
            // SAFETY: the generated code names only the part's columns and constants. `Part::columns`
            // has checked the length of each column, and a `RowOrder` yields only rows below that
            // length. The mask keeps an index within the inverses, and `sums` has `2^log_size` rows.
            unsafe {
                kernels.add_quotients(
                    launch,
                    &mut sums[..],
                    table_bytes(vanishing_inverses),
                    &columns[..],
                    table_bytes(&constants),
                    log_size,
                    log_blowup,
                    inverse_mask,
                )?;
            }
        }
        Ok(())
    }

    fn parts(&self, graph: &Graph<E>, constraints: &[Symbol<E>]) -> Result<Parts<Kernels<E>>> {
        let load = |text: &str| Kernels::load(&self.device, &program::<E>(self.order, text));
        self.cache.get_or_load(graph, graph.ids(constraints.iter().copied())?, load)
    }
}

fn log_len(what: &'static str, len: usize) -> Result<u32> {
    if !len.is_power_of_two() {
        return Err(Error::invalid(what, "a power of two", len));
    }
    Error::check_range(what, 1..=1 << MAX_LOG_SIZE, len).map(|()| len.ilog2())
}
