// Adds some constraints of an AIR, weighted and divided by the trace's vanishing polynomial, to
// `sums`. A thread takes a row of a domain that is twice the trace's, of 2^log_size rows.
//
// `CONSTRAINTS` is statements that `air/code.rs` generates from the functions of `Row`. Every
// number that may differ between proofs is a parameter, so the same text serves them all.
#include "limbwise/qm31.cuh"

using namespace limbwise;

struct Row {
    const M31* const* columns;
    const QM31 *constants, *weights;
    u32 row, log_size;
    // The constraints in M31, and the others.
    QM31Sum base_sum = {};
    QM31 extension_sum = {};

    DEVICE M31 cell(u32 column) const { return load(columns[column] + row); }

    // A step of the trace is one along the domain's coset, which holds the even rows, and one back
    // along its conjugate. The other bits of a row are its place there, reversed.
    DEVICE M31 cell(u32 column, u32 steps) const {
        const u32 unused = 32 - log_size, place = __brev(row / 2 * 2) >> unused;
        const u32 moved = __brev((row % 2 ? place - steps : place + steps) << unused);
        return load(columns[column] + (moved / 2 * 2 + row % 2));
    }

    DEVICE M31 base_constant(u32 index) const { return constants[index][0]; }
    DEVICE QM31 constant(u32 index) const { return constants[index]; }

    DEVICE void constrain(u32 index, M31 value) {
        base_sum.add(weights[index], value);
        if (++unshrunk == 4) base_sum.shrink(), unshrunk = 0;
    }
    DEVICE void constrain(u32 index, QM31 value) { extension_sum += weights[index] * value; }

    u32 unshrunk = 0;
};

// The vanishing polynomial is constant on each half of the rows.
KERNEL(THREADS)
add_constraints(Coordinates<M31> sums, const M31* const* columns, const QM31* constants,
                const QM31* weights, M31 first_inverse, M31 second_inverse, u32 log_size) {
    const u32 row = thread_index();
    if (row >> log_size) return;
    Row r = {columns, constants, weights, row, log_size};
    CONSTRAINTS
    const M31 inverse = row >> (log_size - 1) ? second_inverse : first_inverse;
    sums.set(row, sums[row] + (r.base_sum.reduce() + r.extension_sum) * inverse);
}
