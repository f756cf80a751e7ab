// The steps of a trace, among the 2^log_size rows of its canonic domain in bit-reversed order.
//
// Even steps run forwards through the domain's first half, and odd steps backwards through its
// second.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

DEVICE u32 reversed(u32 index, u32 bits) { return bits ? __brev(index) >> (32 - bits) : 0; }

// Steps wrap around.
DEVICE u32 row_of(u32 step, u32 log_size) {
    const u32 half = (step & ((1u << log_size) - 1)) / 2;
    return reversed(step % 2 ? ~half : half, log_size);
}

DEVICE u32 step_of(u32 row, u32 log_size) {
    return 2 * reversed(row % 2 ? ~row : row, log_size) + row % 2;
}

}  // namespace limbwise
