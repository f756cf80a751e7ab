// A torus word of 128 bits, with the operators that the templates of `torus.cuh` use.
#pragma once

#include "core/torus.cuh"

namespace limbwise {

// Mirrors Rust's `u128`. A right shift is arithmetic, so the type is its own signed counterpart.
struct alignas(16) Wide {
    u64 low, high;

    Wide() = default;
    DEVICE Wide(u64 low, u64 high = 0) : low(low), high(high) {}

    static DEVICE Wide sign_extended(long long value) { return Wide(value, value >> 63); }

    template <class Narrow>
    DEVICE explicit operator Narrow() const {
        return Narrow(low);
    }
};

DEVICE Wide to_signed(Wide word) { return word; }

DEVICE bool operator==(Wide a, Wide b) { return a.low == b.low && a.high == b.high; }
DEVICE bool operator<(Wide a, Wide b) { return a.high == b.high ? a.low < b.low : a.high < b.high; }
DEVICE Wide operator&(Wide a, Wide b) { return {a.low & b.low, a.high & b.high}; }

DEVICE Wide operator+(Wide a, Wide b) {
    const u64 low = a.low + b.low;
    return {low, a.high + b.high + (low < a.low)};
}

DEVICE Wide operator-(Wide a, Wide b) { return {a.low - b.low, a.high - b.high - (a.low < b.low)}; }
DEVICE Wide operator-(Wide a) { return Wide(0) - a; }

DEVICE Wide operator*(Wide a, long long factor) {
    const u64 bits = factor;
    return {a.low * bits, __umul64hi(a.low, bits) + a.high * bits - (factor < 0 ? a.low : 0)};
}

DEVICE Wide operator<<(Wide a, u32 by) {
    if (by >= 64) return {0, a.low << (by - 64)};
    return {a.low << by, a.high << by | a.low >> 1 >> (63 - by)};
}

DEVICE Wide operator>>(Wide a, u32 by) {
    if (by >= 64) return Wide::sign_extended(to_signed(a.high) >> (by - 64));
    return Wide(a.low >> by | a.high << 1 << (63 - by), to_signed(a.high) >> by);
}

}  // namespace limbwise
