// The factors that scale a polynomial's coefficients: the powers of a coset shift, and 1 / n.
#pragma once

#include "limbwise/field.cuh"

namespace limbwise {

// The number of a coefficient, cut where `Scaling` needs it.
struct Term {
    u32 low, high;

    DEVICE Term(u64 index, u32 log_size, bool reversed) {
        const u32 i = reversed && log_size ? __brevll(index) >> (64 - log_size)
                                           : index & ((1ull << log_size) - 1);
        // Mirrors `low_bits` in `tables.rs`.
        const u32 low_bits =
            sizeof(Field) == 32 && log_size > 12 ? min(log_size - 12, 6u) : log_size / 2;
        low = i & ((1u << low_bits) - 1), high = i >> low_bits;
    }
};

// A coefficient's factor is the product of an entry of each table, or low[0] if there is no `high`.
struct Scaling {
    const Field *low, *high;

    DEVICE const Field& low_factor(Term term) const { return low[high ? term.low : 0]; }

    DEVICE Field factor(u64 index, u32 log_size, bool reversed) const {
        const Term term(index, log_size, reversed);
        Field factor = low_factor(term);
        if (high) factor *= Field(high[term.high]);
        return factor;
    }
};

}  // namespace limbwise
