//! Tables, evaluated on blocks.

use limbwise_runtime::{Error, Result};

use crate::check::{for_each, within};
use crate::circuit::Value;
use crate::operation::Target;
use crate::schedule::Schedule;
use crate::{Blocks, Operation, ServerKey, Table};

impl ServerKey {
    /// Keyswitches and bootstraps each block. `tables` has one for all, or one for each. A result's
    /// degree is the largest value of its table, and its noise level is 1.
    pub fn look_up<'a>(
        &'a self,
        blocks: &'a Blocks,
        tables: &[Table],
    ) -> Result<Operation<'a, Blocks>> {
        self.bootstrap_each(self.operand(0, blocks)?, tables, vec![blocks])
    }

    /// The same for [tables of two arguments](Table::of_two), on blocks with no carries.
    ///
    /// A pair is packed as `a * message_modulus + b`, whose noise level must be within the key's.
    pub fn look_up_pairs<'a>(
        &'a self,
        a: &'a Blocks,
        b: &'a Blocks,
        tables: &[Table],
    ) -> Result<Operation<'a, Blocks>> {
        let (firsts, seconds) = (self.operand(0, a)?, self.operand(1, b)?);
        Error::check_len("second arguments", a.len(), b.len())?;
        let base = self.encoding().message_modulus();
        for bounds in a.bounds().iter().chain(b.bounds()) {
            within("degree of a block in a pair", bounds.degree, 0..=base - 1)?;
        }
        let pairs = firsts.iter().zip(&seconds).map(|(a, b)| a.times_plus(base, b));
        self.bootstrap_each(pairs.collect(), tables, vec![a, b])
    }

    fn bootstrap_each<'a>(
        &'a self,
        inputs: Vec<Value>,
        tables: &[Table],
        operands: Vec<&'a Blocks>,
    ) -> Result<Operation<'a, Blocks>> {
        let (tables, mut circuit) = (for_each("tables", tables, inputs.len())?, self.circuit());
        let outputs = inputs.into_iter().zip(tables).map(|(input, table)| {
            circuit.bootstrap(input, table.values(self.encoding(), operands.len())?)
        });
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        Ok(Operation::new(
            self,
            Schedule::new(circuit, &outputs),
            Target::New(operands, Box::new(|blocks| blocks)),
        ))
    }
}
