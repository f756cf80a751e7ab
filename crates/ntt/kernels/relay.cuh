// Two passes of as many tiles as the grid has blocks, in one launch.
//
// A block draws tiles of the first pass until none is left, waits for all of them to be done, and
// then takes its own tile of the second. It waits only for blocks that are running, so the card may
// start them in any order, and need not hold them all at once.
#pragma once

namespace limbwise {

// All threads of a block make each call. Each holds a barrier.
class Relay {
  public:
    // `tallies` are the stream's, and `mailbox` is a word of shared memory.
    DEVICE Relay(u32* tallies, u32* mailbox)
        : drawn(tallies), done(tallies + 1), mailbox(mailbox) {}

    // A tile of the first pass, or else a number past them. It reports the block's last tile as
    // done.
    DEVICE u32 draw(bool has_finished_one) const {
        if (has_finished_one) __syncthreads();
        if (threadIdx.x == 0) {
            const u32 tile = atomicInc(drawn, most());
            if (has_finished_one) release_increment(done, most());
            *mailbox = tile;
        }
        __syncthreads();
        return *mailbox;
    }

    DEVICE void await_first_pass() const {
        if (threadIdx.x == 0) {
            while (acquire(done) < gridDim.x) {
            }
            atomicInc(done, most());
        }
        __syncthreads();
    }

  private:
    // Both tallies count each tile and each block once, and so wrap to zero at the last step.
    static DEVICE u32 most() { return 2 * gridDim.x - 1; }

    u32 *drawn, *done, *mailbox;
};

}  // namespace limbwise
