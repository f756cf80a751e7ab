//! Records the circuit of a component, and decides when carries are propagated.

use std::ops::{BitAnd, BitOr, BitXor};

use limbwise_runtime::Result;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::components::Shape;
use super::expressions::{Expression, Rule};
use super::node::Op;
use crate::integer::Comparison;
use crate::integer::circuit::{Circuit, Value};
use crate::integer::integers::IntegerType;
use crate::integer::plan::Plan;
use crate::integer::radix::{Columns, Digits};

/// The number of propagated sums that an integer remembers among its ancestors.
const MAX_PROPAGATED: usize = 8;

/// The blocks that a run writes for each integer of its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "tfhe"), expect(dead_code, reason = "only TFHE-rs' keys store results"))]
pub(crate) enum Form {
    Digits,
    /// Each digit is moved into the carry bits, as compression takes it.
    Carries,
    /// Each two digits share a block, as noise squashing takes them.
    Pairs,
}

impl Form {
    /// The number of blocks for an integer of `width` digits.
    pub(crate) fn blocks(self, width: usize) -> usize {
        if self == Self::Pairs { width.div_ceil(2) } else { width }
    }
}

/// An integer in the circuit.
struct Recorded {
    sum: Columns,
    /// The remainder, if the integer is the quotient of a division.
    remainder: Option<Columns>,
    /// The sum with its carries propagated, once an operation has needed that.
    digits: Option<Digits>,
    /// The nearest ancestors whose carries were propagated to compute this integer. A later
    /// addition reuses their digits. Only ancestors count, because other results must not change
    /// this result's bits.
    propagated: SmallVec<[usize; MAX_PROPAGATED]>,
    /// The stored or re-randomised ancestor with the most encrypted blocks: the number of those blocks,
    /// and its index in `Recorder::sources`. A result's constant blocks are bootstrapped from it, to get
    /// a mask.
    masks: Option<(usize, usize)>,
}

struct Recorder<'a> {
    circuit: &'a mut Circuit,
    steps: &'a [Expression<'a>],
    /// The number of stored integers so far, which are the operands of the circuit.
    stored: usize,
    sources: Vec<Vec<Value>>,
    integers: Vec<Recorded>,
}

impl Shape<'_> {
    pub(super) fn plan(&self, circuit: &mut Circuit, form: Form) -> Result<Plan> {
        let (stored, sources, integers) = Default::default();
        let mut recorder = Recorder { circuit, steps: &self.steps, stored, sources, integers };
        let mut finished =
            FxHashMap::from_iter(self.outputs.iter().map(|&step| (step, Vec::new())));
        let mut last_use = Vec::from_iter(0..self.steps.len());
        for (index, step) in self.steps.iter().enumerate() {
            step.operands.iter().for_each(|&operand| last_use[operand] = index);
        }
        for (index, step) in self.steps.iter().enumerate() {
            recorder.record(step)?;
            // Bootstraps are scheduled in recording order, so finishing an output now frees its
            // pool slots early.
            if let Some(blocks) = finished.get_mut(&index) {
                *blocks = recorder.output_as(index, form)?;
            }
            // An integer is dropped after its last use, or a long chain of sums would fill the
            // host's memory.
            for &done in step.operands.iter().chain([&index]).filter(|&&own| last_use[own] == index)
            {
                let integer = &mut recorder.integers[done];
                (integer.sum, integer.remainder, integer.digits) = (Columns::zero(0), None, None);
            }
        }
        let outputs = Vec::from_iter(self.outputs.iter().map(|step| &finished[step][..]));
        Ok(Plan::new(circuit, &outputs))
    }
}

impl Recorder<'_> {
    fn record(&mut self, &Expression { kind, rule, ref operands }: &Expression) -> Result<()> {
        let ancestors = || operands.iter().map(|&operand| &self.integers[operand]);
        let mut masks =
            ancestors().filter_map(|own| own.masks).rev().max_by_key(|&(count, _)| count);
        let keeps_carries = matches!(rule, Rule::Computed(Op::Add | Op::Sub | Op::Rem));
        let own = operands
            .iter()
            .filter(|&&own| !keeps_carries && self.circuit.has_carries(&self.integers[own].sum));
        let mut propagated = SmallVec::new();
        for &sum in own.chain(ancestors().flat_map(|own| &own.propagated)) {
            if propagated.len() < MAX_PROPAGATED && !propagated.contains(&sum) {
                propagated.push(sum);
            }
        }

        let mut remainder = None;
        let sum = match rule {
            Rule::Stored { bounds, constants, .. } => {
                let blocks = self.circuit.integer(self.stored, bounds, constants, kind);
                self.stored += 1;
                masks = Some(self.add_source(&blocks));
                Columns::of(blocks)
            }
            Rule::Clear(value) => {
                Columns::of(self.circuit.constant(value, kind.width(self.circuit.encoding)))
            }
            Rule::Computed(op @ (Op::Add | Op::Sub)) => {
                let mut sum = Columns::zero(kind.width(self.circuit.encoding));
                for (index, &operand) in operands.iter().enumerate() {
                    let sign = if *op == Op::Sub && index > 0 { -1 } else { 1 };
                    match propagated.contains(&operand) {
                        true => sum.add(&Columns::of(self.digits(operand)?), sign, 0),
                        false => sum.add(&self.integers[operand].sum, sign, 0),
                    }
                }
                self.circuit.limit_height(sum)?
            }
            Rule::Computed(Op::Div) => {
                let (a, b) = (self.clean(operands[0])?, self.clean(operands[1])?);
                let [quotient, left] = self.circuit.div_rem([&a, &b], kind)?;
                remainder = Some(left);
                quotient
            }
            Rule::Computed(Op::Rem) => {
                self.integers[operands[0]].remainder.clone().expect("its operand is a division")
            }
            Rule::Computed(Op::ReRandomize) => {
                let (blocks, zeros) = (self.as_stored(operands[0])?, self.digits(operands[1])?);
                let blocks = self.circuit.re_randomize(&blocks, &zeros);
                // No later PBS may read the old blocks, not even for a mask.
                masks = Some(self.add_source(&blocks));
                Columns::of(blocks)
            }
            Rule::Computed(op) => self.on_digits(op, operands, kind)?,
        };
        self.integers.push(Recorded { sum, remainder, digits: None, propagated, masks });
        Ok(())
    }

    fn add_source(&mut self, blocks: &[Value]) -> (usize, usize) {
        self.sources.push(blocks.to_vec());
        (blocks.iter().filter(|block| block.encrypted).count(), self.sources.len() - 1)
    }

    /// Records an operation that needs its operands' carries propagated.
    fn on_digits(&mut self, op: &Op, operands: &[usize], result: IntegerType) -> Result<Columns> {
        let takes_noise = matches!(op, Op::Not | Op::Cast | Op::Select | Op::Min | Op::Max);
        let digits = operands
            .iter()
            .map(|&own| if takes_noise { self.digits(own) } else { self.clean(own) });
        let x = digits.collect::<Result<Vec<_>>>()?;
        let (circuit, kind) = (&mut *self.circuit, |index: usize| self.steps[operands[index]].kind);
        let mut boolean = |digits: &Digits| circuit.map(&digits[0], |digit| digit & 1);
        let digits = match op {
            Op::Mul => return circuit.mul([&x[0], &x[1]], kind(0), result),
            Op::Abs => return circuit.abs(&x[0], result),
            Op::And => circuit.bitwise(&x[0], &x[1], i64::bitand)?,
            Op::Or => circuit.bitwise(&x[0], &x[1], i64::bitor)?,
            Op::Xor => circuit.bitwise(&x[0], &x[1], i64::bitxor)?,
            Op::Not => circuit.not(&x[0]),
            Op::Compare(comparison) => vec![circuit.compare(&x[0], *comparison, &x[1], kind(0))?],
            Op::Min => circuit.min_or_max(&x[0], Comparison::Less, &x[1], result)?,
            Op::Max => circuit.min_or_max(&x[0], Comparison::Greater, &x[1], result)?,
            Op::Any => {
                let flags = x.iter().map(boolean).collect::<Result<_>>()?;
                vec![circuit.any(flags)?]
            }
            Op::Select => {
                let condition = boolean(&x[0])?;
                circuit.select(&condition, &x[1], &x[2])?
            }
            Op::Cast => circuit.cast(&x[0], kind(0), result)?,
            Op::Shift(shift) => circuit.shift([&x[0], &x[1]], [result, kind(1)], *shift)?,
            Op::ReverseBits => circuit.reverse_bits(&x[0], result)?,
            Op::Count(count) => circuit.count(&x[0], kind(0), *count, result)?,
            Op::LookUp(table) => circuit.look_up(&x[0], kind(0), table, result)?,
            Op::Add | Op::Sub | Op::Div | Op::Rem | Op::ReRandomize => {
                unreachable!("`record` takes these")
            }
        };
        Ok(Columns::of(digits))
    }

    fn digits(&mut self, integer: usize) -> Result<Digits> {
        let Recorded { sum, digits, .. } = &mut self.integers[integer];
        match digits {
            Some(known) => Ok(known.clone()),
            None => Ok(digits.insert(self.circuit.propagate(sum.clone())?).clone()),
        }
    }

    fn clean(&mut self, integer: usize) -> Result<Digits> {
        let digits = self.digits(integer)?;
        self.circuit.refresh_all(&digits)
    }

    fn output_as(&mut self, integer: usize, form: Form) -> Result<Vec<Value>> {
        if form == Form::Digits {
            return self.output(integer);
        }
        let (digits, circuit) = (self.as_stored(integer)?, &self.circuit);
        Ok(match form {
            Form::Pairs => digits.chunks(2).map(|pair| circuit.join(pair)).collect(),
            _ => digits.iter().map(|digit| digit.times(circuit.base())).collect(),
        })
    }

    /// The blocks that TFHE-rs has of an integer: those of an input itself, with any trivial ones, or
    /// those of an exported result. The steps that equal TFHE-rs bit for bit start from these.
    fn as_stored(&mut self, integer: usize) -> Result<Digits> {
        let Expression { kind, rule: Rule::Stored { .. }, .. } = self.steps[integer] else {
            return self.output(integer);
        };
        let digits = self.digits(integer)?;
        self.circuit.result(&digits, kind, &[])
    }

    fn output(&mut self, integer: usize) -> Result<Digits> {
        let (digits, Expression { kind, rule, .. }) = (self.digits(integer)?, &self.steps[integer]);
        let mut masks = self.integers[integer].masks.map_or(&[][..], |(_, own)| &self.sources[own]);
        if let Rule::Computed(Op::Shift(_)) = rule {
            // TFHE-rs leaves the zeros that fill a shift in the clear, so they can share one mask.
            masks = masks.chunks(1).rfind(|block| block[0].encrypted).unwrap_or(masks);
        }
        self.circuit.result(&digits, *kind, masks)
    }
}
