// The addition of `curve.cuh` by four adjacent lanes, a *quad*, each of which holds one coordinate.
// It is four products deep instead of fourteen, so it suits work that is bound by latency.
#pragma once

#include "limbwise/curve.cuh"

namespace limbwise {

constexpr u32 QUAD = 4;

// A short kernel starts with a cold instruction cache, so one copy of the product is faster.
OUTLINED Coordinate outlined_product(Coordinate a, Coordinate b) { return a * b; }

// A point in a quad. All lanes of the warp must take part in every addition.
class QuadPoint {
  public:
    // A null pointer gives infinity.
    DEVICE explicit QuadPoint(const Xyzz* point)
        : own(point ? (&point->x)[lane()] : Coordinate::zero()) {}
    DEVICE void store(Xyzz* point) const { (&point->x)[lane()] = own; }
    DEVICE void store_reduced(Xyzz* point) const { (&point->x)[lane()] = reduced(own); }

    DEVICE void operator+=(const QuadPoint& other) {
        const bool is_finite = !from(ZZ, own.is_zero()),
                   other_is_finite = !from(ZZ, other.own.is_zero());
        const Coordinate sum = in_any_quad(is_finite && other_is_finite) ? finite_sum(other) : own;
        own = select(is_finite, select(other_is_finite, sum, own), other.own);
    }

    // A doubling is three products deep. With the tangent's slope m / u, for m = 3 x^2 and u = 2 y,
    // the lanes multiply as follows. Infinity keeps its zz of zero.
    //
    //     x        y        zz      zzz
    //     x x      u u
    //     x uu     u uu     zz uu   m m
    //     m (s-x') y uuu            zzz uuu      where s = x uu
    DEVICE void double_in_place() {
        const Coordinate side = select(lane() == Y, own.doubled(), own);
        const Coordinate first = outlined_product(side, side);
        const Coordinate xx = from(X, first), m = xx.doubled() + xx, uu = from(Y, first);
        const Coordinate second =
            outlined_product(select(lane() == ZZZ, m, side), select(lane() == ZZZ, m, uu));
        const Coordinate x = from(ZZZ, second) - second.doubled(), uuu = from(Y, second);
        const Coordinate third =
            outlined_product(select(lane() == X, m, own), select(lane() == X, second - x, uuu));
        const Coordinate y = from(X, third) - third;
        own = select(lane() < ZZ, select(lane() == X, x, y), select(lane() == ZZ, second, third));
    }

  private:
    enum Lane : u32 { X, Y, ZZ, ZZZ };

    static DEVICE u32 lane() { return threadIdx.x % QUAD; }

    DEVICE Coordinate finite_sum(const QuadPoint& other) const {
        // The first two lanes scale this point's x and y, and the others the other point's.
        const bool is_first = lane() < ZZ, is_x = lane() % 2 == X;
        const Coordinate scaled = outlined_product(own, from(lane() ^ ZZ, other.own));
        const Coordinate opposite = from(lane() ^ ZZ, scaled);
        Coordinate difference =
            select(is_first, opposite, scaled) - select(is_first, scaled, opposite);
        const bool tangent = from(X, difference.is_zero()) & from(Y, difference.is_zero());
        if (tangent) {
            const Coordinate square = outlined_product(scaled, scaled);
            difference = select(is_x, square.doubled() + square, scaled.doubled());
        }
        const Coordinate dx = from(tangent ? Y : X, difference),
                         dy = from(tangent ? X : Y, difference);

        // The lanes compute dx^2, dy^2, and the products of both zz and both zzz.
        const Coordinate side = select(is_x, dx, dy);
        const Coordinate second =
            outlined_product(select(is_first, side, own), select(is_first, side, other.own));
        // The third products are x dx^2, dx^3, the sum's zz, and dx^3 again.
        const Coordinate kept = select(is_first, scaled, second);
        const Coordinate third = outlined_product(select(is_x, kept, dx), from(X, second));
        const Coordinate dx3 = from(Y, third);
        const Coordinate x =
            from(Y, second) - third.doubled() - select(tangent, Coordinate::zero(), dx3);
        // The fourth products are the two terms of the sum's y, an unused one, and the sum's zzz.
        const Coordinate fourth =
            outlined_product(select(is_x, dy, kept), select(is_x, third - x, third));
        const Coordinate y = from(X, fourth) - fourth;
        return select(is_first, select(is_x, x, y), select(is_x, third, fourth));
    }

    // These return the value of another lane of the quad.
    static DEVICE u32 from(u32 lane, u32 word) {
        return __shfl_sync(ALL_LANES, word, in_warp(lane));
    }

    static DEVICE Coordinate from(u32 lane, Coordinate value) {
#ifdef LIMBWISE_EMULATOR
        // Each shuffle suspends the thread here, so the emulator moves all words at once.
        return __shfl_sync(ALL_LANES, value, in_warp(lane));
#else
        UNROLL
        for (u32& word : reinterpret_cast<u32(&)[sizeof(value) / sizeof(u32)]>(value))
            word = from(lane, word);
        return value;
#endif
    }

    static DEVICE u32 in_warp(u32 lane) { return threadIdx.x % WARP / QUAD * QUAD + lane; }

    static DEVICE bool in_any_quad(u32 condition) {
        UNROLL
        for (u32 apart = QUAD; apart < WARP; apart *= 2)
            condition |= __shfl_xor_sync(ALL_LANES, condition, apart);
        return condition;
    }

    Coordinate own;
};

}  // namespace limbwise
