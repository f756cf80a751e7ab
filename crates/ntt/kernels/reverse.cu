// In-place bit reversal of polynomials of 2^log_size elements.
//
// An index is split into (row, middle, column), with equally many bits at each end. The indices
// that share a middle form a *square* whose rows are contiguous in memory, and bit reversal maps
// squares to squares: L. Carter and K. S. Gatlin, "Towards an optimal bit-reversal permutation
// program" (1998).
#include "limbwise/cuda.cuh"

using namespace limbwise;

// An element of BYTES bytes, moved with the widest loads that its size allows.
struct Element {
    PIECE pieces[BYTES / sizeof(PIECE)];
};

constexpr u32 SIDE = 1 << EDGE, SQUARE = SIDE * SIDE;

DEVICE u64 reversed(u64 index, u32 bits) { return bits ? __brevll(index) >> (64 - bits) : 0; }

// One element of padding for each row of a square keeps its columns free of bank conflicts.
DEVICE Element& staged(u32 index) { return shared_memory<Element>()[index + index / SIDE]; }

// For contiguous polynomials of several squares. There is a block for each square, and the first of
// a pair exchanges both through shared memory.
KERNEL(THREADS) reverse_long(Element* values, u32 log_size) {
    const u32 middle_bits = log_size - 2 * EDGE;
    const u64 middle = blockIdx.x & ((1ull << middle_bits) - 1);
    const u64 middles[] = {middle, reversed(middle, middle_bits)};
    if (middles[0] > middles[1]) return;
    Element* polynomial = values + ((blockIdx.x - middle) << 2 * EDGE);
    const auto at = [&](u32 square, u32 i) -> Element& {
        return polynomial[u64(i / SIDE) << (log_size - EDGE) | middles[square] << EDGE | i % SIDE];
    };
    UNROLL
    for (u32 first = 0; first < SQUARE; first += THREADS) {
        const u32 i = first + threadIdx.x, to = reversed(i / SIDE, EDGE) * SIDE + i % SIDE;
        if (i < SQUARE) staged(SQUARE + to) = at(0, i), staged(to) = at(1, i);
    }
    __syncthreads();
    UNROLL
    for (u32 first = 0; first < SQUARE; first += THREADS) {
        const u32 i = first + threadIdx.x, from = i % SIDE * SIDE + reversed(i / SIDE, EDGE);
        if (i < SQUARE) at(0, i) = staged(from), at(1, i) = staged(SQUARE + from);
    }
}

// For shorter contiguous polynomials. A block takes as many as fill a square.
KERNEL(THREADS) reverse_short(Element* values, u32 log_size, u64 len) {
    Element* own = values + u64(blockIdx.x) * SQUARE;
    const u32 count = min(len - u64(blockIdx.x) * SQUARE, u64(SQUARE));
    UNROLL
    for (u32 first = 0; first < SQUARE; first += THREADS) {
        if (const u32 i = first + threadIdx.x; i < count) staged(i) = own[i];
    }
    __syncthreads();
    for (u32 i = threadIdx.x; i < count; i += THREADS)
        own[i] = staged(i >> log_size << log_size | reversed(i, log_size));
}

// For the columns of a row-major matrix, whose rows of `width` elements are swapped whole. Each
// thread takes RUN elements. Neighbouring threads take the rows of a small square, which keeps
// the accesses of a narrow matrix close together.
KERNEL(THREADS) reverse_rows(Element* values, u32 log_size, u64 width, u64 len) {
    const u32 edge = min(log_size / 2, 4u), edge_mask = (1 << edge) - 1;
    const u64 middle = ((1ull << (log_size - edge)) - 1) & ~u64(edge_mask);
    u64 ours[RUN], theirs[RUN];
    Element a[RUN], b[RUN];
    UNROLL
    for (u32 k = 0; k < RUN; k++) {
        const u64 item = (u64(blockIdx.x) * RUN + k) * THREADS + threadIdx.x, turn = item / width;
        const u64 column = turn & edge_mask, row = turn >> edge & edge_mask;
        const u64 i = row << (log_size - edge) | turn >> 2 * edge << edge | column;
        const u64 j = reversed(i, log_size);
        // Of the two threads of a pair, the one with the lower middle does the swap.
        const bool is_lower = (i & middle) == (j & middle) ? i < j : (i & middle) < (j & middle);
        ours[k] = item < len && is_lower ? item + (i - turn) * width : len;
        theirs[k] = item + (j - turn) * width;
        if (ours[k] < len) a[k] = values[ours[k]], b[k] = values[theirs[k]];
    }
    UNROLL
    for (u32 k = 0; k < RUN; k++) {
        if (ours[k] < len) values[ours[k]] = b[k], values[theirs[k]] = a[k];
    }
}
