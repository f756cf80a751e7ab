// The extension of a prime field by a square root u of -1: Fq2 of BN254 and of BLS12-381.
//
// Products are calls. Inlined, an addition of points outgrows the instruction cache, and takes
// minutes to compile.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

// c0 + c1 u. Both parts are always fully reduced.
template <class Base>
struct Quadratic {
    using F = Quadratic;

    Base c0, c1;

    static DEVICE F zero() { return {}; }
    static DEVICE F one() { return {Base::one(), {}}; }

    template <class Generator>
    static DEVICE F draw(Generator& generator) {
        return {Base::draw(generator), Base::draw(generator)};
    }

    friend DEVICE F operator+(const F& a, const F& b) { return {a.c0 + b.c0, a.c1 + b.c1}; }
    friend DEVICE F operator-(const F& a, const F& b) { return {a.c0 - b.c0, a.c1 - b.c1}; }
    friend DEVICE F operator*(const F& a, const F& b) { return outlined_product(a, b); }
    DEVICE F operator-() const { return {-c0, -c1}; }
    DEVICE F& operator+=(const F& other) { return *this = *this + other; }
    DEVICE F& operator-=(const F& other) { return *this = *this - other; }
    DEVICE F& operator*=(const F& other) { return *this = *this * other; }
    DEVICE F doubled() const { return *this + *this; }
    DEVICE F square() const { return outlined_square(*this); }

    DEVICE F pow(u64 exponent) const {
        F power = one();
        NO_UNROLL
        for (int bit = 63 - __clzll(exponent); bit >= 0; bit--) {
            power = power.square();
            if (exponent >> bit & 1) power *= *this;
        }
        return power;
    }

    // The conjugate over the norm, so zero gives zero.
    DEVICE F inverse() const {
        const Base scale = (c0.wide_square() + c1.wide_square()).reduce().inverse();
        return {c0 * scale, -c1 * scale};
    }

    DEVICE bool is_zero() const { return c0.is_zero() && c1.is_zero(); }
    friend DEVICE bool operator==(const F& a, const F& b) { return a.c0 == b.c0 && a.c1 == b.c1; }
    friend DEVICE bool operator!=(const F& a, const F& b) { return !(a == b); }

    friend DEVICE F select(bool condition, const F& yes, const F& no) {
        return {select(condition, yes.c0, no.c0), select(condition, yes.c1, no.c1)};
    }

  private:
    // Karatsuba's three products, which then take two reductions.
    static OUTLINED F outlined_product(F a, F b) {
        const auto low = a.c0.wide_mul(b.c0), high = a.c1.wide_mul(b.c1);
        const auto cross = (a.c0 + a.c1).wide_mul(b.c0 + b.c1) - low - high;
        return {(low - high).reduce(), cross.reduce()};
    }

    static OUTLINED F outlined_square(F a) {
        return {(a.c0 + a.c1) * (a.c0 - a.c1), a.c0.doubled() * a.c1};
    }
};

}  // namespace limbwise
