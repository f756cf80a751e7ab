// The records that pass from digit recoding, through the sort, to bucket accumulation.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

// A nonzero digit: twice the index of its bucket, plus one if the base is to be subtracted.
using Digit = u32;
constexpr Digit NO_DIGIT = ~0u;
constexpr u32 NO_BUCKET = NO_DIGIT >> 1;

// An entry says to add one base, given by its index, to one bucket.
struct alignas(8) Entry {
    Digit digit;
    u32 base;

    DEVICE u32 bucket() const { return digit >> 1; }
    DEVICE bool negative() const { return digit & 1; }
};

// A term is a sorted entry, whose position implies its bucket. Its code is twice the index of its
// base, plus one if the base is to be subtracted.
struct Term {
    u32 code;

    DEVICE u32 base() const { return code >> 1; }
    DEVICE bool negative() const { return code & 1; }
};

// Consecutive terms of one bucket, which one thread adds up.
struct alignas(16) Segment {
    u32 begin, len;
    // The index of the sum among the buckets, or among the partial sums.
    u32 destination, is_partial;
};

// Mirrors `Layout` in `windows.rs`.
struct Layout {
    // A row holds `scalars` scalars: one vector of a batch, or all runs. Each vector or run has its
    // own bucket sets, `vector_buckets` buckets in all.
    u32 rows, vector_buckets;
    // The length of a run, or zero if all vectors share their bases.
    u32 run_len;
    u32 scalars, windows, width;
    // The distance from one window to the next, in buckets and in bases. A stride is zero if all
    // windows share one bucket set, or one table of bases.
    u32 set_stride, table_stride;
    // A coarse bin of the sort covers 2^fine_bits buckets.
    u32 fine_bits, coarse_bins;
};

}  // namespace limbwise
