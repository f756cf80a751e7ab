// What passes from the digits through the sort to the buckets.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

// A nonzero digit: twice the index of its bucket, plus one if the base is to be subtracted.
using Digit = u32;
constexpr Digit NO_DIGIT = ~0u;
constexpr u32 NO_BUCKET = NO_DIGIT >> 1;

// One base to add to one bucket.
struct alignas(8) Entry {
    Digit digit;
    u32 base;

    DEVICE u32 bucket() const { return digit >> 1; }
    DEVICE bool negative() const { return digit & 1; }
};

// Mirrors `Layout` in `windows.rs`.
struct Layout {
    u32 scalars, windows;
    // Buckets between the sets of two windows, and bases between their tables. Either is zero if
    // the windows share one.
    u32 set_stride, table_stride;
    // A coarse bin is 2^fine_bits buckets.
    u32 fine_bits, coarse_bins;
};

}  // namespace limbwise
