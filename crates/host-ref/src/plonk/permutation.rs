//! The permutation that encodes a circuit's copy constraints.

use ark_ff::Field;

use crate::vector;

/// Returns the values of the three permutation polynomials on the `rows` powers of `root`, as snarkjs
/// chooses them.
///
/// `wires` has the signals on the left, right and output wire of each gate, and the rows past the last
/// gate carry signal 0. Each wire gets the label of the previous wire with its signal, and the first
/// gets that of the last.
pub fn permutation<F: Field>(
    wires: &[Vec<u32>; 3],
    rows: usize,
    root: F,
    [k1, k2]: [F; 2],
) -> [Vec<F>; 3] {
    let mut labels = [F::ONE, k1, k2].map(|shift| vector::powers(shift, root, rows));
    let last_signal = wires.iter().flatten().copied().max().unwrap_or(0);
    let mut first_uses = vec![None; last_signal as usize + 1];
    for (row, wire) in (0..rows).flat_map(|row| [0, 1, 2].map(|wire| (row, wire))) {
        let signal = wires[wire].get(row).copied().unwrap_or(0);
        let (first_row, first_wire) = *first_uses[signal as usize].get_or_insert((row, wire));
        (labels[wire][row], labels[first_wire][first_row]) =
            (labels[first_wire][first_row], labels[wire][row]);
    }
    labels
}
