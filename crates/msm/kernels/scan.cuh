// A prefix sum over the THREADS threads of a block.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

// An exclusive prefix sum of `value` over the block. All threads must call it, as it has a barrier.
DEVICE u32 exclusive_scan(u32 value) {
    __shared__ u32 warp_totals[THREADS / WARP];
    const u32 lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    u32 inclusive = value;
    UNROLL
    for (u32 distance = 1; distance < WARP; distance *= 2) {
        const u32 earlier = __shfl_up_sync(ALL_LANES, inclusive, distance);
        if (lane >= distance) inclusive += earlier;
    }
    if (lane == WARP - 1) warp_totals[warp] = inclusive;
    __syncthreads();
    u32 before = inclusive - value;
    for (u32 other = 0; other < warp; other++) before += warp_totals[other];
    return before;
}

}  // namespace limbwise
