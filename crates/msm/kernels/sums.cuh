// The helpers that `accumulate.cu` and `pairs.cu` share.
#pragma once

#include "limbwise/curve.cuh"
#include "limbwise/entry.cuh"

namespace limbwise {

DEVICE Affine signed_as(Term term, const Affine& point) {
    return {point.x, negated_if(term.negative(), point.y)};
}

// The places of the segments' sums.
struct Sums {
    Xyzz *buckets, *partial;

    DEVICE Xyzz& operator[](const Segment& segment) const {
        return (segment.is_partial ? partial : buckets)[segment.destination];
    }
};

// The code of one point addition is larger than the instruction cache. Warps that run in lockstep
// share their cache misses. A thread that has exited does not block the barrier.
DEVICE void run_in_lockstep() { __syncthreads(); }

}  // namespace limbwise
