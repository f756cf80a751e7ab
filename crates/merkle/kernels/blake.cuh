// The initial vector and the round function that Blake2s and BLAKE3 share.
#pragma once

#include "limbwise/ptx.cuh"

namespace limbwise::blake {

struct alignas(16) Digest {
    u32 words[8];
};

DEVICE constexpr Digest initial_vector() {
    return {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
            0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
}

// Rotations and xors saturate the ALU, so message words are added by IMAD instead.
DEVICE u32 add_by_imad(u32 a, u32 b) { return a + b * opaque<1>; }

DEVICE u32 rotate_right(u32 word, u32 bits) { return __funnelshift_r(word, word, bits); }

// The hexadecimal digits of `Order` are the round's message schedule.
template <u64 Order>
DEVICE void round(u32 (&v)[16], const u32 (&block)[16]) {
    UNROLL
    for (int i = 0; i < 8; i++) {
        // The function G mixes the four columns, and then the four diagonals.
        const int diagonal = i / 4;
        u32 &a = v[i % 4], &b = v[4 + (i + diagonal) % 4];
        u32 &c = v[8 + (i + 2 * diagonal) % 4], &d = v[12 + (i + 3 * diagonal) % 4];
        a = add_by_imad(a, block[Order >> (60 - 8 * i) & 15]) + b, d = rotate_right(d ^ a, 16);
        c += d, b = rotate_right(b ^ c, 12);
        a = add_by_imad(a, block[Order >> (56 - 8 * i) & 15]) + b, d = rotate_right(d ^ a, 8);
        c += d, b = rotate_right(b ^ c, 7);
    }
}

}  // namespace limbwise::blake
