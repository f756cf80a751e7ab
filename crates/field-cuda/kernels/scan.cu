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

constexpr u32 CHUNK = 1 << CHUNK_BITS;

// This thread's chunk, copied to shared memory. All threads of a block load and store together.
class Chunk {
  public:
    const u64 index = thread_index();
    const u32 column;

    DEVICE Chunk(const Field* values, u64 len, u32 columns = 1)
        : column(u32(index) % columns), columns(columns), len(len) {
        for_each_copy([&](Field& staged, u64 i) { staged = values[i]; });
        __syncthreads();
    }

    DEVICE void store(Field* values) const {
        __syncthreads();
        for_each_copy([&](const Field& staged, u64 i) { values[i] = staged; });
    }

    DEVICE bool exists() const { return index < columns || begin() < len; }
    DEVICE u32 size() const {
        const u64 rest = len - min(begin() - column, len);
        return rest >= u64(CHUNK) * columns ? CHUNK : rest / columns;
    }
    DEVICE Field& operator[](u32 k) const { return staged(threadIdx.x * CHUNK + k); }

  private:
    const u32 columns;
    const u64 len;

    DEVICE u64 begin() const { return (index - column) * CHUNK + column; }

    // One element of padding for each chunk avoids bank conflicts.
    static DEVICE Field& staged(u32 i) { return shared_memory<Field>()[i + i / CHUNK]; }

    // Neighbouring threads copy neighbouring elements. In a matrix those belong to their own
    // chunks, and in a vector to other threads' chunks.
    template <class Copy>
    DEVICE void for_each_copy(Copy copy) const {
        const bool is_vector = columns == 1;
        const u64 first = is_vector ? (index - threadIdx.x) * CHUNK + threadIdx.x : begin();
        const u64 stride = is_vector ? blockDim.x : columns;
        UNROLL
        for (u32 k = 0; k < CHUNK; k++) {
            const u32 slot = is_vector ? k * blockDim.x + threadIdx.x : threadIdx.x * CHUNK + k;
            if (first + k * stride < len) copy(staged(slot), first + k * stride);
        }
    }
};

// Returns the column's point to the power CHUNK^level, at which the totals of that level are taken.
DEVICE Field point_of(const Chunk& chunk, const Field* points, u32 level) {
    Field point = points[chunk.column];
    NO_UNROLL
    for (u32 squaring = 0; squaring < CHUNK_BITS * level; squaring++) point = point.square();
    return point;
}

KERNEL(THREADS) fold_sum(Field* totals, const Field* values, u64 len) {
    const Chunk chunk(values, len);
    Field sum = Field::zero();
    for (u32 k = chunk.size(); k-- > 0;) sum += chunk[k];
    if (chunk.exists()) totals[chunk.index] = sum;
}

// Multiplies each chunk, with every zero replaced by `zero_factor`.
KERNEL(THREADS)
fold_product(Field* totals, const Field* values, Field zero_factor, u32 columns, u64 len) {
    const Chunk chunk(values, len, columns);
    Field product = Field::one();
    NO_UNROLL
    for (u32 k = chunk.size(); k-- > 0;) {
        const Field value = chunk[k];
        product *= select(value.is_zero(), zero_factor, value);
    }
    if (chunk.exists()) totals[chunk.index] = product;
}

// Computes the exclusive prefix product.
KERNEL(THREADS) scan_product(Field* values, const Field* products_before, u32 columns, u64 len) {
    const Chunk chunk(values, len, columns);
    Field product = products_before && chunk.exists() ? products_before[chunk.index] : Field::one();
    NO_UNROLL
    for (u32 k = 0, size = chunk.size(); k < size; k++) {
        const Field value = chunk[k];
        chunk[k] = product;
        product *= value;
    }
    chunk.store(values);
}

// Evaluates each chunk as a polynomial, by Horner's rule.
KERNEL(THREADS)
fold_horner(Field* totals, const Field* coefficients, const Field* points, u32 level, u32 columns,
            u64 len) {
    const Chunk chunk(coefficients, len, columns);
    const Field point = point_of(chunk, points, level);
    Field value = Field::zero();
    NO_UNROLL
    for (u32 k = chunk.size(); k-- > 0;) value = value * point + Field(chunk[k]);
    if (chunk.exists()) totals[chunk.index] = value;
}

// Synthetic division by X - point: each coefficient becomes the value of the polynomial above it.
KERNEL(THREADS)
scan_horner(Field* coefficients, const Field* values_above, const Field* points, u32 level,
            u32 columns, u64 len) {
    const Chunk chunk(coefficients, len, columns);
    const Field point = point_of(chunk, points, level);
    Field value = values_above && chunk.exists() ? values_above[chunk.index] : Field::zero();
    NO_UNROLL
    for (u32 k = chunk.size(); k-- > 0;) {
        const Field coefficient = chunk[k];
        chunk[k] = value;
        value = value * point + coefficient;
    }
    chunk.store(coefficients);
}

// Finishes a batch inversion by Montgomery's trick. `inverses` has the inverse of the product of
// each chunk's nonzero elements.
KERNEL(THREADS) scan_inverse(Field* values, const Field* inverses, u64 len) {
    const Chunk chunk(values, len);
    const u32 size = chunk.size();
    // tails[k] is the inverse of the product of the chunk's elements from k onwards.
    Field tails[CHUNK];
    Field running = size ? inverses[chunk.index] : Field::one();
    NO_UNROLL
    for (u32 k = 0; k < size; k++) {
        const Field value = chunk[k];
        tails[k] = running;
        if (!value.is_zero()) running *= value;
    }
    // `running` is 1 again here, and accumulates the product of the elements after k.
    NO_UNROLL
    for (u32 k = size; k-- > 0;) {
        const Field value = chunk[k];
        if (value.is_zero()) continue;
        chunk[k] = tails[k] * running;
        running *= value;
    }
    chunk.store(values);
}

// Inverts each element in its own thread.
KERNEL(THREADS) invert_each(Field* values, u64 len) {
    if (const u64 i = thread_index(); i < len) values[i] = Field(values[i]).inverse();
}
