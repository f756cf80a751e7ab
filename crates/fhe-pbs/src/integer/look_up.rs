//! Evaluates lookup tables (LUTs) on batches of blocks.

use std::collections::hash_map::Entry;

use limbwise_runtime::{Error, Result};
use rustc_hash::FxHashMap;

use crate::core::check::{broadcast, in_range};
use crate::integer::circuit::{Circuit, Origin, Value};
use crate::integer::inputs::Input;
use crate::integer::operation::Target;
use crate::integer::plan::Plan;
use crate::integer::schedule::Scheduler;
use crate::integer::{Blocks, Bounds, Operation, ServerKey, Table};

impl ServerKey {
    /// Evaluates a LUT on each block, by a keyswitch and a PBS, like TFHE-rs' `apply_lookup_table`.
    /// See [`Blocks`] for an example.
    ///
    /// `tables` has either one LUT for the whole batch, or one for each block. A result's degree is
    /// the largest entry of its LUT, and its noise level is 1.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the blocks do not match the key or its device, a block's degree or
    /// noise level exceeds the key's limits, `tables` has the wrong length, or a LUT is bivariate
    /// or has another encoding.
    pub fn look_up<'a>(
        &'a self,
        blocks: &'a Blocks,
        tables: &[Table],
    ) -> Result<Operation<'a, Blocks>> {
        self.bootstrap_each([blocks], tables)
    }

    /// Evaluates a [bivariate LUT](Table::of_pairs) on each pair of blocks, as [`Self::look_up`]
    /// does on single blocks. See [`Table`] for an example.
    ///
    /// A pair is packed as `a * message_modulus + b`, and then takes one PBS.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] as for [`Self::look_up`], and also if the batches differ in length, a
    /// block may have a carry, a packed pair exceeds the key's noise limit, or a LUT is not
    /// bivariate.
    pub fn look_up_pairs<'a>(
        &'a self,
        a: &'a Blocks,
        b: &'a Blocks,
        tables: &[Table],
    ) -> Result<Operation<'a, Blocks>> {
        Error::check_len("second arguments", a.len(), b.len())?;
        let base = self.encoding().message_modulus();
        for bounds in a.bounds().iter().chain(b.bounds()) {
            in_range("degree of a block in a pair", bounds.degree, 0..=base - 1)?;
        }
        self.bootstrap_each([a, b], tables)
    }

    fn bootstrap_each<'a, const N: usize>(
        &'a self,
        operands: [&'a Blocks; N],
        tables: &[Table],
    ) -> Result<Operation<'a, Blocks>> {
        let limits = self.limits();
        for blocks in operands {
            limits.check_format(blocks)?;
            limits.check_bounds(blocks.bounds())?;
        }
        let (mut circuit, len) = (self.circuit(), operands[0].len());
        let (mut scheduler, mut plans) =
            (Scheduler::new(self.max_wave(), [len]), FxHashMap::default());
        for (index, table) in broadcast("tables", tables, len)?.enumerate() {
            let bounds = operands.map(|blocks| blocks.bounds()[index]);
            let plan = match plans.entry((bounds, table)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(plan(&mut circuit, &bounds, table)?),
            };
            scheduler.add(plan, &[[0, index], [1, index]], &[[0, index]]);
        }
        let target = Target::New(Box::new(|mut only| only.remove(0)));
        Ok(Operation::new(
            self,
            scheduler.finish(&circuit),
            operands.map(|blocks| Input::Stored(blocks.clone())).into(),
            target,
        ))
    }
}

/// Plans one PBS of a block, or of two that are packed together.
fn plan(circuit: &mut Circuit, blocks: &[Bounds], table: &Table) -> Result<Plan> {
    let mut packed = Value::constant(0);
    for (operand, &bounds) in (0..).zip(blocks) {
        let block = Value::stored(Origin::Operand { operand, index: 0 }, bounds);
        packed = packed.times(circuit.base()).plus(&block);
    }
    let entries = table.values(circuit.encoding, blocks.len())?.iter();
    let output = circuit.bootstrap(&packed, &Vec::from_iter(entries.map(|&entry| entry as i64)))?;
    Ok(Plan::new(circuit, &[&[output]]))
}
