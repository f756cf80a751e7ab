// Reductions and scans, by recursion on chunks of CHUNK elements with a thread for each.
//
// A `fold` kernel reduces each chunk to one total. The host applies the same operation to the
// totals. A `scan` kernel then finishes each chunk from its entry in them; null stands for the
// entry of an only chunk. There is always at least one chunk, so an empty vector has a total too.
#include "limbwise/field.cuh"

using namespace limbwise;

struct Chunk {
    u64 index, begin, end;

    DEVICE explicit Chunk(u64 len)
        : index(thread_index()), begin(index * CHUNK), end(min(begin + CHUNK, len)) {}
    DEVICE bool exists() const { return index == 0 || begin < end; }
};

KERNEL(THREADS) fold_sum(Field* totals, const Field* values, u64 len) {
    const Chunk chunk(len);
    if (!chunk.exists()) return;
    Field sum = Field::zero();
    for (u64 i = chunk.begin; i < chunk.end; i++) sum += Field(values[i]);
    totals[chunk.index] = sum;
}

// A zero counts as `zero_factor`.
KERNEL(THREADS) fold_product(Field* totals, const Field* values, Field zero_factor, u64 len) {
    const Chunk chunk(len);
    if (!chunk.exists()) return;
    Field product = Field::one();
    NO_UNROLL
    for (u64 i = chunk.begin; i < chunk.end; i++) {
        const Field value = values[i];
        product *= select(value.is_zero(), zero_factor, value);
    }
    totals[chunk.index] = product;
}

// Replaces each element by the product of those before it.
KERNEL(THREADS) scan_product(Field* values, const Field* products_before, u64 len) {
    const Chunk chunk(len);
    if (!chunk.exists()) return;
    Field product = products_before ? products_before[chunk.index] : Field::one();
    NO_UNROLL
    for (u64 i = chunk.begin; i < chunk.end; i++) {
        const Field value = values[i];
        values[i] = product;
        product *= value;
    }
}

// The value of each chunk as a polynomial.
KERNEL(THREADS) fold_horner(Field* totals, const Field* coefficients, Field point, u64 len) {
    const Chunk chunk(len);
    if (!chunk.exists()) return;
    Field value = Field::zero();
    NO_UNROLL
    for (u64 i = chunk.end; i > chunk.begin; i--)
        value = value * point + Field(coefficients[i - 1]);
    totals[chunk.index] = value;
}

// Replaces each coefficient by the value of those above it: synthetic division by X - point.
KERNEL(THREADS) scan_horner(Field* coefficients, const Field* values_above, Field point, u64 len) {
    const Chunk chunk(len);
    if (!chunk.exists()) return;
    Field value = values_above ? values_above[chunk.index] : Field::zero();
    NO_UNROLL
    for (u64 i = chunk.end; i > chunk.begin; i--) {
        const Field coefficient = coefficients[i - 1];
        coefficients[i - 1] = value;
        value = value * point + coefficient;
    }
}

// Montgomery's trick, given the inverse of the product of each chunk's nonzero elements.
KERNEL(THREADS) scan_inverse(Field* values, const Field* inverses, u64 len) {
    const Chunk chunk(len);
    if (chunk.begin >= chunk.end) return;
    // The inverse of the product from each element on.
    Field tails[CHUNK];
    Field running = inverses[chunk.index];
    NO_UNROLL
    for (u64 i = chunk.begin; i < chunk.end; i++) {
        const Field value = values[i];
        tails[i - chunk.begin] = running;
        if (!value.is_zero()) running *= value;
    }
    // `running` is 1 again, and now gathers the product of the elements after i.
    NO_UNROLL
    for (u64 i = chunk.end; i > chunk.begin; i--) {
        const Field value = values[i - 1];
        if (value.is_zero()) continue;
        values[i - 1] = tails[i - 1 - chunk.begin] * running;
        running *= value;
    }
}

// One thread an element.
KERNEL(THREADS) invert_each(Field* values, u64 len) {
    if (const u64 i = thread_index(); i < len) values[i] = Field(values[i]).inverse();
}
