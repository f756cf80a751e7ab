// Operations that whole warps run together: int8 matrix products (MMAs) on the tensor cores, and
// barriers among some of a block's warps. Each has a portable twin for the emulator.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

// The type of the bytes of an MMA's second factor. Those of the first are always unsigned.
enum class Bytes { Signed, Unsigned };

// A warp-wide MMA, sums += a * b, where a is 16 x 32 bytes and b is 32 x 8 bytes.
//
// Lane 4g + t holds the t-th eight bytes of row g of a in (a.x, a.z), those of row g + 8 in (a.y,
// a.w), and those of column g of b. Its sums are columns 2t and 2t + 1 of row g, followed by the
// same columns of row g + 8.
template <Bytes B>
DEVICE void portable_mma_int8(int (&sums)[4], uint4 a, uint2 b) {
    __shared__ uint4 all_a[1024];
    __shared__ uint2 all_b[1024];
    all_a[threadIdx.x] = a;
    all_b[threadIdx.x] = b;
    __syncwarp();
    const u32 warp = threadIdx.x / WARP * WARP, g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
    for (u32 i = 0; i < 4; i++) {
        for (u32 quarter = 0; quarter < 4; quarter++) {
            const uint4 rows = all_a[warp + 4 * g + quarter];
            const uint2 column = all_b[warp + 4 * (2 * t + i % 2) + quarter];
            u64 x = i < 2 ? u64(rows.z) << 32 | rows.x : u64(rows.w) << 32 | rows.y;
            u64 y = u64(column.y) << 32 | column.x;
            for (; x && y; x >>= 8, y >>= 8) {
                const int byte = B == Bytes::Signed ? static_cast<signed char>(y) : int(y & 255);
                sums[i] += int(x & 255) * byte;
            }
        }
    }
    __syncwarp();
}

template <Bytes B>
DEVICE void mma_int8(int (&sums)[4], uint4 a, uint2 b) {
#ifdef LIMBWISE_EMULATOR
    portable_mma_int8<B>(sums, a, b);
#else
#define LIMBWISE_MMA(type)                                                \
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8." type                  \
        ".s32 "                                                           \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])      \
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y))
    if constexpr (B == Bytes::Signed) {
        LIMBWISE_MMA("s8");
    } else {
        LIMBWISE_MMA("u8");
    }
#undef LIMBWISE_MMA
#endif
}

// The MMA of half the depth, on unsigned bytes: a lane holds only four bytes of each row and
// column.
DEVICE void half_mma_int8(int (&sums)[4], uint2 a, u32 b) {
#ifdef LIMBWISE_EMULATOR
    portable_mma_int8<Bytes::Unsigned>(sums, {a.x, a.y, 0, 0}, {b, 0});
#else
    asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(b));
#endif
}

// A named barrier for each group of COUNT consecutive threads. All groups of a block must call it
// equally often, because the emulator synchronises the whole block.
template <u32 COUNT>
DEVICE void sync_group() {
#ifdef LIMBWISE_EMULATOR
    __syncthreads();
#else
    asm volatile("bar.sync %0, %1;" : : "r"(1 + threadIdx.x / COUNT), "n"(COUNT) : "memory");
#endif
}

}  // namespace limbwise
