//! Turns R1CS constraints into PLONK gates. Any correct choice would do for a proof, but a key equals
//! that of snarkjs only with its gates, in its order. That includes terms whose coefficient is zero.

use std::collections::VecDeque;

use ark_ff::Field;
use limbwise_circom::container::FileField;
use limbwise_circom::plonk::Addition;
use limbwise_circom::{Curve, Error, R1cs, Result};

/// The signal that is the constant 1 in an R1CS. On a wire it stands for zero.
const CONSTANT: u32 = 0;

/// A signal and its coefficient.
type Term<F> = (u32, F);

pub(super) struct Gates<F> {
    /// The number of signals: those of the witness, and then one for each addition.
    signals: usize,
    pub(super) additions: Vec<Addition<F>>,
    pub(super) wires: [Vec<u32>; 3],
    /// The values of qm, ql, qr, qo and qc in each gate.
    pub(super) selectors: [Vec<F>; 5],
}

/// A linear combination, whose terms have distinct signals in ascending order.
struct Sum<F>(Vec<Term<F>>);

impl<F: Field> Sum<F> {
    fn new(terms: impl Iterator<Item = Term<F>>) -> Self {
        let mut terms = Vec::from_iter(terms);
        terms.sort_unstable_by_key(|&(signal, _)| signal);
        terms.dedup_by(|(signal, factor), (earlier, total)| {
            (signal == earlier).then(|| *total += *factor).is_some()
        });
        Self(terms)
    }

    /// Returns `factor * self - other`.
    fn scaled_minus(&self, factor: F, other: &Self) -> Self {
        let scaled = self.0.iter().map(|&(signal, own)| (signal, factor * own));
        Self::new(scaled.chain(other.0.iter().map(|&(signal, own)| (signal, -own))))
    }
}

impl<F: FileField> Gates<F> {
    pub(super) fn of<E: Curve<ScalarField = F>>(circuit: &R1cs<E>) -> Result<Self> {
        let (signals, zero) = (circuit.witness_len(), F::ZERO);
        let (additions, wires, selectors) = Default::default();
        let mut gates = Self { signals, additions, wires, selectors };
        for signal in 1..=circuit.public_len() as u32 {
            gates.push([signal, CONSTANT, CONSTANT], [zero, F::ONE, zero, zero, zero]);
        }
        for row in 0..circuit.matrices()[0].rows() {
            let [a, b, c] = circuit.matrices().each_ref().map(|matrix| Sum::new(matrix.row(row)));
            match (&a.0[..], &b.0[..]) {
                ([], _) | (_, []) => gates.require_zero(c),
                (&[(CONSTANT, factor)], _) => gates.require_zero(b.scaled_minus(factor, &c)),
                (_, &[(CONSTANT, factor)]) => gates.require_zero(a.scaled_minus(factor, &c)),
                _ => gates.require_product(a, b, c),
            }
        }
        if u32::try_from(gates.signals).is_err() {
            return Err(Error::invalid("PLONK signals", "fewer than 2^32", gates.signals));
        }
        Ok(gates)
    }

    pub(super) fn len(&self) -> usize {
        self.wires[0].len()
    }

    fn require_zero(&mut self, sum: Sum<F>) {
        let (qc, [(a, ql), (b, qr), (c, qo)]) = self.shorten(sum);
        self.push([a, b, c], [F::ZERO, ql, qr, qo, qc]);
    }

    /// Requires `(ka + fa a) (kb + fb b) = kc + fc c`.
    fn require_product(&mut self, a: Sum<F>, b: Sum<F>, c: Sum<F>) {
        let [(ka, [(a, fa)]), (kb, [(b, fb)]), (kc, [(c, fc)])] =
            [a, b, c].map(|sum| self.shorten(sum));
        self.push([a, b, c], [fa * fb, fa * kb, ka * fb, -fc, ka * kb - kc]);
    }

    /// Returns a sum as its constant and `N` terms. While there are more, the first two become an
    /// addition, whose result joins the end of the queue.
    fn shorten<const N: usize>(&mut self, Sum(terms): Sum<F>) -> (F, [Term<F>; N]) {
        let mut terms = VecDeque::from(terms);
        let constant = terms.pop_front_if(|term| term.0 == CONSTANT).unwrap_or_default().1;
        while terms.len() > N {
            let [(a, fa), (b, fb)] = take(&mut terms);
            let result = self.signals as u32;
            self.signals += 1;
            self.additions.push(Addition { signals: [a, b], factors: [fa, fb] });
            self.push([a, b, result], [F::ZERO, -fa, -fb, F::ONE, F::ZERO]);
            terms.push_back((result, F::ONE));
        }
        (constant, take(&mut terms))
    }

    fn push(&mut self, signals: [u32; 3], selectors: [F; 5]) {
        self.wires.iter_mut().zip(signals).for_each(|(wire, signal)| wire.push(signal));
        self.selectors.iter_mut().zip(selectors).for_each(|(column, value)| column.push(value));
    }
}

/// Takes the first `N` terms, padded with zeros.
fn take<F: Field, const N: usize>(terms: &mut VecDeque<Term<F>>) -> [Term<F>; N] {
    [(); N].map(|()| terms.pop_front().unwrap_or((CONSTANT, F::ZERO)))
}
