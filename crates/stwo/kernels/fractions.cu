// Adds up some logup fractions of an AIR along each row, and writes each sum so far as a column.
// A thread takes a row of the trace.
//
// `STATEMENTS` is what `air/code.rs` generates from the functions of `Row`.
#include "cells.cuh"
#include "steps.cuh"

using namespace limbwise;

struct Row : Cells {
    // Four coordinate columns for each fraction of the AIR, end to end.
    M31* sums;
    u32 first;
    QM31 sum = {};
    bool met_zero = false;

    using Cells::cell;
    DEVICE M31 cell(u32 column, u32 steps) const {
        return load(columns[column] + row_of(step_of(row, log_size) + steps, log_size));
    }

    DEVICE Coordinates<M31> sums_up_to(u32 fraction) const {
        const auto column = [&](int k) { return sums + ((4 * u64(fraction) + k) << log_size); };
        return {{column(0), column(1), column(2), column(3)}};
    }

    template <class Numerator, class Denominator>
    DEVICE void take(u32 index, Numerator numerator, Denominator denominator) {
        met_zero |= denominator.is_zero();
        sum = sum + numerator * denominator.inverse();
        sums_up_to(first + index).set(row, sum);
    }
};

// The fractions before `first` have their columns already. `met_zero` becomes one if a denominator
// is zero.
KERNEL(THREADS)
add_fractions(M31* sums, M31* met_zero, const M31* const* columns, const QM31* constants, u32 first,
              u32 log_size) {
    const u32 row = thread_index();
    if (row >> log_size) return;
    Row r = {{columns, constants, row, log_size}, sums, first};
    if (first > 0) r.sum = r.sums_up_to(first - 1)[row];
    STATEMENTS
    if (r.met_zero) *met_zero = M31::one();
}
