// Turns a row-major matrix into a column-major one.
//
// A thread moves up to `RUN` adjacent elements of one row. Its loads therefore use whole sectors,
// and a warp's stores are coalesced, at any width and in either order of the rows.
#include "limbwise/cuda.cuh"

using namespace limbwise;

// Consecutive blocks take the same rows, so they find the sectors that they share in the cache.
// Unless `reversed_bits` is zero, row i of the result is the row whose index is i with that many
// bits reversed.
KERNEL(THREADS)
transpose(WORD* columns, const WORD* rows, u64 height, u64 width, u32 reversed_bits) {
    const u32 runs = (width + RUN - 1) / RUN;
    const u64 first = u64(blockIdx.x % runs) * RUN,
              row = u64(blockIdx.x / runs) * THREADS + threadIdx.x;
    if (row >= height) return;
    const WORD* source =
        rows + (reversed_bits ? __brevll(row) >> (64 - reversed_bits) : row) * width;
    WORD run[RUN];
    UNROLL
    for (u32 i = 0; i < RUN; i++) run[i] = first + i < width ? load(source + first + i) : 0;
    UNROLL
    for (u32 i = 0; i < RUN; i++) {
        if (first + i < width) columns[(first + i) * height + row] = run[i];
    }
}
