// One pass of a transform that is too short to keep the card busy, over any field. The networks and
// the list of twiddles are those of `butterflies.cu`.
//
// Such a transform takes as long as its longest chain of waits. So a thread has as few butterflies
// as can be, all twiddles come from memory at once, and the code is too short to wait for.
//
// A block keeps a tile in shared memory, and after it the tile's twiddles as a binary heap. The
// tile's index has the lowest `columns` bits of the whole index, and then skips `gap` bits.
#include "limbwise/mirror.cuh"
#include "limbwise/scaling.cuh"

using namespace limbwise;

// Mirrors `Pass` in `short.rs`.
struct Pass {
    u32 len, log_size;
    u32 tile_bits, columns, gap, layers;
    u32 inverse, scales;

    DEVICE u32 index(u32 local) const {
        const u32 below = blockIdx.x & ((1 << gap) - 1), column = local & ((1 << columns) - 1);
        return (blockIdx.x - below) << tile_bits | (local - column) << gap | below << columns |
               column;
    }
};

// The padding puts neighbouring elements of 32 bytes in different banks.
struct alignas(Field) Slot {
    char bytes[sizeof(Field) + (sizeof(Field) % 32 ? 0 : 16)];

    DEVICE Field& operator*() { return *reinterpret_cast<Field*>(bytes); }
};

// This thread's items among `len`, of which it has at most `Most`.
template <u32 Most = MOST_OWN, class Visit>
DEVICE void each_own(u32 len, Visit visit) {
    UNROLL
    for (u32 k = 0; k < Most; k++) {
        const u32 item = k * blockDim.x + threadIdx.x;
        if (item >= len) return;
        visit(item, k);
    }
}

// A thread asks for all that it loads before it waits for any.
DEVICE void fetch(Slot* x, Slot* heap, const Field* values, const Field* twiddles,
                  const Pass& pass) {
    const u32 tile = 1 << pass.tile_bits, nodes = tile >> pass.columns;
    Field own_values[MOST_OWN], own_twiddles[MOST_OWN];
    u32 entries[MOST_OWN];
    each_own(nodes, [&](u32 node, u32 k) {
        const u32 bit = pass.tile_bits - 32 + __clz(node | 1);
        const u32 row = pass.index(node << bit << 1 & (tile - 1)) & ((1 << pass.log_size) - 1);
        entries[k] = row >> (bit + pass.gap) >> 1;
        own_twiddles[k] = twiddles[pass.inverse ? mirrored(entries[k]) : entries[k]];
    });
    each_own(tile, [&](u32 local, u32 k) {
        own_values[k] = values[min(pass.index(local), pass.len - 1)];
    });
    each_own(nodes, [&](u32 node, u32 k) {
        *heap[node] = pass.inverse && entries[k] ? -own_twiddles[k] : own_twiddles[k];
    });
    each_own(tile, [&](u32 local, u32 k) { *x[local] = own_values[k]; });
}

DEVICE void scale(Slot* x, Scaling scaling, bool reversed, const Pass& pass) {
    NO_UNROLL
    for (u32 local = threadIdx.x; local < 1 << pass.tile_bits; local += blockDim.x)
        *x[local] *= scaling.factor(pass.index(local), pass.log_size, reversed);
}

template <bool Split>
DEVICE void layers(Slot* x, Slot* heap, const Pass& pass) {
    const u32 pairs = 1 << (pass.tile_bits - 1), top = pass.columns + pass.layers - 1;
    NO_UNROLL
    for (u32 bit = Split ? top : pass.columns; bit - pass.columns < pass.layers;
         bit += Split ? -1 : 1) {
        // The twiddle of a transform's top layer is 1. Only a long product is worth the test.
        const bool multiplies = sizeof(Field) <= 8 || bit + pass.gap + 1 < pass.log_size;
        each_own<MOST_OWN / 2>(pairs, [&](u32 pair, u32) {
            const u32 low = pair + (pair & ~0u << bit), high = low + (1 << bit);
            const Field twiddle = *heap[(pairs + pair) >> bit];
            Field a = *x[low], b = *x[high];
            if (Split && multiplies) b *= twiddle;
            *x[low] = a + b;
            b = a - b;
            if (!Split && multiplies) b *= twiddle;
            *x[high] = b;
        });
        __syncthreads();
    }
}

template <bool Split>
DEVICE void run(Field* values, const Field* twiddles, Scaling scaling, const Pass& pass) {
    const u32 tile = 1 << pass.tile_bits;
    Slot *x = shared_memory<Slot>(), *heap = x + tile;
    fetch(x, heap, values, twiddles, pass);
    if (pass.scales && !pass.inverse) scale(x, scaling, !Split, pass);
    __syncthreads();
    layers<Split>(x, heap, pass);
    if (pass.scales && pass.inverse) scale(x, scaling, Split, pass);
    each_own(tile, [&](u32 local, u32) {
        if (const u32 index = pass.index(local); index < pass.len) values[index] = Field(*x[local]);
    });
}

#define PASS(name, SPLIT)                                                                       \
    KERNEL(MOST_THREADS)                                                                        \
    name(Field* values, const Field* twiddles, const Field* scale_low, const Field* scale_high, \
         const Pass pass) {                                                                     \
        run<SPLIT>(values, twiddles, {scale_low, scale_high}, pass);                            \
    }

PASS(split_short, true)
PASS(merge_short, false)
