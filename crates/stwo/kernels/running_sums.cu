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
    // Calls `visit(place, value)` for each step. Many values are loaded at once.
    template <class Visit>
    DEVICE void walk(const M31* values, Visit visit) const {
        constexpr u32 AT_ONCE = 16;
        for (u32 first = 0; first < len(); first += AT_ONCE) {
            M31 loaded[AT_ONCE];
            UNROLL
            for (u32 i = 0; i < AT_ONCE; i++) loaded[i] = values[place(min(first + i, len() - 1))];
            UNROLL
            for (u32 i = 0; i < AT_ONCE; i++) {
                if (first + i < len()) visit(place(first + i), loaded[i]);
            }
        }
    }
    DEVICE u32 place_of_previous() const {
        return (column << log_chunks) + row_of(number - 1, log_chunks);
    }
};

KERNEL(THREADS) total_chunks(M31* totals, const M31* values, u32 log_size, u32 log_chunks) {
    const Chunk chunk = {log_size, log_chunks};
    if (!chunk.exists()) return;
    M31 total = {};
    chunk.walk(values, [&](u64, M31 value) { total += value; });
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
    chunk.walk(values, [&](u64 place, M31 value) { values[place] = sum += value - mean; });
}
