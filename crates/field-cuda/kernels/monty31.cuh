// A prime field below 2^31 in Montgomery form: x is stored as x 2^32 mod p. Lazily reduced values
// are below 2p.
#pragma once

#include "limbwise/word_field.cuh"

namespace limbwise {

template <u32 MODULUS>
struct Monty31 {
    using Word = u32;
    static constexpr u32 P = MODULUS, NEGATED_INVERSE = negated_inverse(P);

    // Reduces from below 2p. If a < p, the difference wraps around and loses the minimum.
    static DEVICE u32 reduce(u32 a) { return min(a, a - P); }

    // `a` and the result are lazily reduced, and `b` must be below p. The opaque zero forces an
    // IADD3: ptxas would issue a two-term sum as IMAD, on the pipe that is already the bottleneck.
    static DEVICE u32 add(u32 a, u32 b) { return reduce(a) + b + opaque<0>; }
    static DEVICE u32 sub(u32 a, u32 b) { return reduce(a) - b + P; }

    // Montgomery multiplication. `a` may be any word, and `b` must be below p.
    static DEVICE u32 mul(u32 a, u32 b) {
        u32 low = 0, high = 0;
        Chain().mad(low, high, a, b);
        Chain().mad(low, high, low * NEGATED_INVERSE, P);
        return reduce(high);
    }

#ifdef LIMBWISE_EMULATOR
    static DEVICE u32 plus(u32 a, u32 b) { return reduce(a + b); }
    static DEVICE u32 minus(u32 a, u32 b) { return reduce(a - b + P); }
    static DEVICE u32 times(u32 a, u32 b) { return mul(a, b); }
#else
    // `steps` computes %0 from %1 and %2, and puts it plus or minus p in t. %3 is p.
#define LIMBWISE_OPERATOR(name, steps)                                       \
    static DEVICE u32 name(u32 a, u32 b) {                                   \
        asm("{.reg .u32 low, t; .reg .u64 wide;" steps "min.u32 %0, %0, t;}" \
            : "=r"(a)                                                        \
            : "r"(a), "r"(b), "n"(P), "n"(NEGATED_INVERSE));                 \
        return a;                                                            \
    }
    LIMBWISE_OPERATOR(plus, "add.u32 %0, %1, %2; sub.u32 t, %0, %3;")
    LIMBWISE_OPERATOR(minus, "sub.u32 %0, %1, %2; add.u32 t, %0, %3;")
    LIMBWISE_OPERATOR(
        times,
        "mul.wide.u32 wide, %1, %2; mov.b64 {low, %0}, wide; mul.lo.u32 t, low, %4;"
        "mad.lo.cc.u32 low, t, %3, low; madc.hi.u32 %0, t, %3, %0; sub.u32 t, %0, %3;")
#undef LIMBWISE_OPERATOR
#endif

    // Prepares a factor that is used often. It is already in Montgomery form, so there is nothing
    // to do.
    static DEVICE u32 prepare(u32 factor) { return factor; }
    static DEVICE u32 mul_prepared(u32 a, u32 factor) { return mul(a, factor); }

    // A factor with its precomputed quotient, for Shoup multiplication, which needs only one wide
    // multiply. See Harvey, "Faster arithmetic for number-theoretic transforms" (2014).
    struct alignas(8) Tabled {
        u32 factor, quotient;
    };

    // It solves factor * 2^32 = quotient * p + prepared.
    static DEVICE Tabled tabulate(u32 prepared) {
        const u32 quotient = prepared * NEGATED_INVERSE;
        return {u32((u64(quotient) * P + prepared) >> 32), quotient};
    }
    static DEVICE u32 mul_prepared(u32 a, Tabled by) {
        return reduce(a * by.factor + u32(u64(a) * by.quotient >> 32) * (0 - P));
    }

    // A sum of products with one Montgomery reduction. The factors must be below p.
    struct Sum {
        u64 total = 0;
        // `total` is below products * p * 2^31. In unrolled code this is a compile-time constant.
        u32 products = 0;

        DEVICE void add(u32 a, u32 b) {
            if (products == 4) shrink();
            total += u64(a) * b, products++;
        }

        // Reduces the total to below p * 2^32, which makes room for two more products.
        DEVICE void shrink() {
            products = 2;
#ifdef LIMBWISE_EMULATOR
            total = u64(reduce(total >> 32)) << 32 | u32(total);
#else
            asm("{.reg .u32 low, high, t; mov.b64 {low, high}, %0; sub.u32 t, high, %1;"
                "min.u32 high, high, t; mov.b64 %0, {low, high};}"
                : "+l"(total)
                : "n"(P));
#endif
        }

        DEVICE u32 result() const {
            u32 low = total, high = reduce(total >> 32);
            Chain().mad(low, high, low * NEGATED_INVERSE, P);
            return reduce(high);
        }
    };

    // Converts any word to Montgomery form. `decode` returns the integer below p.
    static DEVICE u32 encode(u32 x) {
        constexpr u64 RADIX = (1ull << 32) % P;
        return mul(x, RADIX * RADIX % P);
    }
    static DEVICE u32 decode(u32 a) { return mul(a, 1); }
};

}  // namespace limbwise
