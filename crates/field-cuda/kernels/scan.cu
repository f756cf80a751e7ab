// Reductions and prefix scans, by recursion on chunks of CHUNK elements with one thread per chunk.
//
// A `fold` kernel reduces each chunk to a total, and the host applies the same operation to the
// totals. A `scan` kernel then finishes each chunk, starting from its entry in the scanned totals.
// With only one chunk, that pointer is null. There is always at least one chunk, so an empty vector
// also has a total.
//
// A kernel that takes `columns` works on each column of a row-major matrix of `len` elements. Its
// totals form such a matrix too.
#include "limbwise/field.cuh"

using namespace limbwise;

// The elements from `begin` to `end`, which are `stride` apart.
struct Chunk {
    u64 index, begin, end;
    u32 stride, column;

    DEVICE explicit Chunk(u64 len, u32 columns = 1)
        : index(thread_index()), stride(columns), column(u32(index) % columns) {
        const u64 row_start = (index - column) * CHUNK;
        begin = row_start + column, end = min(row_start + u64(CHUNK) * columns, len) + column;
    }
    DEVICE bool exists() const { return index < stride || begin < end; }
};

// Returns the column's point to the power CHUNK^level, at which the totals of that level are taken.
DEVICE Field point_of(const Chunk& chunk, const Field* points, u32 level) {
    static_assert(CHUNK == 8);
    Field point = points[chunk.column];
    NO_UNROLL
    for (u32 squaring = 0; squaring < 3 * level; squaring++) point = point.square();
    return point;
}

KERNEL(THREADS) fold_sum(Field* totals, const Field* values, u64 len) {
    const Chunk chunk(len);
    if (!chunk.exists()) return;
    Field sum = Field::zero();
    for (u64 i = chunk.begin; i < chunk.end; i++) sum += Field(values[i]);
    totals[chunk.index] = sum;
}

// Multiplies each chunk, with every zero replaced by `zero_factor`.
KERNEL(THREADS)
fold_product(Field* totals, const Field* values, Field zero_factor, u32 columns, u64 len) {
    const Chunk chunk(len, columns);
    if (!chunk.exists()) return;
    Field product = Field::one();
    NO_UNROLL
    for (u64 i = chunk.begin; i < chunk.end; i += chunk.stride) {
        const Field value = values[i];
        product *= select(value.is_zero(), zero_factor, value);
    }
    totals[chunk.index] = product;
}

// Computes the exclusive prefix product.
KERNEL(THREADS) scan_product(Field* values, const Field* products_before, u32 columns, u64 len) {
    const Chunk chunk(len, columns);
    if (!chunk.exists()) return;
    Field product = products_before ? products_before[chunk.index] : Field::one();
    NO_UNROLL
    for (u64 i = chunk.begin; i < chunk.end; i += chunk.stride) {
        const Field value = values[i];
        values[i] = product;
        product *= value;
    }
}

// Evaluates each chunk as a polynomial, by Horner's rule.
KERNEL(THREADS)
fold_horner(Field* totals, const Field* coefficients, const Field* points, u32 level, u32 columns,
            u64 len) {
    const Chunk chunk(len, columns);
    if (!chunk.exists()) return;
    const Field point = point_of(chunk, points, level);
    Field value = Field::zero();
    NO_UNROLL
    for (u64 i = chunk.end; i > chunk.begin; i -= chunk.stride)
        value = value * point + Field(coefficients[i - chunk.stride]);
    totals[chunk.index] = value;
}

// Synthetic division by X - point: each coefficient becomes the value of the polynomial above it.
KERNEL(THREADS)
scan_horner(Field* coefficients, const Field* values_above, const Field* points, u32 level,
            u32 columns, u64 len) {
    const Chunk chunk(len, columns);
    if (!chunk.exists()) return;
    const Field point = point_of(chunk, points, level);
    Field value = values_above ? values_above[chunk.index] : Field::zero();
    NO_UNROLL
    for (u64 i = chunk.end; i > chunk.begin; i -= chunk.stride) {
        const Field coefficient = coefficients[i - chunk.stride];
        coefficients[i - chunk.stride] = value;
        value = value * point + coefficient;
    }
}

// Finishes a batch inversion by Montgomery's trick. `inverses` has the inverse of the product of
// each chunk's nonzero elements.
KERNEL(THREADS) scan_inverse(Field* values, const Field* inverses, u64 len) {
    const Chunk chunk(len);
    if (chunk.begin >= chunk.end) return;
    // tails[i] is the inverse of the product of the chunk's elements from i onwards.
    Field tails[CHUNK];
    Field running = inverses[chunk.index];
    NO_UNROLL
    for (u64 i = chunk.begin; i < chunk.end; i++) {
        const Field value = values[i];
        tails[i - chunk.begin] = running;
        if (!value.is_zero()) running *= value;
    }
    // `running` is 1 again here, and accumulates the product of the elements after i.
    NO_UNROLL
    for (u64 i = chunk.end; i > chunk.begin; i--) {
        const Field value = values[i - 1];
        if (value.is_zero()) continue;
        values[i - 1] = tails[i - 1 - chunk.begin] * running;
        running *= value;
    }
}

// Inverts each element in its own thread.
KERNEL(THREADS) invert_each(Field* values, u64 len) {
    if (const u64 i = thread_index(); i < len) values[i] = Field(values[i]).inverse();
}
