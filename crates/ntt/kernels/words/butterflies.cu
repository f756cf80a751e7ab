// One pass of a transform over a `WordField`. A `split` and a `merge` are the networks of the same
// names for big fields, but an inverse transform has twiddles of its own.
//
// A block takes a tile of 2^TILE_BITS values, and a thread holds 2^HELD_BITS of them. A round runs
// that many layers in registers, and the threads trade values through shared memory between rounds.
// Input may be loose, and the last pass leaves every value below p.
#include "limbwise/words/held.cuh"

using namespace limbwise;

constexpr u32 THREADS = 1 << (TILE_BITS - HELD_BITS);

// The rounds of a tile, from its highest bits down. The last may overlap the one before.
constexpr u32 ROUNDS = (TILE_BITS + HELD_BITS - 1) / HELD_BITS;

// The lowest bit of a tile's index that a thread spans in a round.
DEVICE constexpr u32 bottom(u32 round) {
    return round + 1 < ROUNDS ? TILE_BITS - (round + 1) * HELD_BITS : 0;
}

// A tile of consecutive rows of a matrix of width 1, for the layers below TILE_BITS. Memory is
// touched in the order of round 0, in which a warp's rows are consecutive.
template <bool Split>
struct Consecutive {
    Place first = place(0), last = first;

    DEVICE explicit Consecutive(const Pass&) {}

    // A loop, as one copy of the butterflies compiles faster and stays in the instruction cache.
    DEVICE void rounds(Held<Split>& held, Twiddles twiddles, const Pass& pass) const {
        NO_UNROLL
        for (u32 done = 0; done < ROUNDS; done++) {
            const u32 round = Split ? done : ROUNDS - 1 - done;
            if constexpr (!Split) trade_below(round, held);
            held.round(twiddles, place(round), 0, min(pass.high, TILE_BITS - round * HELD_BITS));
            if constexpr (Split) trade_below(round, held);
        }
    }

  private:
    static DEVICE Place place(u32 round) {
        const u32 index = Held<Split>::first_index(bottom(round));
        return {u64(blockIdx.x) << TILE_BITS | index, 0, 1, bottom(round)};
    }

    // Between a round and the next, where the last is followed by round 0.
    template <u32 Round = 0>
    static DEVICE void trade_below(u32 round, Held<Split>& held) {
        constexpr u32 HERE = bottom(Round), NEXT = bottom((Round + 1) % ROUNDS);
        if constexpr (Round + 1 < ROUNDS) {
            if (round > Round) return trade_below<Round + 1>(round, held);
        }
        held.template trade<(Split ? HERE : NEXT), (Split ? NEXT : HERE)>();
    }
};

// A line is the 2^span rows of a column that differ in the pass's span of one round or two. Lines
// are numbered as their first values lie in memory, and a tile is consecutive lines. So whatever
// the width, only the last tile has room to spare, and runs in memory are as long as they can be.
template <bool Split>
struct Strided {
    Place first, last;

    DEVICE explicit Strided(const Pass& pass) {
        const u32 spread = pass.span - HELD_BITS, log_lines = TILE_BITS - pass.span;
        const u64 line = u64(blockIdx.x) << log_lines | (threadIdx.x & ((1 << log_lines) - 1));
        const u64 outside = line / pass.width, column = line - outside * pass.width;
        const u64 below = outside & ((1ull << pass.base) - 1);
        const u64 row = (outside - below) << pass.span | below, part = threadIdx.x >> log_lines;
        const Place upper = {row | part << pass.base, column, pass.width, pass.base + spread};
        const Place lower = {row | part << (pass.base + HELD_BITS), column, pass.width, pass.base};
        first = Split ? upper : lower, last = Split ? lower : upper;
    }

    DEVICE void rounds(Held<Split>& held, Twiddles twiddles, const Pass& pass) const {
        NO_UNROLL
        for (Place place = first;; place = last) {
            held.round(twiddles, place, pass.low, pass.high);
            if (place.bit == last.bit) break;
            held.template trade<bottom(!Split), bottom(Split)>();
        }
    }
};

// A null source means `values` itself.
#define PASS(name, Tile, SPLIT)                                                                 \
    KERNEL(THREADS, RESIDENT_BLOCKS)                                                            \
    name(Field* values, const Field* source, const Field* __restrict__ twiddles,                \
         const Field* scale_low, const Field* scale_high, const Steps steps, const Pass pass) { \
        const Tile<SPLIT> tile(pass);                                                           \
        const Scaling scaling = {scale_low, scale_high};                                        \
        Held<SPLIT> held;                                                                       \
        held.read(values, source, tile.first, pass);                                            \
        if (pass.scales_input) held.scale(scaling, steps, !SPLIT, tile.first, pass);            \
        tile.rounds(held, {twiddles, pass.log_size}, pass);                                     \
        if (pass.scales_output) held.scale(scaling, steps, SPLIT, tile.last, pass);             \
        held.write(values, tile.last, pass);                                                    \
    }

PASS(split_consecutive, Consecutive, true)
PASS(split_strided, Strided, true)
PASS(merge_consecutive, Consecutive, false)
PASS(merge_strided, Strided, false)

// With a thread for each of `len` entries.
KERNEL(THREADS) twiddles(Field* table, Field root, u32 log_size, u64 len) {
    if (const u64 i = thread_index(); i < len)
        table[i] = {Field::Form::prepare(root.pow(Twiddles::exponent(i, log_size)).word)};
}
