// Adds up some logup fractions of an AIR along each row, and writes each sum so far as a column.
// A thread takes a row of the trace.
//
// `STATEMENTS` is what `air/code.rs` generates from the functions of `Row`.
#include "cells.cuh"
#include "steps.cuh"

using namespace limbwise;

DEVICE Inverse<M31> deferred_inverse(M31 value) { return {M31::one(), value}; }
DEVICE Inverse<QM31> deferred_inverse(QM31 value) { return value.deferred_inverse(); }

// Each fraction as a QM31 value over a norm.
template <class Numerator, class Denominator, class... Others>
ALWAYS_INLINE void defer(Inverse<QM31>* to, Numerator numerator, Denominator denominator,
                         Others... others) {
    const auto [conjugates, norm] = deferred_inverse(denominator);
    *to = {QM31::from(conjugates * numerator), norm};
    if constexpr (sizeof...(Others) > 0) defer(to + 1, others...);
}

// Divides each by its norm, unless one of those is zero.
template <u32 Count>
ALWAYS_INLINE bool divide(Inverse<QM31> (&fractions)[Count]) {
    M31 before[Count + 1] = {M31::one(), fractions[0].norm};
    UNROLL
    for (u32 i = 1; i < Count; i++) before[i + 1] = before[i] * fractions[i].norm;
    M31 inverse = before[Count].inverse();
    UNROLL
    for (int i = Count - 1; i >= 0; i--) {
        fractions[i].conjugates = fractions[i].conjugates * (i ? inverse * before[i] : inverse);
        inverse *= fractions[i].norm;
    }
    return !before[Count].is_zero();
}

struct Row : Cells {
    // Four coordinate columns for each fraction of the AIR, end to end.
    M31* sums;
    // The first fraction that has no columns yet.
    u32 next;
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

    // The numerator and the denominator of each of a few fractions, which share an inversion.
    template <class... Values>
    ALWAYS_INLINE void take(Values... values) {
        constexpr u32 COUNT = sizeof...(Values) / 2;
        Inverse<QM31> fractions[COUNT];
        defer(fractions, values...);
        met_zero |= !divide(fractions);
        UNROLL
        for (const auto& fraction : fractions)
            sums_up_to(next++).set(row, sum += fraction.conjugates);
    }
};

// The fractions before `first` have their columns already. `met_zero` becomes one if a denominator
// is zero.
KERNEL(THREADS)
add_fractions(M31* sums, M31* met_zero, const __grid_constant__ ColumnTable columns,
              const __grid_constant__ WordTable constants, u32 first, u32 log_size) {
    const u32 row = thread_index();
    if (row >> log_size) return;
    Row r = {{columns, constants, row, log_size}, sums, first};
    if (first > 0) r.sum = r.sums_up_to(first - 1)[row];
    STATEMENTS
    if (r.met_zero) *met_zero = M31::one();
}
