// The product of small digits and words of 128 bits, as several f64 FFT products.
//
// A word of the key is cut into LIMBS signed limbs, the most significant first. All but the last
// have LIMB_BITS bits, which is so few that rounding their products gives the exact integers. The
// last limb has all the remaining bits, and its product has the relative error of the FFT.
#pragma once

#include "core/spectrum.cuh"
#include "core/wide/word.cuh"

namespace limbwise {

constexpr u32 ROWS = LEVELS * POLYS;
// Each polynomial of an accumulator has this many spectra in the workspace. They hold its digits
// before a multiplication, and the limbs of its product afterwards.
constexpr u32 ARRAYS = LEVELS > LIMBS ? LEVELS : LIMBS;
constexpr bool CLASSIC = GROUP == 1;

// Returns a limb of a word, at the top of a signed word of 64 bits.
DEVICE u64 limb_of(Wide word, u32 limb) {
    // Adding half the range of every limb makes each of them a plain bit field.
    for (u32 i = 0; i < LIMBS; i++) word = word + (Wide(1) << (127 - i * LIMB_BITS));
    const u64 field = (word << limb * LIMB_BITS).high ^ 1ull << 63;
    return limb == LIMBS - 1 ? field : field & ~0ull << (64 - LIMB_BITS);
}

// Returns what the product of one limb, in turns of the torus, adds to the whole product.
DEVICE Wide from_limb(double product, u32 limb) {
    const u32 kept = limb == LIMBS - 1 ? FRACTION_BITS : LIMB_BITS;
    const long long integer = __double2ll_rn(__dmul_rn(product, double(1ull << kept)));
    return Wide::sign_extended(integer) << (128 - limb * LIMB_BITS - kept);
}

}  // namespace limbwise
