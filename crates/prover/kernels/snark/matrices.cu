// Multiplies a sparse matrix in CSR form by a batch of `count` interleaved vectors, and checks the
// rows of an R1CS.
#include "limbwise/field.cuh"

using namespace limbwise;

// One thread computes each of `len` sums: one segment for one vector. A segment is a range of
// consecutive terms of one row. Term t is factors[t] * vector[signals[t]], or just vector[t] if
// both of those pointers are null.
KERNEL(THREADS)
sum_segments(Field* sums,
             const u32* starts,  // [len / count + 1]
             const u32* signals, const Field* factors, const Field* vectors, u32 count, u64 len) {
    const u64 i = thread_index(), segment = i / count;
    if (i >= len) return;
    const Field* vector = vectors + i % count;
    Field sum = Field::zero();
    NO_UNROLL
    for (u32 term = starts[segment], end = starts[segment + 1]; term < end; term++) {
        const Field value = vector[u64(signals ? signals[term] : term) * count];
        sum += factors ? value * Field(factors[term]) : value;
    }
    sums[i] = sum;
}

struct Products {
    const Field *a, *b, *c;
};

// Lowers each of `firsts` to the first row in which that vector's a * b differs from c, with one
// thread for each of `len` products. The caller initialises `firsts` to the largest u32.
KERNEL(THREADS) find_failing_rows(u32* firsts, Products rows, u32 count, u64 len) {
    const u64 i = thread_index();
    if (i < len && Field(rows.a[i]) * Field(rows.b[i]) != Field(rows.c[i]))
        atomicMin(firsts + i % count, u32(i / count));
}
