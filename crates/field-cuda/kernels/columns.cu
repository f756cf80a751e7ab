// Columns of M31 and QM31 values. Most kernels want a thread for each of `len` rows.
#include "limbwise/qm31.cuh"
#include "limbwise/rows.cuh"

using namespace limbwise;

KERNEL(THREADS) interleave(QM31* values, Coordinates<const M31> coordinates, u64 len) {
    if (const u64 row = thread_index(); row < len) values[row] = coordinates[row];
}

KERNEL(THREADS) deinterleave(Coordinates<M31> coordinates, const QM31* values, u64 len) {
    if (const u64 row = thread_index(); row < len) coordinates.set(row, values[row]);
}

// It seldom writes, so a thread takes `REDUCED_EACH` rows, to keep memory busy.
KERNEL(THREADS) reduce(M31* words, u64 len) {
    const u64 first = u64(blockIdx.x) * THREADS * REDUCED_EACH + threadIdx.x;
    u32 values[REDUCED_EACH];
    UNROLL
    for (u32 i = 0; i < REDUCED_EACH; i++)
        values[i] = first + i * THREADS < len ? words[first + i * THREADS].value : 0;
    UNROLL
    for (u32 i = 0; i < REDUCED_EACH; i++) {
        if (values[i] >= M31::P) words[first + i * THREADS] = M31::from_word(values[i]);
    }
}

// `terms` has len / 2^log_ratio rows, and two at least unless the ratio is 1.
KERNEL(THREADS)
add_lifted(Coordinates<M31> sums, Coordinates<const M31> terms, u32 log_ratio, u64 len) {
    const u64 row = thread_index();
    if (row < len) sums.set(row, sums[row] + terms[log_ratio ? lifted_row(row, log_ratio) : row]);
}
