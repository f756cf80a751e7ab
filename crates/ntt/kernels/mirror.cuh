// Inverse twiddles from the root's powers in bit-reversed order.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

// Within each octave of that list, the mirrored entry is minus the inverse. Entry 0 is its own.
DEVICE u32 mirrored(u32 index) { return index ^ (~0u >> 1 >> __clz(index | 1)); }

}  // namespace limbwise
