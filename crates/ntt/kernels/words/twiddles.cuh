// The twiddles of a transform over a `WordField`, each prepared as a factor.
//
// Layer l pairs the rows that differ in bit l. Its twiddle is entry row / 2^(l + 1) of the root's
// powers in bit-reversed order, so one table of n / 2 entries serves every layer.
//
// A thread reads its entries of a layer as one run. In a transform shorter than a tile, its rows
// may belong to several polynomials, and the run would have to wrap around. There the table is
// instead a binary heap over the rows of a tile, in which each layer repeats its entries.
#pragma once

#include "limbwise/field.cuh"

namespace limbwise {

template <u32 N>
struct alignas(N * sizeof(Field) < 16 ? N * sizeof(Field) : 16) Run {
    Field::Word words[N];
};

struct Twiddles {
    const Field* table;
    u32 log_size;

    // Where the twiddle of `row` in `layer` is. Those of lower layers follow by doubling.
    DEVICE u32 index(u32 layer, u64 row) const {
        const u32 tile = 1 << TILE_BITS;
        const u32 leaf = log_size < TILE_BITS ? tile + row % tile : row & ((1ull << log_size) - 1);
        return leaf >> layer >> 1;
    }

    // The twiddles that lie log N layers below the one at `index`.
    template <u32 N>
    DEVICE Run<N> below(u32 index) const {
        return reinterpret_cast<const Run<N>*>(table)[index];
    }

    // The power of the root that belongs at `index`.
    static DEVICE u64 exponent(u32 index, u32 log_size) {
        if (log_size < TILE_BITS) index &= ~0u >> 1 >> __clz(index | 1) >> (TILE_BITS - log_size);
        return u64(__brev(index)) << log_size >> 33;
    }
};

}  // namespace limbwise
