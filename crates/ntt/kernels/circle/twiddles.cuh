// The twiddles of a circle domain, or their inverses, which also give its points.
//
// Layer 0 pairs rows 2k and 2k + 1, and its twiddle is the y of the first. Layer l > 0 pairs runs
// of 2^l rows, and its twiddle is the x of their first point, doubled l - 1 times.
//
// The table is a binary heap over the rows, from the root down to layer 1. Doubling a domain drops
// the lowest level, and a prefix of the rows takes a prefix of each, so one table serves those too.
// Each entry is twice its twiddle, for `M31::mul_doubled`.
#pragma once

#include "limbwise/m31.cuh"

namespace limbwise {

struct Twiddles {
    const u32* table;
    // Where row 0 would lie in the heap, two levels below the last. A power of two, 8 at least.
    u32 first_row;

    // For a layer from 1 up. The entries of the following runs come next.
    DEVICE const u32* entry(u32 layer, u32 row) const {
        return table + ((first_row + row) >> (layer + 1));
    }

    // The twiddle that pairs `row` in a layer.
    DEVICE M31 at(u32 layer, u32 row) const {
        if (layer > 0) return {load(entry(layer, row)) / 2};
        // Rows 0, 2, 4 and 6 of eight are (x, y), (-x, -y), (y, -x) and (-y, x).
        const M31 other = {load(entry(1, row ^ 4)) / 2};
        return (row >> 1 ^ row >> 2) & 1 ? -other : other;
    }

    // The coordinates of a row's point.
    DEVICE M31 x(u32 row) const { return row & 2 ? -at(1, row) : at(1, row); }
    DEVICE M31 y(u32 row) const { return row & 1 ? -at(0, row) : at(0, row); }
};

}  // namespace limbwise
