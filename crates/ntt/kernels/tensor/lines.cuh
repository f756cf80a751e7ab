// Where the tiles of a tensor-core NTT pass lie in global memory.
//
// A pass works on one *digit* of the index, which is DIGIT_BITS bits. A *line* is the elements that
// differ only in that digit, which gives their *position* in the line. A line's twiddles depend
// only on the next higher digit, its *set*. A tile is 16 lines of one set, which are the rows of an
// MMA.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

constexpr u32 LINES = 16, POSITIONS = 1 << DIGIT_BITS;

// Mirrors `Pass` in `tensor/pass.rs`.
struct Pass {
    // The distances in memory between a line's positions, and between a polynomial's elements.
    u64 stride;
    u32 width;
    u32 lines_in_set, steps_in_set;
    u32 log_size;
    // The digit starts at bit `base`, and its set has `set_bits` bits. The layers of the digit's
    // `skipped` lowest bits belong to another pass.
    u32 base, set_bits, skipped;
    // In a low-degree extension, the source is shorter than the transform. It is padded with zeros,
    // and repeats in the bits that `source_mask` clears.
    u32 source_log_size, source_mask;
    u32 scales_input, scales_output;
    // Whether the low factors of the scaling are part of the twists of digit 1, and whether the
    // coefficients are in bit-reversed order.
    u32 scales_twists, reversed;
    u32 is_last;
};

// In each step, the teams of a block take adjacent tiles of one set.
struct Step {
    u32 set, number;

    DEVICE Step next(const Pass& pass) const {
        return number + 1 < pass.steps_in_set ? Step{set, number + 1} : Step{set + 1, 0};
    }
};

class Line {
  public:
    // The last tiles of a set may be partial.
    bool exists;

    DEVICE Line(const Pass& pass, u32 set, u32 number) : exists(number < pass.lines_in_set) {
        const u32 outside = pass.width == 1 ? number : number / pass.width;
        const u32 above = outside >> pass.base, below = outside - (above << pass.base);
        const u64 index = u64(above << pass.set_bits | set) << (pass.base + DIGIT_BITS) | below;
        polynomial = index >> pass.log_size, column = number - outside * pass.width;
        first = index - (u64(polynomial) << pass.log_size);
    }

    // The index of a position within its polynomial.
    DEVICE u32 index(const Pass& pass, u32 position) const { return first | position << pass.base; }

    // The address of position 0 in the output, and in the source.
    DEVICE u64 address(const Pass& pass) const { return address(pass, first, pass.log_size); }
    DEVICE u64 source_address(const Pass& pass) const {
        return address(pass, first & pass.source_mask, pass.source_log_size);
    }

    // The number of leading positions that the source has.
    DEVICE u32 stored(const Pass& pass) const {
        const u32 term = first & pass.source_mask, last = (1ull << pass.source_log_size) - 1;
        return exists && term <= last ? min((last - term) >> pass.base, POSITIONS - 1) + 1 : 0;
    }

    // The number of the line's twist: the digits above the pass's, and then the one below it.
    DEVICE u32 twist(const Pass& pass) const {
        const u32 digits = first >> (pass.base - DIGIT_BITS);
        return digits >> DIGIT_BITS | digits % POSITIONS;
    }

  private:
    DEVICE u64 address(const Pass& pass, u32 index, u32 log_len) const {
        return (u64(polynomial) << log_len) + column + u64(index) * pass.width;
    }

    u32 first;
    // The polynomial's number if the batch is contiguous, and its column if it is a matrix.
    u32 polynomial, column;
};

}  // namespace limbwise
