// The Mersenne-31 field, p = 2^31 - 1. An element is one word, and always fully reduced.
//
// As 2^31 = 1 mod p, a reduction adds the high bits to the low bits.
//
// The reductions are inline PTX only to hide them from NVRTC's optimiser, which would spend 40% of
// the compile time of a large AIR on them. ptxas emits the same instructions as for the C++.
#pragma once

#include "limbwise/derived.cuh"

namespace limbwise {

// Returns min(x, x + Step) modulo 2^32. On Hopper this is one instruction.
template <u32 Step>
DEVICE u32 min_with_step(u32 x) {
#ifdef LIMBWISE_EMULATOR
    return min(x, x + Step);
#else
    u32 least;
    asm("{.reg .u32 t; add.u32 t, %1, %2; min.u32 %0, %1, t;}" : "=r"(least) : "r"(x), "n"(Step));
    return least;
#endif
}

// The PTX that reduces a register from below 2p, with the help of a register `t`.
#define LIMBWISE_M31_REDUCE(x) "sub.u32 t, " x ", 0x7fffffff; min.u32 " x ", " x ", t;"

struct M31 {
    static constexpr u32 P = 0x7fffffff;

    u32 value;

    static DEVICE M31 one() { return {1}; }

    // Reduces from below 2p. If x < p, the difference wraps around and loses the minimum.
    static DEVICE M31 from_below_2p(u32 x) { return {min_with_step<0 - P>(x)}; }
    static DEVICE M31 from_word(u32 x) { return from_below_2p((x & P) + (x >> 31)); }

    // Samples as arkworks does, which never yields zero.
    template <class Generator>
    static DEVICE M31 draw(Generator& generator) {
        for (;;) {
            if (const u32 x = generator.next() & P; x != 0 && x != P) return {x};
        }
    }

    friend DEVICE M31 operator+(M31 a, M31 b) { return from_below_2p(a.value + b.value); }
    friend DEVICE M31 operator-(M31 a, M31 b) { return {min_with_step<P>(a.value - b.value)}; }
    friend DEVICE M31 operator*(M31 a, M31 b) { return a.mul_doubled(2 * b.value); }
    friend DEVICE bool operator==(M31 a, M31 b) { return a.value == b.value; }

    // Multiplies by half of `twice`. With a doubled factor, the product splits at the 32-bit word
    // boundary.
    DEVICE M31 mul_doubled(u32 twice) const {
        const u64 product = u64(value) * twice;
#ifdef LIMBWISE_EMULATOR
        return from_below_2p(u32(product >> 32) + (u32(product) >> 1));
#else
        M31 result;
        asm("{.reg .u32 t; mov.b64 {t, %0}, %1; shr.u32 t, t, 1; add.u32 %0, %0, "
            "t;" LIMBWISE_M31_REDUCE("%0") "}"
            : "=r"(result.value)
            : "l"(product));
        return result;
#endif
    }

    // Divides by 2^bits, for up to 31 bits. In this field that is a bit rotation.
    DEVICE M31 halved(u32 bits = 1) const { return {(value >> bits | value << (31 - bits)) & P}; }

    // Inverts by Fermat's little theorem, so the inverse of zero is zero. In binary, p - 2 is 29
    // ones, a zero and a one.
    DEVICE M31 inverse() const {
        const M31 x = *this, ones2 = x.shifted(1) * x, ones3 = ones2.shifted(1) * x;
        const M31 ones6 = ones3.shifted(3) * ones3, ones7 = ones6.shifted(1) * x;
        const M31 ones14 = ones7.shifted(7) * ones7, ones28 = ones14.shifted(14) * ones14;
        return (ones28.shifted(1) * x).shifted(2) * x;
    }

    LIMBWISE_DERIVED_ARITHMETIC(M31)

  private:
    // Squares `bits` times.
    DEVICE M31 shifted(int bits) const {
        M31 power = *this;
        for (int i = 0; i < bits; i++) power = power.square();
        return power;
    }
};

// A 64-bit sum of products that is reduced only once.
struct M31Sum {
    u64 total = 0;
    // `total` is below products * p * 2^31. In unrolled code this count is a compile-time constant.
    // A loop keeps it constant by calling `shrink` before it starts and at the end of each
    // iteration.
    u32 products = 0;

    // Either factor may equal p.
    DEVICE M31Sum& add(M31 a, M31 b) {
        if (products == 4) shrink();
        total += u64(a.value) * b.value, products++;
        return *this;
    }
    DEVICE M31Sum& sub(M31 a, M31 b) { return add({M31::P - a.value}, b); }

    // Reduces the total from below 2p * 2^32 to below p * 2^32, which makes room for two more
    // products.
    DEVICE void shrink() {
        products = 2;
#ifdef LIMBWISE_EMULATOR
        total = u64(M31::from_below_2p(total >> 32).value) << 32 | u32(total);
#else
        asm("{.reg .u32 low, high, t; mov.b64 {low, high}, %0;" LIMBWISE_M31_REDUCE(
                "high") "mov.b64 %0, {low, high};}"
            : "+l"(total));
#endif
    }

    DEVICE M31 reduce() const {
        M31Sum sum = *this;
        if (products > 2) sum.shrink();
#ifdef LIMBWISE_EMULATOR
        const M31 high = M31::from_below_2p(sum.total >> 31);
        return M31::from_below_2p(high.value + (u32(sum.total) & M31::P));
#else
        M31 result;
        asm("{.reg .u32 low, t; mov.b64 {low, %0}, %1; shf.r.wrap.b32 %0, low, %0, 31;"
            LIMBWISE_M31_REDUCE("%0") "and.b32 low, low, 0x7fffffff; add.u32 %0, %0, low;"
            LIMBWISE_M31_REDUCE("%0") "}" : "=r"(result.value) : "l"(sum.total));
        return result;
#endif
    }
};

}  // namespace limbwise
