//! Dead code elimination: the part of a circuit that its outputs need, in a form that many items of
//! a batch can share.

use std::ops::Range;

use crate::integer::Bounds;
use crate::integer::circuit::{Circuit, Origin, Value};

pub(crate) struct Plan {
    /// The input and the LUT of each bootstrap, in topological order.
    pub(crate) bootstraps: Vec<(Combination, usize)>,
    /// The blocks of each output.
    pub(crate) outputs: Vec<Vec<Output>>,
    pub(crate) terms: Vec<(Origin, i32)>,
}

/// A linear combination of ciphertexts, plus a plaintext.
pub(crate) struct Combination {
    pub(crate) terms: Range<usize>,
    pub(crate) plaintext: u64,
}

pub(crate) struct Output {
    pub(crate) combination: Combination,
    pub(crate) known: Known,
}

/// What is public about a block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Known {
    pub(crate) bounds: Bounds,
    /// The value of a trivial ciphertext, if the host has seen it.
    pub(crate) constant: Option<u16>,
}

impl Plan {
    /// Drains the circuit's bootstraps. The LUTs stay in the circuit, so that later plans share
    /// them.
    pub(crate) fn new(circuit: &mut Circuit, outputs: &[&[Value]]) -> Self {
        let mut is_needed = vec![false; circuit.look_ups.len()];
        outputs.iter().copied().flatten().for_each(|output| mark_reads(output, &mut is_needed));
        for (index, look_up) in circuit.look_ups.iter().enumerate().rev() {
            if is_needed[index] {
                mark_reads(&look_up.input, &mut is_needed);
            }
        }
        let renumber = |count: &mut u32, &is_needed| {
            Some(std::mem::replace(count, *count + u32::from(is_needed)))
        };
        let numbers = Vec::from_iter(is_needed.iter().scan(0, renumber));

        let mut terms = Vec::new();
        let mut combination = |value: &Value| {
            let first = terms.len();
            terms.extend(value.terms.iter().map(|&(mut origin, factor)| {
                if let Origin::LookUp { index, .. } = &mut origin {
                    *index = numbers[*index as usize];
                }
                (origin, factor)
            }));
            let plaintext = circuit.encoding.encode_halves(value.halves);
            Combination { terms: first..terms.len(), plaintext }
        };
        let needed = circuit.look_ups.iter().zip(is_needed).filter(|&(_, is_needed)| is_needed);
        let bootstraps = needed.map(|(look_up, _)| (combination(&look_up.input), look_up.table));
        let bootstraps = bootstraps.collect();
        let mut output = |value: &Value| {
            let constant = value.terms.is_empty().then_some((value.halves / 2) as u16);
            let known = Known { bounds: value.bounds(), constant };
            Output { combination: combination(value), known }
        };
        let outputs = outputs.iter().map(|blocks| blocks.iter().map(&mut output).collect());
        let outputs = outputs.collect();
        circuit.look_ups.clear();
        Self { bootstraps, outputs, terms }
    }
}

fn mark_reads(value: &Value, is_needed: &mut [bool]) {
    for &(origin, _) in &value.terms {
        if let Origin::LookUp { index, .. } = origin {
            is_needed[index as usize] = true;
        }
    }
}
