// Sums of QM31 values over a whole grid.
#pragma once

#include "limbwise/qm31.cuh"

namespace limbwise {

// Starts from zero. The host reduces its coordinates; they have room for 2^33 warps.
struct Total {
    u64 coordinates[4];

    // All lanes of a warp must call it.
    DEVICE void add(QM31 term) {
        UNROLL
        for (int k = 0; k < 4; k++) {
            M31 sum = term[k];
            UNROLL
            for (u32 lanes = 1; lanes < WARP; lanes *= 2)
                sum += {__shfl_xor_sync(ALL_LANES, sum.value, lanes)};
            if (threadIdx.x % WARP == 0) atomicAdd(coordinates + k, u64(sum.value));
        }
    }
};

}  // namespace limbwise
