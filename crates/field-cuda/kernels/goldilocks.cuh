// The arithmetic of Goldilocks, p = 2^64 - 2^32 + 1. An element is stored as the integer itself,
// and any 64-bit word is a valid lazily reduced value. Reduction uses 2^64 = 2^32 - 1 and 2^96 = -1
// modulo p.
#pragma once

#include "limbwise/word_field.cuh"

namespace limbwise {

struct Goldilocks {
    using Word = u64;
    // 2^64 mod p, which is the value of a carry.
    static constexpr u32 WRAP = ~0u;
    static constexpr u64 P = 0 - u64(WRAP);

    static DEVICE u64 reduce(u64 a) { return a < P ? a : a - P; }

    // `a` and the result are lazily reduced. `b` must be below p, so correcting a carry cannot
    // carry again.
    static DEVICE u64 add(u64 a, u64 b) {
        Limbs<2> sum = halves(a);
        if (add_to(sum, halves(b))) subtract_from(sum, halves(P));
        return join(sum[0], sum[1]);
    }

    // Like `add`. The result is fully reduced if `a` is.
    static DEVICE u64 sub(u64 a, u64 b) {
        const Limbs<2> difference = sub_mod(halves(a), halves(b), halves(P));
        return join(difference[0], difference[1]);
    }

    // The operands may be lazily reduced, and the result is fully reduced.
    static DEVICE u64 mul(u64 a, u64 b) {
        const Limbs<4> x = product(a, b);
        return reduce(add(sub(join(x[0], x[1]), x[3]), u64(x[2]) * WRAP));
    }

#ifdef LIMBWISE_EMULATOR
    static DEVICE u64 plus(u64 a, u64 b) { return reduce(add(a, reduce(b))); }
    static DEVICE u64 minus(u64 a, u64 b) { return reduce(sub(a, reduce(b))); }
    static DEVICE u64 times(u64 a, u64 b) { return mul(a, b); }
#else
    // clang-format off
    // Subtracts p from a register plus 2^64 times a carry, unless that is below p.
#define LIMBWISE_REDUCE(x, carry)                                \
    "add.cc.u64 y, " x ", 0xffffffff; addc.u32 c, " carry ", 0;" \
    "setp.ne.u32 q, c, 0; selp.b64 " x ", y, " x ", q;"
    // Subtracts a register that is below p from x, and adds p after a borrow.
#define LIMBWISE_SUBTRACT(z) \
    "sub.cc.u64 x, x, " z "; subc.u32 c, 0, 0; cvt.u64.u32 y, c; sub.u64 x, x, y;"
    // `steps` starts with the operands in x and z, and ends with the result in x.
#define LIMBWISE_OPERATOR(name, steps)                                                          \
    static DEVICE u64 name(u64 a, u64 b) {                                                      \
        asm("{.reg .u64 x, y, z; .reg .u32 c, a0, a1, b0, b1, w0, w1, w2, w3, m; .reg .pred q;" \
            "mov.b64 x, %0; mov.b64 z, %1;" steps "mov.b64 %0, x;}"                             \
            : "+l"(a)                                                                           \
            : "l"(b));                                                                          \
        return a;                                                                               \
    }
    LIMBWISE_OPERATOR(plus,
        LIMBWISE_REDUCE("x", "0") LIMBWISE_REDUCE("z", "0")
        "add.cc.u64 x, x, z; addc.u32 c, 0, 0;" LIMBWISE_REDUCE("x", "c"))
    LIMBWISE_OPERATOR(minus, LIMBWISE_REDUCE("x", "0") LIMBWISE_REDUCE("z", "0") LIMBWISE_SUBTRACT("z"))
    // The product is (w0, w1, w2, w3), which is congruent to (w0, w1) - w3 + w2 (2^32 - 1).
    LIMBWISE_OPERATOR(times,
        "mov.b64 {a0, a1}, x; mov.b64 {b0, b1}, z;"
        "mul.wide.u32 x, a0, b0; mov.b64 {w0, w1}, x; mul.wide.u32 x, a0, b1; mov.b64 {m, w2}, x;"
        "mad.lo.cc.u32 m, a1, b0, m; madc.hi.cc.u32 w2, a1, b0, w2; addc.u32 w3, 0, 0;"
        "add.cc.u32 w1, w1, m; madc.lo.cc.u32 w2, a1, b1, w2; madc.hi.u32 w3, a1, b1, w3;"
        "mov.b64 x, {w0, w1}; cvt.u64.u32 z, w3;" LIMBWISE_SUBTRACT("z")
        "mul.wide.u32 z, w2, 0xffffffff; add.cc.u64 x, x, z; addc.u32 c, 0, 0;"
        LIMBWISE_REDUCE("x", "c"))
    // clang-format on
#undef LIMBWISE_OPERATOR
#undef LIMBWISE_SUBTRACT
#undef LIMBWISE_REDUCE
#endif

    // Converts a factor that is used often to Montgomery form, whose reduction takes fewer
    // instructions.
    static DEVICE u64 prepare(u64 factor) { return mul(factor, WRAP); }

    // Multiplies a lazily reduced `a` by a prepared factor, with a fully reduced result. 1 / p is 1
    // + 2^32 modulo 2^64, so for m = (x[0], x[0] + x[1]), the low half of m p equals that of x. The
    // high half of m p is m, minus m's top word and the carry of that sum.
    static DEVICE u64 mul_prepared(u64 a, u64 factor) {
        const Limbs<4> x = product(a, factor);
        Chain chain;
        const u32 top = chain.add(x[0], x[1]), excess = chain.add(top, 0);
        return sub(join(x[2], x[3]), join(x[0], top) - excess);
    }

    // Goldilocks has no faster multiplication by a tabulated factor than by a prepared one.
    using Tabled = u64;
    static DEVICE Tabled tabulate(u64 prepared) { return prepared; }

    // A sum of products, each of which is reduced at once.
    struct Sum {
        u64 total = 0;

        DEVICE void add(u64 a, u64 b) { total = plus(total, times(a, b)); }
        DEVICE void shrink() {}
        DEVICE u64 result() const { return total; }
    };

    static DEVICE u64 encode(u64 x) { return reduce(x); }
    static DEVICE u64 decode(u64 a) { return reduce(a); }

  private:
    static DEVICE Limbs<2> halves(u64 a) { return {u32(a), u32(a >> 32)}; }
    static DEVICE u64 join(u32 low, u32 high) { return u64(high) << 32 | low; }

    static DEVICE Limbs<4> product(u64 a, u64 b) {
        const Limbs<2> x = halves(a), y = halves(b);
        Limbs<4> whole = {};
        u32 middle = 0;
        Chain().mad(whole[0], whole[1], x[0], y[0]);
        Chain().mad(middle, whole[2], x[0], y[1]);
        Chain across, upwards;
        across.mad(middle, whole[2], x[1], y[0]);
        whole[3] = across.add(0, 0);
        whole[1] = upwards.add(whole[1], middle);
        upwards.mad(whole[2], whole[3], x[1], y[1]);
        return whole;
    }
};

}  // namespace limbwise
