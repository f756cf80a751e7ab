// Columns of different sizes side by side.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

// A column is lifted to a domain 2^log_ratio times its size by doubling each point that often. In
// bit-reversed order, that repeats each pair of its rows. This is the row that `row` then reads.
DEVICE u32 lifted_row(u32 row, u32 log_ratio) { return (row >> log_ratio & ~1u) | (row & 1); }

}  // namespace limbwise
