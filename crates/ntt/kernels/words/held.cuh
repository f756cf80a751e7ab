// The values that one thread holds in a pass over a `WordField`, and all that it does to them.
//
// A view is a row-major matrix, and a polynomial is 2^log_size rows of one column. So a batch by
// row is a matrix of width 1. Values are loose between the first layer and the last.
#pragma once

#include "limbwise/scaling.cuh"
#include "limbwise/words/butterfly.cuh"
#include "limbwise/words/twiddles.cuh"

namespace limbwise {

constexpr u32 TILE = 1 << TILE_BITS, THREADS = TILE / HELD;

// Mirrors `Pass` in `words/pass.rs`.
struct Pass {
    u64 rows, width;
    u32 log_size;
    // The source may hold fewer coefficients than the size. The layers that would pair them with
    // zeros only copy them, so it is read repeatedly instead.
    u32 source_log_size;
    // The layers to run are `low` to `high`. A strided tile spans `span` bits of a row from `base`.
    u32 low, high, base, span;
    u32 scales_input, scales_output, reduces;
    // Every other pass takes the tiles from the end, where the one before left some in the cache.
    u32 backwards;
    // How many tiles the card works on at once.
    u64 resident;

    DEVICE u32 tile(u32 block = blockIdx.x) const {
        return backwards ? gridDim.x - 1 - block : block;
    }
};

// By how much each bit of a slot multiplies the factor of a `Scaling`.
struct Steps {
    Field of[MOST_HELD_BITS];
};

// A thread holds the rows `row + slot * 2^bit` of a column.
struct Place {
    u64 row, column, width;
    u32 bit;

    // How many of them the matrix has.
    DEVICE u32 slots(const Pass& pass) const {
        return row < pass.rows ? min(((pass.rows - row - 1) >> bit) + 1, u64(HELD)) : 0;
    }

    DEVICE bool whole(const Pass& pass) const {
        return FIXED || row + (u64(HELD - 1) << bit) < pass.rows;
    }
};

template <bool Split>
class Held {
  public:
    // A null source means `values` itself.
    DEVICE void read(const Field* values, const Field* source, Place place, const Pass& pass) {
        if (!source && place.whole(pass)) {
            const Field* from = values + place.row * place.width + place.column;
            UNROLL
            for (u32 slot = 0; slot < HELD; slot++, from += place.width << place.bit)
                x[slot] = *from;
            return;
        }
        // Each bit of a row adds its own amount to the offset, which is nothing if it only repeats.
        const auto offset = [&](u64 row) {
            return (row >> pass.log_size << pass.source_log_size | term(row, pass)) * place.width;
        };
        const u32 slots = place.slots(pass);
        const Field* from[HELD] = {(source ? source : values) + offset(place.row) + place.column};
        UNROLL
        for (u32 slot = 0; slot < HELD; slot++) {
            if (slot) from[slot] = from[slot & (slot - 1)] + offset(u64(slot & -slot) << place.bit);
            x[slot] = slot < slots ? *from[slot] : Field::zero();
        }
    }

    DEVICE void write(Field* values, Place place, const Pass& pass) {
        if (pass.reduces) {
            UNROLL
            for (Field& value : x) value = value.reduced();
        }
        Field* to = values + place.row * place.width + place.column;
        const auto store = [&](u32 slots) {
            UNROLL
            for (u32 slot = 0; slot < HELD; slot++, to += place.width << place.bit) {
                if (slot < slots) *to = x[slot];
            }
        };
        // All but the last tile are spared the tests.
        place.whole(pass) ? store(HELD) : store(place.slots(pass));
    }

    // Only the factor of slot 0 comes from the tables.
    DEVICE void scale(Scaling scaling, const Steps& steps, bool reversed, Place place,
                      const Pass& pass) {
        scale_from<0, HELD_BITS>(scaling.factor(term(place.row, pass), pass.log_size, reversed),
                                 steps);
    }

    // The layers from `low` to `high`, of those from `bit` on that the slots span.
    template <u32 Done = 0, class Twiddles>
    DEVICE void round(const Twiddles& twiddles, u32 bit, u32 low, u32 high) {
        constexpr u32 BIT = Split ? HELD_BITS - 1 - Done : Done;
        if (low <= bit + BIT && bit + BIT < high) {
            const auto run = twiddles.template run<BIT>();
            UNROLL
            for (u32 i = 0; i < HELD; i++) {
                if (!(i >> BIT & 1))
                    butterfly<Split>(x[i], x[i | 1 << BIT], run.factors[i >> (BIT + 1)]);
            }
        }
        if constexpr (Done + 1 < HELD_BITS) round<Done + 1>(twiddles, bit, low, high);
    }

    // The index in the tile of this thread's slot 0, if its slots span the bits from `at`.
    static DEVICE u32 first_index(u32 at) {
        return (threadIdx.x & ((1 << at) - 1)) | threadIdx.x >> at << (at + HELD_BITS);
    }

    // Changes the bits that the slots span. An element of padding after every HELD spreads a warp
    // over the banks. A thread writes where it last read, so one barrier is enough.
    template <u32 From, u32 To>
    DEVICE void trade() {
        const auto padded = [](u32 index) { return index + index / HELD; };
        Field* mine = shared_memory<Field>() + padded(first_index(From));
        UNROLL
        for (u32 slot = 0; slot < HELD; slot++) mine[padded(slot << From)] = x[slot];
        // Up to those bits, the values stay within their warp.
        THREADS >= WARP && 1 << From <= WARP && 1 << To <= WARP ? __syncwarp() : __syncthreads();
        mine = shared_memory<Field>() + padded(first_index(To));
        UNROLL
        for (u32 slot = 0; slot < HELD; slot++) x[slot] = mine[padded(slot << To)];
    }

  private:
    static DEVICE u64 term(u64 row, const Pass& pass) {
        return row & ((1ull << pass.source_log_size) - 1);
    }

    template <u32 Slot, u32 Bits>
    DEVICE void scale_from(Field factor, const Steps& steps) {
        if constexpr (Bits == 0) {
            x[Slot] *= factor;
        } else {
            scale_from<Slot, Bits - 1>(factor, steps);
            scale_from<Slot + (1 << (Bits - 1)), Bits - 1>(factor * steps.of[Bits - 1], steps);
        }
    }

    Field x[HELD];
};

}  // namespace limbwise
