//! Schoolbook multiplication. A product has `len` columns: as many as its factors for a wrapping
//! product, or more for one that depends on their signedness.

use std::collections::hash_map::Entry;

use limbwise_runtime::Result;
use num_bigint::BigInt;
use num_integer::Integer;
use rustc_hash::FxHashMap;

use super::Columns;
use crate::integer::circuit::{Circuit, Value};
use crate::integer::integers::IntegerType;

impl Circuit {
    /// Multiplies two integers of type `kind`, and gives as many bits as `result` has.
    pub(crate) fn mul(
        &mut self,
        [a, b]: [&[Value]; 2],
        kind: IntegerType,
        result: IntegerType,
    ) -> Result<Columns> {
        // Only a product that is wider than its factors depends on how their top digits are read.
        let reading = (result.bits > kind.bits).then_some(kind);
        let len = result.width(self.encoding);
        let product = match (self.as_constant(a, kind), self.as_constant(b, kind)) {
            (_, Some(factor)) => self.mul_constant(a, reading, factor, len)?,
            (Some(factor), _) => self.mul_constant(b, reading, factor, len)?,
            _ => self.partial_products([a, b], reading, len)?,
        };
        self.compress_to(product, self.max_noise as usize)
    }

    /// Multiplies by a constant in signed digits, so that in base 4 a row is the integer or its
    /// double, added or subtracted.
    pub(super) fn mul_constant(
        &mut self,
        digits: &[Value],
        reading: Option<IntegerType>,
        mut factor: BigInt,
        len: usize,
    ) -> Result<Columns> {
        let (base, mut product, mut multiples) =
            (self.base(), Columns::zero(len), FxHashMap::default());
        for shift in 0..len {
            let low = i64::try_from(factor.mod_floor(&(base * base).into())).expect("two digits");
            // A tie goes to the side that leaves a smaller next digit.
            let is_negative = (2 * (low % base), low / base) >= (base, base / 2);
            let digit = low % base - base * i64::from(is_negative);
            factor = (factor - digit) / base;
            if digit != 0 {
                let row = match multiples.entry(digit.abs()) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => {
                        new.insert(self.multiple(digits, reading, digit.abs())?)
                    }
                };
                product.add(row, digit.signum(), shift);
            }
        }
        Ok(product)
    }

    /// Multiplies by a digit, with one term in each column. A power of two leaves no carries.
    pub(super) fn multiple(
        &mut self,
        digits: &[Value],
        reading: Option<IntegerType>,
        factor: i64,
    ) -> Result<Columns> {
        if factor == 1 {
            let read = reading.map(|kind| self.map_top(digits, kind, |top| top));
            return Ok(Columns::of(read.unwrap_or_else(|| Ok(digits.to_vec()))?));
        }
        let (base, read, zero) = (self.base(), self.reader(reading), Value::constant(0));
        let terms = (0..=digits.len()).map(|index| {
            let below = index.checked_sub(1);
            let [own, low] = [Some(index), below].map(|at| at.and_then(|at| digits.get(at)));
            self.map_pair(own.unwrap_or(&zero), low.unwrap_or(&zero), |x, y| {
                let own = own.map_or(0, |_| factor * read(x, index));
                own.rem_euclid(base) + below.map_or(0, |at| factor * read(y, at)).div_euclid(base)
            })
        });
        Ok(Columns::of(terms.collect::<Result<Vec<_>>>()?))
    }

    /// One wave computes the low and the high digit of every product of two digits.
    fn partial_products(
        &mut self,
        [a, b]: [&[Value]; 2],
        reading: Option<IntegerType>,
        len: usize,
    ) -> Result<Columns> {
        let (base, read, mut product) = (self.base(), self.reader(reading), Columns::zero(len));
        // A product with a constant 1 is the other digit itself.
        product.may_cancel = a.iter().chain(b).any(|digit| digit.as_constant() == Some(1));
        for (row, x) in a.iter().enumerate() {
            for (index, y) in b.iter().enumerate().take(len - row) {
                let parts = self.map_pair_each([x, y], 2, |part, x, y| {
                    let (high, low) = (read(x, row) * read(y, index)).div_mod_floor(&base);
                    [low, high][part]
                })?;
                (row + index..).zip(parts).for_each(|(column, part)| product.push(column, part));
            }
        }
        Ok(product)
    }

    /// The function from a digit and its position to what it adds to an integer of that type.
    fn reader(&self, reading: Option<IntegerType>) -> impl Fn(i64, usize) -> i64 + use<> {
        let bits = self.block_bits();
        move |digit, index| reading.map_or(digit, |kind| kind.read(digit, index * bits))
    }
}
