// Sums down the steps of a trace, for four columns of 2^log_size rows that lie end to end.
//
// A thread takes a chunk of consecutive steps of one column. The chunks' totals are a shorter trace
// in the same order of rows, so the host recurses on them, and a warp's rows lie close together.
#include "limbwise/m31.cuh"
#include "steps.cuh"

using namespace limbwise;

struct Chunk {
    u32 log_size, log_chunks;
    u32 column = thread_index() >> log_chunks;
    u32 number = step_of(thread_index() - (column << log_chunks), log_chunks);

    DEVICE bool exists() const { return column < 4; }
    DEVICE u32 len() const { return 1u << (log_size - log_chunks); }
    DEVICE u64 place(u32 step) const {
        return (u64(column) << log_size) + row_of(number * len() + step, log_size);
    }
    DEVICE u32 place_of_previous() const {
        return (column << log_chunks) + row_of(number - 1, log_chunks);
    }
};

KERNEL(THREADS) total_chunks(M31* totals, const M31* values, u32 log_size, u32 log_chunks) {
    const Chunk chunk = {log_size, log_chunks};
    if (!chunk.exists()) return;
    M31 total = {};
    for (u32 step = 0; step < chunk.len(); step++) total += values[chunk.place(step)];
    totals[thread_index()] = total;
}

// Replaces each value by the sum up to it, less the column's mean for each step. That ends at zero,
// so the first chunk may start from the last. `finished` is the result for the chunks' totals, or
// null for an only chunk, and `totals` has those of the columns.
KERNEL(THREADS)
finish_chunks(M31* values, const M31* finished, const M31* totals, u32 log_size, u32 log_chunks) {
    const Chunk chunk = {log_size, log_chunks};
    if (!chunk.exists()) return;
    const M31 mean = totals[chunk.column].halved(log_size);
    M31 sum = finished ? finished[chunk.place_of_previous()] : M31{};
    for (u32 step = 0; step < chunk.len(); step++) {
        M31& value = values[chunk.place(step)];
        value = sum += value - mean;
    }
}
