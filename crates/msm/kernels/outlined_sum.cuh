// The sum of two points as a call, for kernels that add in many places and would be slow to compile.
#pragma once

#include "limbwise/curve.cuh"

namespace limbwise {

OUTLINED Xyzz outlined_sum(Xyzz a, Xyzz b) {
    a += b;
    return a;
}

}  // namespace limbwise
