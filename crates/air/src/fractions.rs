//! Evaluates the LogUp fractions of an AIR, and adds them up along each row.
#![expect(unsafe_code, reason = "kernel launches")]

use limbwise_field_cuda::{Extension, Matrix};
use limbwise_runtime::{
    Device, Error, Launch, Program, Result, Variant, View, ViewMut, kernels, source,
};

use crate::cache::{Parts, ShapeCache};
use crate::codegen::Statement;
use crate::part::{self, ColumnTable, ConstantTable, table_bytes};
use crate::{ColumnId, Fraction, Graph, LogupLayout, MAX_LOG_SIZE, RowOrder, THREADS};

kernels! {
    pub(crate) struct Kernels<E: Extension> {
        fn add_fractions(
            trace: *mut E::Base,
            zero_flag: *mut E::Base,
            columns: ColumnTable<E>,
            constants: ConstantTable,
            first_fraction: u32,
            log_size: u32,
        );
    }
}

pub(crate) fn program<E: Extension>(
    order: RowOrder,
    layout: LogupLayout,
    statements: &str,
) -> Program {
    part::program::<E>(source!("fractions.cu"), order, statements)
        .define("CUMULATIVE", layout == LogupLayout::Cumulative)
}

/// The generated kernels for the fractions of every AIR seen so far.
#[derive(Debug)]
pub(crate) struct Fractions<E> {
    pub(crate) device: Device,
    pub(crate) order: RowOrder,
    pub(crate) layout: LogupLayout,
    cache: ShapeCache<Kernels<E>>,
}

impl<E: Extension> Fractions<E> {
    pub(crate) fn new(device: &Device, order: RowOrder, layout: LogupLayout) -> Self {
        Self { device: device.clone(), order, layout, cache: ShapeCache::new(Statement::Fraction) }
    }

    pub(crate) fn parts(
        &self,
        graph: &Graph<E>,
        fractions: &[Fraction<E>],
    ) -> Result<Parts<Kernels<E>>> {
        let load =
            |text: &str| Kernels::load(&self.device, &program::<E>(self.order, self.layout, text));
        self.cache.get_or_load(graph, Fraction::roots(graph, fractions)?, load)
    }

    pub(crate) fn programs(
        &self,
        graph: &Graph<E>,
        fractions: &[Fraction<E>],
    ) -> Result<Vec<Variant>> {
        let variant =
            |text: &str| Kernels::<E>::variant("", program::<E>(self.order, self.layout, text));
        Ok(self.cache.missing(graph, &Fraction::roots(graph, fractions)?, variant))
    }

    /// Returns the interaction trace before its running sum, so one of its columns holds the total of
    /// each row. The single element of `zero_flag` becomes one if a denominator is zero.
    pub(crate) fn evaluate<'a>(
        &self,
        mut zero_flag: ViewMut<E::Base>,
        graph: &Graph<E>,
        fractions: &[Fraction<E>],
        log_size: u32,
        column: impl Fn(ColumnId) -> Result<View<'a, E::Base>>,
    ) -> Result<Matrix<E::Base>> {
        Error::check_range("log size of a trace", 0..=MAX_LOG_SIZE, log_size)?;
        Error::check_len("zero flag", 1, zero_flag.len())?;
        let (rows, width) = (1 << log_size, E::DEGREE * self.layout.width(fractions.len()));
        let mut trace = Matrix::alloc(&self.device, rows, width)?;
        if fractions.is_empty() {
            return Ok(trace);
        }
        for (part, kernels) in &*self.parts(graph, fractions)? {
            let (columns, constants) =
                (part.columns(log_size, 0, &column)?, part.constants(graph, &[]));
            // SAFETY: the generated code names only the part's columns, constants and fractions.
            // `Part::columns` has checked the length of each column, and a `RowOrder` yields only rows
            // below that length. `trace` has `2^log_size` rows, and the width that the layout needs.
            unsafe {
                kernels.add_fractions(
                    Launch::covering(&self.device, rows, THREADS),
                    trace.values_mut(),
                    &mut zero_flag,
                    &columns[..],
                    table_bytes(&constants),
                    part.statements.start as u32,
                    log_size,
                )?;
            }
        }
        Ok(trace)
    }
}
