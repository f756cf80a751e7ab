// The integers modulo p = 2^31 - 1, each one word below p.
//
// 2^31 is 1, so a reduction adds the high bits to the low ones.
#pragma once

#include "limbwise/derived.cuh"

namespace limbwise {

struct M31 {
    static constexpr u32 P = 0x7fffffff;

    u32 value;

    static DEVICE M31 one() { return {1}; }

    // From below 2p. The difference wraps around if it is not wanted. Hopper does it in one step.
    static DEVICE M31 from_below_2p(u32 x) { return {min(x, x - P)}; }
    static DEVICE M31 from_word(u32 x) { return from_below_2p((x & P) + (x >> 31)); }

    // As arkworks does, which never draws zero.
    template <class Generator>
    static DEVICE M31 draw(Generator& generator) {
        for (;;) {
            if (const u32 x = generator.next() & P; x != 0 && x != P) return {x};
        }
    }

    friend DEVICE M31 operator+(M31 a, M31 b) { return from_below_2p(a.value + b.value); }
    friend DEVICE M31 operator-(M31 a, M31 b) {
        const u32 difference = a.value - b.value;
        return {min(difference, difference + P)};
    }
    friend DEVICE M31 operator*(M31 a, M31 b) { return a.mul_doubled(2 * b.value); }
    friend DEVICE bool operator==(M31 a, M31 b) { return a.value == b.value; }

    // Times half of `twice`. Doubling a factor makes the product split at a word's edge.
    DEVICE M31 mul_doubled(u32 twice) const {
        const u64 product = u64(value) * twice;
        return from_below_2p(u32(product >> 32) + (u32(product) >> 1));
    }

    // Divided by 2^bits, for up to 31 bits: a rotation.
    DEVICE M31 halved(u32 bits = 1) const { return {(value >> bits | value << (31 - bits)) & P}; }

    // By Fermat's theorem, so zero gives zero. p - 2 is 29 ones, a zero and a one.
    DEVICE M31 inverse() const {
        const M31 x = *this, ones2 = x.shifted(1) * x, ones3 = ones2.shifted(1) * x;
        const M31 ones6 = ones3.shifted(3) * ones3, ones7 = ones6.shifted(1) * x;
        const M31 ones14 = ones7.shifted(7) * ones7, ones28 = ones14.shifted(14) * ones14;
        return (ones28.shifted(1) * x).shifted(2) * x;
    }

    LIMBWISE_DERIVED_ARITHMETIC(M31)

  private:
    // With its exponent shifted left.
    DEVICE M31 shifted(int bits) const {
        M31 power = *this;
        for (int i = 0; i < bits; i++) power = power.square();
        return power;
    }
};

// A sum of products that is reduced once.
struct M31Sum {
    u64 total = 0;
    // The total is below so many times p * 2^31. In unrolled code the compiler knows that number,
    // and a loop keeps it so by a `shrink` before it and at the end of each turn.
    u32 products = 0;

    // Either factor may be p itself.
    DEVICE M31Sum& add(M31 a, M31 b) {
        if (products == 4) shrink();
        total += u64(a.value) * b.value, products++;
        return *this;
    }
    DEVICE M31Sum& sub(M31 a, M31 b) { return add({M31::P - a.value}, b); }

    // From below 2p * 2^32 to below p * 2^32, which has room for two more products.
    DEVICE void shrink() {
        total = u64(M31::from_below_2p(total >> 32).value) << 32 | u32(total), products = 2;
    }

    DEVICE M31 reduce() const {
        M31Sum sum = *this;
        if (products > 2) sum.shrink();
        const M31 high = M31::from_below_2p(sum.total >> 31);
        return M31::from_below_2p(high.value + (u32(sum.total) & M31::P));
    }
};

}  // namespace limbwise
