// Adds some constraints of an AIR, weighted and divided by the trace's vanishing polynomial, to
// `sums`. A thread takes a row of a domain that is twice the trace's, of 2^log_size rows.
//
// `STATEMENTS` is what `air/code.rs` generates from the functions of `Row`.
#include "cells.cuh"

using namespace limbwise;

struct Row : Cells {
    // The constraints in M31, and the others.
    QM31Sum base_sum = {};
    QM31 extension_sum = {};

    using Cells::cell;
    // A step of the trace is one along the domain's coset, which holds the even rows, and one back
    // along its conjugate. The other bits of a row are its place there, reversed.
    DEVICE M31 cell(u32 column, u32 steps) const {
        const u32 unused = 32 - log_size, place = __brev(row / 2 * 2) >> unused;
        const u32 moved = __brev((row % 2 ? place - steps : place + steps) << unused);
        return load(columns[column] + (moved / 2 * 2 + row % 2));
    }

    // The weight is a constant.
    DEVICE void take(u32 word, M31 value) { base_sum.add(constant(word), value); }
    DEVICE void take(u32 word, QM31 value) { extension_sum += constant(word) * value; }
};

// The vanishing polynomial is constant on each half of the rows.
KERNEL(THREADS)
add_constraints(Coordinates<M31> sums, const __grid_constant__ ColumnTable columns,
                const __grid_constant__ WordTable constants, M31 first_inverse, M31 second_inverse,
                u32 log_size) {
    const u32 row = thread_index();
    if (row >> log_size) return;
    Row r = {{columns, constants, row, log_size}};
    STATEMENTS
    const M31 inverse = row >> (log_size - 1) ? second_inverse : first_inverse;
    sums.set(row, sums[row] + (r.base_sum.reduce() + r.extension_sum) * inverse);
}
