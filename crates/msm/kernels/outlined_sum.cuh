// The sum of two points as a call. A kernel that inlined it in many places would compile slowly.
#pragma once

#include "limbwise/curve.cuh"

namespace limbwise {

OUTLINED Xyzz outlined_sum(Xyzz a, Xyzz b) {
    a += b;
    return a;
}

}  // namespace limbwise
