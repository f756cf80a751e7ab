// How the Hopper kernels divide a batch among thread blocks, initialise an accumulator, and extract
// the result.
#pragma once

#include "core/hopper/team.cuh"
#include "core/job.cuh"

namespace limbwise {

// One MMA computes the key bundles of MMA_BATCH ciphertexts. A step's positions are divided into
// PIECES ranges, one for each warp.
constexpr u32 MMA_BATCH = 8, PIECES = 8;

DEVICE u32 mma_batches(u32 count) { return (count + MMA_BATCH - 1) / MMA_BATCH; }

// The ciphertexts of this thread block. Earlier blocks get the longer ranges, so that the SMs
// finish together.
struct BlockRange {
    u32 first, len;

    DEVICE explicit BlockRange(u32 count)
        : first(blockIdx.x * (count / gridDim.x) + min(blockIdx.x, count % gridDim.x)),
          len(count / gridDim.x + (blockIdx.x < count % gridDim.x)) {}
};

// Returns the powers of one ciphertext, in the output of `switch_modulus`.
DEVICE const u32* powers_of(const u32* powers, u32 steps, u32 index) {
    return powers + u64(index) * (steps * (SUBSETS - 1) + 1);
}

// Initialises a thread's column of the accumulator: a zero mask, and the rotated LUT as the body.
DEVICE void start(const Column& column, Column::Words& words, const RotatedLut& table) {
    UNROLL
    for (u32 i = 0; i < RADIX; i++) {
        const u32 j = column.first + i * RADIX;
        words[i] = column.poly ? uint2{table.word<u32>(j), table.word<u32>(j + POINTS)} : uint2{};
    }
}

// Sample extraction: writes one column's part of an output, as `Layout` describes it. A column
// starts at a quarter of POINTS, so there can be up to eight samples.
DEVICE void extract(const Column& column, const Column::Words& words, u64* outputs, Job job,
                    u32 samples) {
    u64* output = outputs + u64(job.output) * (SIZE + samples);
    if (column.poly) {
        const u32 place = column.first * samples;
        if (place % SIZE > 0) return;
        output[SIZE + place / SIZE] = resize<u64>(words[0].x);
        if (samples > 1) output[SIZE + place / SIZE + samples / 2] = resize<u64>(words[0].y);
        return;
    }
    if (column.first == 0) output[0] = resize<u64>(words[0].x);
    UNROLL
    for (u32 i = 0; i < RADIX; i++) {
        const u32 j = column.first + i * RADIX;
        if (j > 0) output[SIZE - j] = resize<u64>(-words[i].x);
        output[POINTS - j] = resize<u64>(-words[i].y);
    }
}

}  // namespace limbwise
