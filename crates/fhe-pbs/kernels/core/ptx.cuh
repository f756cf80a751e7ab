// All of the crate's inline PTX. Each instruction has a portable fallback, for the emulator and for
// older GPUs.
#pragma once

#include "limbwise/warps.cuh"

namespace limbwise {

// A warp-wide MMA, sums += a * b, where a is 16 x 8 doubles and b is 8 x 8 doubles.
//
// Lane 4g + t holds column t of rows g and g + 8 of a, then column t + 4 of those rows, and rows t
// and t + 4 of column g of b. Its sums are columns 2t and 2t + 1 of row g, followed by the same
// columns of row g + 8.
DEVICE void portable_mma_f64(double (&sums)[4], const double (&a)[4], double2 b) {
    __shared__ double all_a[512][4], all_b[512][2];
    for (u32 i = 0; i < 4; i++) all_a[threadIdx.x][i] = a[i];
    all_b[threadIdx.x][0] = b.x, all_b[threadIdx.x][1] = b.y;
    __syncwarp();
    const u32 warp = threadIdx.x / WARP * WARP, g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
    for (u32 i = 0; i < 4; i++) {
        for (u32 k = 0; k < 8; k++) {
            sums[i] = __fma_rn(all_a[warp + 4 * g + k % 4][k / 4 * 2 + i / 2],
                               all_b[warp + 4 * (2 * t + i % 2) + k % 4][k / 4], sums[i]);
        }
    }
    __syncwarp();
}

DEVICE void mma_f64(double (&sums)[4], const double (&a)[4], double2 b) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b.x), "d"(b.y));
#else
    portable_mma_f64(sums, a, b);
#endif
}

// Asynchronous bulk copies (TMA) from global to shared memory, one at a time, tracked by an
// mbarrier. The object lives in shared memory. One thread initialises it and starts each copy, and
// a barrier must follow before any thread waits.
class BulkCopy {
  public:
#if __CUDA_ARCH__ >= 900
    DEVICE void init() {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                     :
                     : "r"(address(this))
                     : "memory");
    }

    // A proxy fence, which lets the copies read the global writes that this thread has observed
    // during the launch.
    static DEVICE void fence_global() { asm volatile("fence.proxy.async.global;" ::: "memory"); }

    DEVICE void start(void* to, const void* from, u32 bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;"
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, "
            "[%0];"
            :
            : "r"(address(this)), "r"(address(to)), "l"(from), "r"(bytes)
            : "memory");
    }

    // Waits for a copy to complete. Copies are numbered from zero.
    DEVICE void wait(u32 copy) {
        asm volatile(
            "{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;"
            "@!done bra again; }"
            :
            : "r"(address(this)), "r"(copy % 2)
            : "memory");
    }

  private:
    static DEVICE u32 address(const void* shared) { return __cvta_generic_to_shared(shared); }

    u64 barrier;
#else
    DEVICE void init() {}
    static DEVICE void fence_global() {}
    DEVICE void start(void* to, const void* from, u32 bytes) { memcpy(to, from, bytes); }
    DEVICE void wait(u32) {}
#endif
};

// An optimisation barrier: it returns `word`, and hides from the compiler how it was computed.
DEVICE u32 opaque(u32 word) {
    asm("" : "+r"(word));
    return word;
}

// ptxas moves no instruction across `pmevent`, which otherwise only signals an event to profilers.
DEVICE void scheduling_barrier() {
#ifndef LIMBWISE_EMULATOR
    asm volatile("pmevent 0;" ::: "memory");
#endif
}

constexpr u32 CACHE_LINE = 128;

// Prefetches one cache line of global memory into L2.
DEVICE void prefetch_l2(const void* address) {
#ifndef LIMBWISE_EMULATOR
    asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
#endif
}

}  // namespace limbwise
