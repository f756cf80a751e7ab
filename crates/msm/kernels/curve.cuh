// Points of a curve y^2 = x^3 + b over `Field`. Every operation is complete.
#pragma once

#include "limbwise/field.cuh"

namespace limbwise {

// a b - c d. A prime field reduces that once.
DEVICE Field determinant(const Field& a, const Field& b, const Field& c, const Field& d) {
#ifdef LIMBWISE_QUADRATIC
    return a * b - c * d;
#else
    return (a.wide_mul(b) - c.wide_mul(d)).reduce();
#endif
}

// As arkworks holds it: infinity is (0, 0), which is on no such curve.
struct Affine {
    Field x, y;

    DEVICE bool is_infinity() const { return x.is_zero() && y.is_zero(); }
};

// The point (x / zz, y / zzz), with zz^3 = zzz^2. Infinity has zz = 0, so zero bytes are infinity.
struct Xyzz {
    Field x, y, zz, zzz;

    static DEVICE Xyzz from(const Affine& point) {
        const Field z = select(point.is_infinity(), Field::zero(), Field::one());
        return {point.x, point.y, z, z};
    }

    DEVICE bool is_infinity() const { return zz.is_zero(); }

    // 8 products and 2 squares, with 9 reductions. Doubling runs the same instructions, so a lane
    // that must double does not hold up its warp: it starts again from the affine point, which
    // needs no product for zz, and squares x in that product's place.
    DEVICE void operator+=(const Affine& other) {
        if (is_infinity()) {
            *this = from(other);
        } else if (!other.is_infinity()) {
            Field run = other.x * zz - x, rise = other.y * zzz - y;
            const bool tangent = run.is_zero() && rise.is_zero();
            if (tangent) *this = {other.x, other.y, other.x, Field::one()}, run = y.doubled();
            const Field run2 = run.square();
            zz *= select(tangent, x, run2);
            if (tangent) rise = zz.doubled() + zz, zz = run2;
            finish(run, run2, rise, tangent);
        }
    }

    // 12 products and 2 squares.
    DEVICE void operator+=(const Xyzz& other) {
        if (is_infinity()) {
            *this = other;
        } else if (!other.is_infinity()) {
            x *= other.zz, y *= other.zzz;
            const Field run = other.x * zz - x, rise = other.y * zzz - y;
            zz *= other.zz, zzz *= other.zzz;
            follow_line(run, rise);
        }
    }

    DEVICE void double_in_place() { follow_line(Field::zero(), Field::zero()); }

  private:
    // Adds the point that lies (run, rise) away, in this point's own scale. A vertical line has no
    // run, which makes zz zero.
    DEVICE void follow_line(Field run, Field rise) {
        const bool tangent = run.is_zero() && rise.is_zero();
        if (tangent) {
            const Field xx = x.square();
            run = y.doubled(), rise = xx.doubled() + xx;
        }
        const Field run2 = run.square();
        zz *= run2;
        finish(run, run2, rise, tangent);
    }

    // All but zz of the sum along a line of slope rise / run.
    DEVICE void finish(const Field& run, const Field& run2, const Field& rise, bool tangent) {
        const Field run3 = run2 * run, scaled_x = x * run2;
        zzz *= run3;
        x = rise.square() - scaled_x.doubled() - select(tangent, Field::zero(), run3);
        y = determinant(rise, scaled_x - x, y, run3);
    }
};

}  // namespace limbwise
