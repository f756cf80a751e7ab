// Layers of the circle FFT, on values that a thread holds.
//
// Layer l pairs the rows that differ in bit l. The forward transform goes down the layers with
// (a, b) -> (a + tb, a - tb), and the inverse goes up with (a, b) -> (a + b, (a - b) / t). All
// values are below p.
#pragma once

#include "limbwise/circle/twiddles.cuh"

namespace limbwise {

constexpr u32 HELD_BITS = 5, HELD = 1 << HELD_BITS;
using Held = M31[HELD];

// With the sign of the twiddle flipped if `negate`.
template <bool Inverse>
DEVICE void butterfly(M31& a, M31& b, u32 twice_twiddle, bool negate = false) {
    if (Inverse) {
        const M31 difference = negate ? b - a : a - b;
        a += b, b = difference.mul_doubled(twice_twiddle);
    } else {
        const M31 product = b.mul_doubled(twice_twiddle), sum = a + product,
                  difference = a - product;
        a = negate ? difference : sum, b = negate ? sum : difference;
    }
}

// N twiddles from a multiple of N.
template <u32 N>
DEVICE void load_twiddles(u32 (&twiddles)[N], const u32* from) {
    if constexpr (N == 1) {
        twiddles[0] = __ldg(from);
    } else if constexpr (N == 2) {
        const uint2 two = __ldg(reinterpret_cast<const uint2*>(from));
        twiddles[0] = two.x, twiddles[1] = two.y;
    } else {
        UNROLL
        for (u32 i = 0; i < N; i += 4) {
            const uint4 four = __ldg(reinterpret_cast<const uint4*>(from + i));
            twiddles[i] = four.x, twiddles[i + 1] = four.y;
            twiddles[i + 2] = four.z, twiddles[i + 3] = four.w;
        }
    }
}

// Pairs the held values that differ in bit `Bit`.
template <bool Inverse, u32 Bit>
DEVICE void line_layer(Held& held, const u32* entries) {
    u32 twiddles[HELD >> (Bit + 1)];
    load_twiddles(twiddles, entries);
    UNROLL
    for (u32 i = 0; i < HELD; i++) {
        if (!(i >> Bit & 1))
            butterfly<Inverse>(held[i], held[i | 1 << Bit], twiddles[i >> (Bit + 1)]);
    }
}

// Layer 0 on consecutive rows, from the entries of layer 1 as in `Twiddles::at`.
template <bool Inverse>
DEVICE void circle_layer(Held& held, const u32* entries) {
    u32 twiddles[HELD / 4];
    load_twiddles(twiddles, entries);
    UNROLL
    for (u32 i = 0; i < HELD; i += 2)
        butterfly<Inverse>(held[i], held[i + 1], twiddles[i / 4 ^ 1], (i >> 1 ^ i >> 2) & 1);
}

}  // namespace limbwise
