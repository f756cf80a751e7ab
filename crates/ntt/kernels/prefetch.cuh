// The one PTX primitive of this crate. It changes no value, so its portable twin is empty.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

// Starts to bring the 128 bytes around a global address into the L2 cache.
DEVICE void prefetch([[maybe_unused]] const void* address) {
#ifndef LIMBWISE_EMULATOR
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

}  // namespace limbwise
