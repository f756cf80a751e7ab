// The hint columns with which stwo-cairo's AIR checks arithmetic modulo p = 2^251 + 17 * 2^192 + 1.
#pragma once

#include "row.cuh"

namespace limbwise {

// Returns a limb of p.
DEVICE int prime_limb(u32 index) {
    return index == 0 ? 1 : index == 21 ? 136 : index == 27 ? 256 : 0;
}

// Whether a + b = sum + p, which shows in the parity as p is odd.
DEVICE void put_sum_hints(Row& r, Felt sum, Felt a, Felt b) {
    r.put((sum.words[0] ^ a.words[0] ^ b.words[0]) & 1);
}

// Two inverses, which show that the limbs are neither all zero nor those of p.
DEVICE void put_nonzero_hints(Row& r, Felt value) {
    u32 from_zero = 0, from_prime = 0;
    UNROLL
    for (u32 i = 0; i < FELT_LIMBS; i++) {
        const int limb = value.limb(i), difference = limb - prime_limb(i);
        from_zero += limb;
        from_prime += prime_limb(i) ? difference * difference : limb;
    }
    r.put(M31{from_zero}.inverse().value), r.put(M31{from_prime}.inverse().value);
}

// Coefficient k of a * b - product, as polynomials in 2^9. The factors have `Limbs` limbs.
template <u32 Limbs>
DEVICE int excess(u32 k, Felt product, Felt a, Felt b) {
    int sum = k < FELT_LIMBS ? -int(product.limb(k)) : 0;
    UNROLL
    for (u32 i = 0; i < Limbs; i++) {
        if (i <= k && k - i < Limbs) sum += a.limb(i) * b.limb(k - i);
    }
    return sum;
}

// The carry out of each of the first three pairs of limbs, for factors of 36 bits.
DEVICE void put_small_product_hints(Row& r, Felt product, Felt a, Felt b) {
    int carry = 0;
    UNROLL
    for (u32 k = 0; k < 6; k++) {
        carry = (carry + excess<4>(k, product, a, b)) >> LIMB_BITS;
        if (k % 2) r.put_signed(carry);
    }
}

// The AIR folds the 55 coefficients of a * b - product into 28, by a linear map that multiplies the
// value by a unit modulo p. The result is then a small multiple of p. The hints are that multiple,
// and the carries of subtracting it.
DEVICE void put_product_hints(Row& r, Felt product, Felt a, Felt b) {
    int folded[FELT_LIMBS] = {};
    UNROLL
    for (u32 k = 0; k < 2 * FELT_LIMBS - 1; k++) {
        const int term = excess<FELT_LIMBS>(k, product, a, b);
        if (k < 21) {
            folded[k] += 32 * term, folded[k + 1] += term, folded[k + 7] += 2 * term;
        } else if (k < 49) {
            folded[k - 21] -= 4 * term;
        } else {
            folded[k - 49] += 8 * term, folded[k - 28] += 64 * term, folded[k - 27] += 2 * term;
        }
    }
    // p is 1 modulo 2^18, so the multiple is the sign extension of the two lowest limbs.
    const int multiple = int((u32(folded[0]) + (u32(folded[1]) << LIMB_BITS)) << 14) >> 14;
    r.put_signed(multiple);
    int carry = 0;
    UNROLL
    for (u32 i = 0; i < FELT_LIMBS - 1; i++) {
        carry = (carry + folded[i] - multiple * prime_limb(i)) >> LIMB_BITS;
        r.put_signed(carry);
    }
}

}  // namespace limbwise
