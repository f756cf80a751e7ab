// Affine additions that share one inversion, by Montgomery's trick (P. L. Montgomery, "Speeding the
// Pollard and elliptic curve methods of factorization", 1987). Each then takes 5 products and a
// square, against 8 and 2 for a mixed addition.
//
// A backward pass over a thread's pairs multiplies their dx, and stores each partial product. The
// forward pass uses those to recover each pair's inverse from the inverse of the whole product.
#pragma once

#include "limbwise/queues.cuh"
#include "limbwise/sums.cuh"

namespace limbwise {

constexpr u32 NONE = ~0u;

// An addition of two points. `pairs.cu` says what becomes of its result.
struct alignas(16) Pair {
    Term first, second;
    u32 destination;
    Term unpaired;
};

// One coordinate of both points of a pair.
struct Both {
    Coordinate first, second;
};

// The points that terms refer to.
struct Points {
    const Affine* bases;
    List<Affine> results;

    DEVICE const Affine& stored(Term term) const {
        const bool is_result = LEVELS > 1 && term.code & RESULT;
        return is_result ? results[(term.code ^ RESULT) >> 1] : bases[term.base()];
    }
    DEVICE Affine operator[](Term term) const { return signed_as(term, Affine(stored(term))); }
    DEVICE Both x(const Pair& pair) const { return {stored(pair.first).x, stored(pair.second).x}; }
    DEVICE Both y(const Pair& pair) const { return {stored(pair.first).y, stored(pair.second).y}; }
};

// The line through the points of a pair.
struct Line {
    enum Kind { CHORD, TANGENT, VERTICAL, FIRST_ALONE, SECOND_ALONE };

    Kind kind = CHORD;
    // The slope's denominator, or one if there is no slope.
    Coordinate dx;

    // The y coordinates are loaded only if the x coordinates are equal. A point with x = 0 has
    // order 3 and is outside the prime-order subgroup, so x = 0 alone marks infinity. With one
    // level all points are bases, which are fully reduced.
    DEVICE Line(const Points& points, const Pair& pair, const Both& x) : dx(x.second - x.first) {
        if (is_exact_zero(x.second)) {
            kind = FIRST_ALONE;
        } else if (is_exact_zero(x.first)) {
            kind = SECOND_ALONE;
        } else if (LEVELS == 1 ? is_exact_zero(dx) : dx.is_zero()) {
            dx = points[pair.first].y + points[pair.second].y;
            kind = dx.is_zero() ? VERTICAL : TANGENT;
        }
        if (!has_slope()) dx = Coordinate::one();
    }

    DEVICE bool has_slope() const { return kind <= TANGENT; }
};

// The backward pass, over at least one pair. For each pair, it stores the product of the later
// pairs' denominators. It returns the product of all denominators.
DEVICE Coordinate multiply_denominators(List<Coordinate> suffix_products, List<Pair> pairs,
                                        u32 count, const Points& points) {
    Coordinate product = Coordinate::one();
    // Points are prefetched one pair ahead, so pairs must be prefetched two ahead.
    Pair pair = pairs[count - 1], next = pairs[max(count, 2u) - 2];
    Both x = points.x(pair);
    NO_UNROLL
    for (u32 k = count; k-- > 0;) {
        const Line line(points, pair, x);
        pair = next, x = points.x(pair), next = pairs[max(k, 2u) - 2];
        suffix_products[k] = product;
        product *= line.dx;
    }
    return product;
}

// Adds the points of a pair. On entry, `inverse` must be 1 / (dx * suffix_product), with this
// pair's dx. On return, it is 1 / suffix_product.
DEVICE Affine add_pair(const Points& points, const Pair& pair, const Both& x,
                       const Coordinate& suffix_product, Coordinate& inverse) {
    const Both y = points.y(pair);
    const Coordinate inverse_dx = inverse * suffix_product;
    const Line line(points, pair, x);
    inverse *= line.dx;

    Affine first = signed_as(pair.first, {x.first, y.first});
    const Affine second = signed_as(pair.second, {x.second, y.second});
    Coordinate dy = second.y - first.y;
    if (line.kind == Line::SECOND_ALONE) first = second;
    if (line.kind == Line::VERTICAL) first = {};
    if (line.kind == Line::TANGENT) {
        const Coordinate xx = first.x.square();
        dy = xx.doubled() + xx;
    }
    const Coordinate slope = dy * inverse_dx, sum_x = slope.square() - first.x - second.x;
    const Affine sum = {sum_x, slope * (first.x - sum_x) - first.y};
    return line.has_slope() ? sum : first;
}

}  // namespace limbwise
