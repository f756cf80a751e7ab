// Two passes of as many tiles as the grid has blocks, in one launch.
//
// A block draws tiles of the first pass until none is left, waits for all of them to be done, and
// then takes its own tile of the second. It waits only for blocks that are running, so the card may
// start them in any order, and need not hold them all at once.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

// Calls `run(is_second_pass, tile, await)`, which must call `await()` before it reads what the
// first pass wrote. `tallies` are the stream's, or null if there is only the second pass. It takes
// the first word of shared memory.
template <class Run>
DEVICE void relay(u32* tallies, Run run) {
    // They are far apart, so that waiting for one does not hold up the other. Each counts every
    // tile and every block once, and so wraps to zero at the last step.
    constexpr u32 DRAWN = 0, DONE = 64;
    const u32 tiles = gridDim.x, most = 2 * tiles - 1;
    u32& mailbox = *shared_memory<u32>();
    NO_UNROLL
    for (bool has_done_one = false;; has_done_one = true) {
        if (tallies && threadIdx.x == 0) {
            const u32 drawn = atomicInc(tallies + DRAWN, most);
            if (has_done_one) release_increment(tallies + DONE, most);
            mailbox = drawn;
        }
        __syncthreads();
        const u32 drawn = tallies ? mailbox : tiles;
        const bool second = drawn >= tiles;
        run(second, second ? blockIdx.x : drawn, [&] {
            if (!tallies || !second) return;
            if (threadIdx.x == 0) {
                while (acquire(tallies + DONE) < tiles) {
                }
                atomicInc(tallies + DONE, most);
            }
            __syncthreads();
        });
        if (second) return;
        __syncthreads();
    }
}

}  // namespace limbwise
