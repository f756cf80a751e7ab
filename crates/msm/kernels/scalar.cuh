// A scalar in global memory, as `magnitudes.cu` writes it: its magnitude, with its sign in the top
// bit. Digits are read from memory as they are needed, so a scalar takes no registers, and a secret
// one is never spilled whole.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

// The scalar is cut into windows of `Width` bits, which must divide 32.
template <u32 Width>
class Digits {
  public:
    // The digits lie in [-MAX, MAX].
    static constexpr u32 MAX = 1u << (Width - 1);

    DEVICE Digits(const u32* magnitudes, u64 index) : words(magnitudes + index * SCALAR_WORDS) {}

    // The number of digits, without leading zeros. A carry can need one window more than the bits.
    DEVICE u32 count() const {
        NO_UNROLL
        for (int i = SCALAR_WORDS - 1; i >= 0; i--) {
            if (const u32 top = word(i)) return (32 * i + 32 - __clz(top)) / Width + 1;
        }
        return 0;
    }

    // The signed digit of a window depends only on its own bits and the bit below them: A. D.
    // Booth, "A signed binary multiplication technique" (1951).
    DEVICE int operator[](u32 window) const {
        const int i = window * Width / 32;
        const u64 pair = u64(word(i)) << 32 | (i ? word(i - 1) : 0);
        const int bits = pair >> (31 + window * Width % 32) & (4 * MAX - 1);
        const int digit = (bits + 1) / 2 - (bits & 2 * MAX);
        return words[SCALAR_WORDS - 1] >> 31 ? -digit : digit;
    }

  private:
    const u32* words;

    DEVICE u32 word(int i) const { return words[i] & (i == SCALAR_WORDS - 1 ? ~0u >> 1 : ~0u); }
};

DEVICE u32 magnitude(int digit) { return digit < 0 ? -digit : digit; }

}  // namespace limbwise
