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
    u32 merges, inverse, scales;

    DEVICE u32 index(u32 local) const {
        const u32 below = blockIdx.x & ((1 << gap) - 1), column = local & ((1 << columns) - 1);
        return (blockIdx.x - below) << tile_bits | (local - column) << gap | below << columns |
               column;
    }
};

KERNEL(MOST_THREADS)
transform(Field* values, const Field* twiddles, const Field* scale_low, const Field* scale_high,
          Pass pass) {
    const u32 tile = 1 << pass.tile_bits, in_transform = (1 << pass.log_size) - 1;
    Field *x = shared_memory<Field>(), *heap = x + tile;

    NO_UNROLL
    for (u32 local = threadIdx.x; local < tile; local += blockDim.x) {
        const u32 index = pass.index(local);
        const Field value = values[index < pass.len ? index : 0];
        if (local < tile >> pass.columns) {
            const u32 bit = pass.tile_bits - 32 + __clz(local | 1);
            const u32 entry =
                (pass.index((local << bit << 1) % tile) & in_transform) >> (bit + pass.gap) >> 1;
            const Field twiddle = twiddles[pass.inverse ? mirrored(entry) : entry];
            heap[local] = pass.inverse && entry ? -twiddle : twiddle;
        }
        x[local] = value;
    }

    const auto scale = [&] {
        NO_UNROLL
        for (u32 local = threadIdx.x; local < tile; local += blockDim.x)
            x[local] *= Scaling{scale_low, scale_high}.factor(pass.index(local), pass.log_size,
                                                              pass.merges != pass.inverse);
    };
    if (pass.scales && !pass.inverse) scale();
    __syncthreads();

    NO_UNROLL
    for (u32 done = 0; done < pass.layers; done++) {
        const u32 bit = pass.columns + (pass.merges ? done : pass.layers - 1 - done);
        NO_UNROLL
        for (u32 pair = threadIdx.x; pair < tile / 2; pair += blockDim.x) {
            const u32 low = pair + (pair >> bit << bit), high = low + (1 << bit);
            const Field twiddle = heap[(tile / 2 + pair) >> bit], a = x[low], b = x[high];
            if (pass.merges) {
                x[low] = a + b, x[high] = (a - b) * twiddle;
            } else {
                const Field product = b * twiddle;
                x[low] = a + product, x[high] = a - product;
            }
        }
        __syncthreads();
    }

    if (pass.scales && pass.inverse) scale();
    NO_UNROLL
    for (u32 local = threadIdx.x; local < tile; local += blockDim.x) {
        if (const u32 index = pass.index(local); index < pass.len) values[index] = Field(x[local]);
    }
}
