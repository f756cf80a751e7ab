// One pass of a transform over a `WordField`. A `split` and a `merge` are the networks of the same
// names for big fields, but an inverse transform has twiddles of its own.
//
// A block takes a tile of 2^TILE_BITS values, and a thread holds 2^HELD_BITS of them. A round runs
// that many layers in registers, and the threads trade values through shared memory between rounds.
// Input may be loose, and the last pass leaves every value below p.
#include "limbwise/words/held.cuh"

using namespace limbwise;

// The lowest bits of a tile's index that a thread spans in the first two rounds from the top.
constexpr u32 UPPER = TILE_BITS - HELD_BITS, LOWER = UPPER - HELD_BITS;

// A tile of consecutive rows of a matrix of width 1, for the layers below TILE_BITS. The upper and
// the lower round have their twiddles in shared memory, and a third runs the layers that are left.
// Memory is never touched in that one's order, in which neighbouring threads are far apart.
template <bool Split>
class Consecutive {
    u64 origin;
    // Where the highest round is. The upper one may have no layer to run.
    u32 top;
    Field::Word first_twiddle;

  public:
    Place first = place(Split ? top : LOWER), last = place(Split ? LOWER : top);

    DEVICE explicit Consecutive(const Pass& pass)
        : origin(u64(pass.tile()) << TILE_BITS), top(pass.high > UPPER ? UPPER : LOWER) {}

    // All twiddles come from memory at once, while the values do. It holds a barrier.
    DEVICE void fetch(const Field* table, const Pass& pass) {
        const auto entry = [&](u64 row, u32 layer) {
            return table[twiddle_index(row, layer, pass.log_size)];
        };
        const auto fill = [&](Tabled* heap, u32 node, u64 first_row, u32 log_rows) {
            const u32 layer = log_rows - 32 + __clz(node | 1);
            const u64 row = first_row + (node << (layer + 1)) % (1 << log_rows);
            heap[node] = Field::Form::tabulate(entry(row, layer).word);
        };
        const Field own = entry(threadIdx.x * HELD, 0), shared = entry(origin, 0);
        UNROLL
        for (u32 node = 0; node < HELD * HELD; node += THREADS)
            fill(tile_heap(), node + threadIdx.x, origin, TILE_BITS);
        if (threadIdx.x < HELD) fill(leading_heap(), threadIdx.x, 0, HELD_BITS);
        first_twiddle = Field::Form::mul_prepared(own.word, shared.word);
        __syncthreads();
    }

    // A loop, as one copy of the butterflies compiles faster and stays in the instruction cache.
    DEVICE void rounds(Held<Split>& held, const Field*, const Pass& pass) const {
        if (!Split) lowest_round(held, pass);
        NO_UNROLL
        for (u32 bit = first.bit;; bit = last.bit) {
            const u32 node = (THREADS + threadIdx.x) >> bit;
            held.round(Listed<Tabled>{tile_heap(), node}, bit, 0, pass.high);
            if (bit == last.bit) break;
            held.template trade<(Split ? UPPER : LOWER), (Split ? LOWER : UPPER)>();
        }
        if (Split) lowest_round(held, pass);
    }

  private:
    // Binary heaps of the twiddles of the upper and the lower round, and of a lowest one at row 0.
    static DEVICE Tabled* tile_heap() {
        return reinterpret_cast<Tabled*>(shared_memory<Field>() + TILE + THREADS);
    }
    static DEVICE Tabled* leading_heap() { return tile_heap() + HELD * HELD; }

    DEVICE Place place(u32 bit) const {
        return {origin | Held<Split>::first_index(bit), 0, 1, bit};
    }

    DEVICE void lowest_round(Held<Split>& held, const Pass& pass) const {
        held.template trade<LOWER, 0>();
        held.round(Derived(first_twiddle, {leading_heap(), 1}), 0, 0, min(pass.high, LOWER));
        held.template trade<0, LOWER>();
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
        const u64 line = u64(pass.tile()) << log_lines | (threadIdx.x & ((1 << log_lines) - 1));
        // Every load waits for this division.
        const u64 outside = pass.width == 1 ? line : line / pass.width;
        const u64 column = line - outside * pass.width;
        const u64 below = outside & ((1ull << pass.base) - 1);
        const u64 row = (outside - below) << pass.span | below, part = threadIdx.x >> log_lines;
        const Place upper = {row | part << pass.base, column, pass.width, pass.base + spread};
        const Place lower = {row | part << (pass.base + HELD_BITS), column, pass.width, pass.base};
        first = Split ? upper : lower, last = Split ? lower : upper;
    }

    // Neighbouring tiles share their twiddles, so the cache has them. The pass waits for memory,
    // and gains nothing by tabling them.
    DEVICE void fetch(const Field*, const Pass&) {}

    DEVICE void rounds(Held<Split>& held, const Field* table, const Pass& pass) const {
        NO_UNROLL
        for (Place place = first;; place = last) {
            const u32 index = twiddle_index(place.row, place.bit + HELD_BITS - 1, pass.log_size);
            held.round(Listed<Field::Word>{&table->word, index}, place.bit, pass.low, pass.high);
            if (place.bit == last.bit) break;
            held.template trade<(Split ? UPPER : LOWER), (Split ? LOWER : UPPER)>();
        }
    }
};

// A null source means `values` itself.
#define PASS(name, Tile, SPLIT)                                                                 \
    KERNEL(THREADS, RESIDENT_BLOCKS)                                                            \
    name(Field* values, const Field* source, const Field* __restrict__ twiddles,                \
         const Field* scale_low, const Field* scale_high, const Steps steps, const Pass pass) { \
        Tile<SPLIT> tile(pass);                                                                 \
        const Scaling scaling = {scale_low, scale_high};                                        \
        Held<SPLIT> held;                                                                       \
        take_turn();                                                                            \
        held.read(values, source, tile.first, pass);                                            \
        tile.fetch(twiddles, pass);                                                             \
        if (pass.scales_input) held.scale(scaling, steps, !SPLIT, tile.first, pass);            \
        tile.rounds(held, twiddles, pass);                                                      \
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
        table[i] = {Field::Form::prepare(root.pow(u64(__brev(i)) << log_size >> 33).word)};
}
