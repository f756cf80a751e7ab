// Sums of base-field elements that many threads add to.
//
// The representation of an element is linear in its value, in Montgomery form too. So integer
// atomics add up the representations, and the sum is reduced once at the end.
#pragma once

#include "limbwise/extension.cuh"

namespace limbwise {

constexpr u32 BASE_WORDS = sizeof(Base) / sizeof(u32);

// One sum for each 32-bit word of an element.
struct Tally {
    u64 sums[BASE_WORDS];
};

DEVICE u64 representation(Base element) {
    const auto [word] = element;
    return word;
}

// Padding rows and loops look up the same few cells again and again, and atomics on one address
// run one at a time. So the lanes of a warp that add the same value to a cell share one atomic.
DEVICE void add_to_tally(Tally* tallies, u32 cell, Base value) {
    UNROLL
    for (u32 i = 0; i < BASE_WORDS; i++) {
        u64 term = u32(representation(value) >> 32 * i);
#ifndef LIMBWISE_EMULATOR
        const u32 equal_lanes = __match_any_sync(__activemask(), term << 32 | cell);
        if (__ffs(equal_lanes) - 1 != threadIdx.x % WARP) continue;
        term *= __popc(equal_lanes);
#endif
        atomicAdd(&tallies[cell].sums[i], term);
    }
}

// Evaluates the sums by Horner's rule on 16-bit digits, as each digit represents some element.
DEVICE Base reduce(Tally tally) {
    Base radix = Base::one(), total = {};
    for (int bit = 0; bit < 16; bit++) radix += radix;
    for (int i = BASE_WORDS - 1; i >= 0; i--) {
        Base sum = {};
        for (int shift = 48; shift >= 0; shift -= 16)
            sum = sum * radix + Base{u32(tally.sums[i] >> shift) & 0xffff};
        total = total * radix * radix + sum;
    }
    return total;
}

}  // namespace limbwise
