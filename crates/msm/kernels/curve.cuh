// Points of a curve y^2 = x^3 + b over `Field`. Every operation is complete.
#pragma once

#include "limbwise/field.cuh"
#include "limbwise/loose.cuh"

namespace limbwise {

// `Field` in its loose form, of the same bytes. Bases and results are tight. `is_plain_zero` does
// for a tight coordinate, or the difference of two, which cannot be the other multiple of p.
using Part = Loose<Prime>;
DEVICE Part tight(const Part& a) { return {a.tight().limbs}; }
DEVICE bool is_plain_zero(const Part& a) { return a.limbs.is_zero(); }

#ifdef LIMBWISE_QUADRATIC
using Coordinate = Quadratic<Part>;
DEVICE Coordinate tight(const Coordinate& a) { return {tight(a.c0), tight(a.c1)}; }
DEVICE bool is_plain_zero(const Coordinate& a) {
    return is_plain_zero(a.c0) && is_plain_zero(a.c1);
}
#else
using Coordinate = Part;
#endif

DEVICE Coordinate negated_if(bool condition, Coordinate a) {
    if (condition) a = -a;
    return a;
}

// a b - c d. A prime field reduces that once.
DEVICE Coordinate determinant(const Coordinate& a, const Coordinate& b, const Coordinate& c,
                              const Coordinate& d) {
#ifdef LIMBWISE_QUADRATIC
    return a * b - c * d;
#else
    return (a.wide_mul(b) - c.wide_mul(d)).reduce();
#endif
}

// As arkworks holds it: infinity is plainly (0, 0), which is on no such curve.
struct Affine {
    Coordinate x, y;

    DEVICE bool is_infinity() const { return is_plain_zero(x) && is_plain_zero(y); }
};

// The point (x / zz, y / zzz), with zz^3 = zzz^2. Infinity has zz = 0, so zero bytes are infinity.
struct Xyzz {
    Coordinate x, y, zz, zzz;

    static DEVICE Xyzz from(const Affine& point) {
        const Coordinate z = select(point.is_infinity(), Coordinate::zero(), Coordinate::one());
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
            Coordinate run = other.x * zz - x, rise = other.y * zzz - y;
            const bool tangent = run.is_zero() && rise.is_zero();
            if (tangent) *this = {other.x, other.y, other.x, Coordinate::one()}, run = y.doubled();
            const Coordinate run2 = run.square();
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
            const Coordinate run = other.x * zz - x, rise = other.y * zzz - y;
            zz *= other.zz, zzz *= other.zzz;
            follow_line(run, rise);
        }
    }

    DEVICE void double_in_place() { follow_line(Coordinate::zero(), Coordinate::zero()); }

  private:
    // Adds the point that lies (run, rise) away, in this point's own scale. A vertical line has no
    // run, which makes zz zero.
    DEVICE void follow_line(Coordinate run, Coordinate rise) {
        const bool tangent = run.is_zero() && rise.is_zero();
        if (tangent) {
            const Coordinate xx = x.square();
            run = y.doubled(), rise = xx.doubled() + xx;
        }
        const Coordinate run2 = run.square();
        zz *= run2;
        finish(run, run2, rise, tangent);
    }

    // All but zz of the sum along a line of slope rise / run.
    DEVICE void finish(const Coordinate& run, const Coordinate& run2, const Coordinate& rise,
                       bool tangent) {
        const Coordinate run3 = run2 * run, scaled_x = x * run2;
        zzz *= run3;
        x = rise.square() - scaled_x.doubled() - select(tangent, Coordinate::zero(), run3);
        y = determinant(rise, scaled_x - x, y, run3);
    }
};

}  // namespace limbwise
