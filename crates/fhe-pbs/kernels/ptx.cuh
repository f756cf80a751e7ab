// The crate's only inline PTX, and its portable twins.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

// A warp's sums += a * b, for 16 x 32 unsigned bytes a and 32 x 8 signed bytes b.
//
// Lane 4g + t holds the t-th eight bytes of row g of a in (a.x, a.z), of row g + 8 in (a.y, a.w),
// and of column g of b. Its sums are columns 2t and 2t + 1 of row g, then those of row g + 8.
DEVICE void portable_byte_product(int (&sums)[4], uint4 a, uint2 b) {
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
            for (; x && y; x >>= 8, y >>= 8) sums[i] += int(x & 255) * static_cast<signed char>(y);
        }
    }
    __syncwarp();
}

DEVICE void byte_product(int (&sums)[4], uint4 a, uint2 b) {
#ifdef LIMBWISE_EMULATOR
    portable_byte_product(sums, a, b);
#else
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#endif
}

constexpr u32 CACHE_LINE = 128;

// Asks for a line of global memory to be in L2 soon.
DEVICE void prefetch(const void* address) {
#ifndef LIMBWISE_EMULATOR
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

}  // namespace limbwise
