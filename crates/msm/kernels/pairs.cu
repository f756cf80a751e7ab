// What `accumulate.cu` does, but two neighbouring entries are first added to each other in affine
// coordinates. That takes 5 products and a square, against 8 and 2, given the inverse of the run.
//
// A thread inverts only once. It walks its pairs backwards, multiplies their runs, and leaves each
// partial product in memory. On the way forwards, those take each pair's inverse out of the
// whole's.
#include "limbwise/share.cuh"

using namespace limbwise;

// Whether there are registers to load operands long before they are needed.
constexpr bool EARLY = sizeof(Coordinate) <= 32;

struct Pair {
    Entry first, second;

    DEVICE Pair(const Share& share, u32 i) : first(share[i]), second(share[i + 1]) {}
};

// One coordinate of both bases of a pair.
struct Halves {
    Coordinate first, second;
};

struct Bases {
    const Affine* table;

    DEVICE Halves x(Pair pair) const {
        return {table[pair.first.base].x, table[pair.second.base].x};
    }
    DEVICE Halves y(Pair pair) const {
        return {table[pair.first.base].y, table[pair.second.base].y};
    }

    // With the entry's sign.
    DEVICE Affine operator[](Entry entry) const {
        const Affine base = table[entry.base];
        return {base.x, negated_if(entry.negative(), base.y)};
    }
};

// The line through the points of a pair. If their buckets differ, the first is alone.
struct Line {
    enum Kind { CHORD, TANGENT, VERTICAL, FIRST_ALONE, SECOND_ALONE };

    Kind kind = CHORD;
    // The slope's denominator, or one if there is no slope.
    Coordinate run;

    // The ordinates are read only if they decide. A point with x = 0 would have order 3, so that
    // marks infinity.
    DEVICE Line(Bases bases, Pair pair, const Halves& x) : run(x.second - x.first) {
        if (pair.first.bucket() != pair.second.bucket() || is_plain_zero(x.second)) {
            kind = FIRST_ALONE;
        } else if (is_plain_zero(x.first)) {
            kind = SECOND_ALONE;
        } else if (is_plain_zero(run)) {
            run = bases[pair.first].y + bases[pair.second].y;
            kind = run.is_zero() ? VERTICAL : TANGENT;
        }
        if (kind > TANGENT) run = Coordinate::one();
    }
};

// Leaves the product of the later pairs' runs for each pair, and returns that of all.
DEVICE Coordinate multiply_runs(Coordinate* later_runs, const Share& share, u32 pairs,
                                Bases bases) {
    Coordinate product = Coordinate::one();
    // The bases are fetched one pair ahead, and so the entries two.
    Pair pair(share, share.begin + 2 * (pairs - 1)), next(share, share.begin + 2 * (pairs - 2));
    Halves x = bases.x(pair);
    NO_UNROLL
    for (u32 k = pairs; k-- > 0;) {
        const Line line(bases, pair, x);
        pair = next, x = bases.x(pair), next = Pair(share, share.begin + 2 * (k - 2));
        later_runs[k * THREADS] = product;
        product *= line.run;
    }
    return product;
}

// `inverse` is that of this pair's run times `later_runs`, and becomes that of the latter.
DEVICE Affine add_pair(Bases bases, Pair pair, const Halves& x, const Coordinate& later_runs,
                       Coordinate& inverse) {
    Halves y;
    if (EARLY) y = bases.y(pair);
    const Coordinate inverse_run = inverse * later_runs;
    const Line line(bases, pair, x);
    inverse *= line.run;

    if (!EARLY) y = bases.y(pair);
    const Coordinate first_y = negated_if(pair.first.negative(), y.first);
    Coordinate rise = negated_if(pair.second.negative(), y.second) - first_y;
    if (line.kind == Line::TANGENT) {
        const Coordinate xx = x.first.square();
        rise = xx.doubled() + xx;
    }
    const Coordinate slope = rise * inverse_run, sum_x = slope.square() - x.first - x.second;
    const Coordinate sum_y = slope * (x.first - sum_x) - first_y;
    if (line.kind == Line::VERTICAL) return {};
    if (line.kind == Line::SECOND_ALONE) return bases[pair.second];
    if (line.kind == Line::FIRST_ALONE) return {x.first, first_y};
    return {sum_x, sum_y};
}

KERNEL(THREADS, RESIDENT_BLOCKS)
accumulate_pairs(Xyzz* buckets, Xyzz* leftovers, u32* leftover_buckets,
                 Coordinate* products,  // [blocks][most_pairs][THREADS]
                 const Entry* entries, const u32* entry_count, const Affine* table, Sharing sharing,
                 u32 most_pairs) {
    const Share share(entries, *entry_count, sharing, 2);
    Filling filling(share, buckets, leftovers, leftover_buckets);
    const u32 pairs = (share.end - share.begin + 1) / 2;
    if (pairs == 0) return;
    const Bases bases = {table};
    Coordinate* later_runs = products + u64(blockIdx.x) * most_pairs * THREADS + threadIdx.x;
    Coordinate inverse = multiply_runs(later_runs, share, pairs, bases).inverse();

    Pair next(share, share.begin);
    Halves x = bases.x(next);
    Coordinate later = *later_runs;
    NO_UNROLL
    for (u32 i = share.begin; i < share.end; i += 2) {
        keep_in_step();
        const Pair pair = next;
        next = Pair(share, i + 2);
        if (!EARLY) x = bases.x(pair), later = *later_runs;
        const Affine point = add_pair(bases, pair, x, later, inverse);
        later_runs += i + 2 < share.end ? THREADS : 0;
        if (EARLY) x = bases.x(next), later = *later_runs;
        filling.sum += point;
        if (pair.first.bucket() != pair.second.bucket()) {
            filling.advance(pair.first, pair.second);
            filling.sum = Xyzz::from(bases[pair.second]);
        }
        filling.advance(pair.second, next.first);
    }
}
