// The circle FFT, from coefficients in natural order to rows in bit-reversed order, and its
// inverse.
//
// Layer l pairs the rows that differ in bit l. The forward transform goes down the layers with
// (a, b) -> (a + tb, a - tb), and the inverse goes up with (a, b) -> (a + b, (a - b) / t). All
// values are below p.
//
// A block takes a tile of 2^13 rows of one column, and a thread holds 32 of them. A round runs up
// to five layers in registers, and the threads trade values through shared memory between rounds.
#include "limbwise/circle/twiddles.cuh"

using namespace limbwise;

constexpr u32 HELD_BITS = 5, HELD = 1 << HELD_BITS, THREADS = 1 << (TILE_BITS - HELD_BITS);
// The lowest of the five bits of a tile's index that a thread spans in each round.
constexpr u32 UPPER = TILE_BITS - HELD_BITS, MIDDLE = UPPER - HELD_BITS, LOWER = 0;

using Held = M31[HELD];

// With the sign of the twiddle flipped if `negate`.
template <bool Inverse>
DEVICE void butterfly(M31& a, M31& b, u32 twice_twiddle, bool negate = false) {
    if (Inverse) {
        const M31 difference = negate ? b - a : a - b;
        a += b, b = difference.mul_doubled(twice_twiddle);
    } else {
        const M31 product = b.mul_doubled(twice_twiddle), sum = a + product,
                  difference = a - product;
        a = negate ? difference : sum, b = negate ? sum : difference;
    }
}

// N twiddles from a multiple of N.
template <u32 N>
DEVICE void load_twiddles(u32 (&twiddles)[N], const u32* from) {
    if constexpr (N == 1) {
        twiddles[0] = __ldg(from);
    } else if constexpr (N == 2) {
        const uint2 two = __ldg(reinterpret_cast<const uint2*>(from));
        twiddles[0] = two.x, twiddles[1] = two.y;
    } else {
        UNROLL
        for (u32 i = 0; i < N; i += 4) {
            const uint4 four = __ldg(reinterpret_cast<const uint4*>(from + i));
            twiddles[i] = four.x, twiddles[i + 1] = four.y;
            twiddles[i + 2] = four.z, twiddles[i + 3] = four.w;
        }
    }
}

// Pairs the held values that differ in bit `Bit`.
template <bool Inverse, u32 Bit>
DEVICE void line_layer(Held& held, const u32* entries) {
    u32 twiddles[HELD >> (Bit + 1)];
    load_twiddles(twiddles, entries);
    UNROLL
    for (u32 i = 0; i < HELD; i++) {
        if (!(i >> Bit & 1))
            butterfly<Inverse>(held[i], held[i | 1 << Bit], twiddles[i >> (Bit + 1)]);
    }
}

// Layer 0 on consecutive rows, from the entries of layer 1 as in `Twiddles::at`.
template <bool Inverse>
DEVICE void circle_layer(Held& held, const u32* entries) {
    u32 twiddles[HELD / 4];
    load_twiddles(twiddles, entries);
    UNROLL
    for (u32 i = 0; i < HELD; i += 2)
        butterfly<Inverse>(held[i], held[i + 1], twiddles[i / 4 ^ 1], (i >> 1 ^ i >> 2) & 1);
}

// The rows of a block. The low `run_bits` of a tile's index are those of the row, so that memory is
// touched in runs. The others are the row's bits from `low` up, and those below `high` are the
// layers to run. The pass with layer 0 has no runs: its tile is consecutive rows.
template <bool Inverse, bool Consecutive>
struct Tile {
    Twiddles twiddles;
    u32 low, high, run_bits, first_row;

    // In a grid of `columns` times `2^log_size / 2^TILE_BITS` blocks. Neighbouring blocks share
    // their twiddles if the tile is consecutive, and otherwise their pages of memory.
    static DEVICE u32 column(u32 columns, u32 log_size) {
        return Consecutive ? blockIdx.x % columns : blockIdx.x >> (log_size - TILE_BITS);
    }

    DEVICE Tile(Twiddles twiddles, u32 columns, u32 log_size, u32 from, u32 to)
        : twiddles(twiddles), low(Consecutive ? 0 : from), high(to) {
        if (Consecutive) {
            run_bits = 0, first_row = blockIdx.x / columns << TILE_BITS;
        } else {
            const u32 tile = blockIdx.x & ((1 << (log_size - TILE_BITS)) - 1);
            run_bits = TILE_BITS - (high - low);
            const u32 below = tile << run_bits & ((1 << low) - 1);
            first_row = below | tile >> (low - run_bits) << high;
        }
    }

    DEVICE u32 spread(u32 index) const {
        return (index & ((1 << run_bits) - 1)) | index >> run_bits << low;
    }

    // The index of this thread's first value in round `At`.
    template <u32 At>
    static DEVICE u32 first_index() {
        return (threadIdx.x & ((1 << At) - 1)) | threadIdx.x >> At << (At + HELD_BITS);
    }

    template <u32 At>
    DEVICE u32 my_row() const {
        return first_row + spread(first_index<At>());
    }

    // Rows past the mask repeat the first ones. Not `load`, as a pass may write what it reads.
    template <u32 At>
    DEVICE void read(Held& held, const M31* column, u32 row_mask) const {
        const u32 row = my_row<At>();
        UNROLL
        for (u32 i = 0; i < HELD; i++)
            held[i] = {__ldcg(&column[(row + spread(i << At)) & row_mask].value)};
    }

    template <u32 At>
    DEVICE void write(const Held& held, M31* column, u32 halvings) const {
        column += my_row<At>();
        UNROLL
        for (u32 i = 0; i < HELD; i++)
            column[spread(i << At)] = Inverse ? held[i].halved(halvings) : held[i];
    }

    // The layers of the first `Bits` held bits.
    template <u32 At, u32 Bits = HELD_BITS, u32 Done = 0>
    DEVICE void round(Held& held) const {
        if constexpr (Done < Bits) {
            constexpr u32 BIT = Inverse ? Done : Bits - 1 - Done;
            const u32 layer = low + At + BIT - run_bits;
            if (At + BIT >= run_bits && layer < high) {
                if constexpr (At + BIT == 0) {
                    circle_layer<Inverse>(held, twiddles.entry(1, my_row<At>()));
                } else {
                    line_layer<Inverse, BIT>(held, twiddles.entry(layer, my_row<At>()));
                }
            }
            round<At, Bits, Done + 1>(held);
        }
    }

    // A word of padding after every 32 keeps each round's warps on 32 banks. A thread writes the
    // slots that it last read, so one barrier is enough.
    template <u32 From, u32 To>
    static DEVICE void trade(Held& held) {
        const auto slot = [](u32 index) { return index + index / WARP; };
        M31* mine = shared_memory<M31>() + slot(first_index<From>());
        UNROLL
        for (u32 i = 0; i < HELD; i++) mine[slot(i << From)] = held[i];
        __syncthreads();
        mine = shared_memory<M31>() + slot(first_index<To>());
        UNROLL
        for (u32 i = 0; i < HELD; i++) held[i] = mine[slot(i << To)];
    }
};

DEVICE const M31* source(M31* const* targets, const M31* const* sources, u32 column) {
    return sources ? sources[column] : targets[column];
}

// One pass over `columns` columns of 2^log_size rows, from `sources` to `targets`, or in place if
// the former is null. A source has `row_mask + 1` rows. The inverse divides its results by
// 2^halvings.
#define PASS(name)                                                                                \
    KERNEL(THREADS, RESIDENT_BLOCKS)                                                              \
    name(M31* const* targets, const M31* const* sources, u32 row_mask, u32 columns, u32 log_size, \
         const u32* table, u32 first_row, u32 low, u32 high, u32 halvings)

// Layers `low` to `high`, which are at most ten and lie above the first 13.
PASS(evaluate_strided) {
    const Tile<false, false> tile({table, first_row}, columns, log_size, low, high);
    const u32 column = tile.column(columns, log_size);
    Held held;
    tile.read<UPPER>(held, source(targets, sources, column), row_mask);
    tile.round<UPPER>(held);
    if (high - low <= HELD_BITS) return tile.write<UPPER>(held, targets[column], 0);
    tile.trade<UPPER, MIDDLE>(held);
    tile.round<MIDDLE>(held);
    tile.write<MIDDLE>(held, targets[column], 0);
}

PASS(interpolate_strided) {
    const Tile<true, false> tile({table, first_row}, columns, log_size, low, high);
    const u32 column = tile.column(columns, log_size);
    Held held;
    if (high - low <= HELD_BITS) {
        tile.read<UPPER>(held, source(targets, sources, column), ~0u);
    } else {
        tile.read<MIDDLE>(held, source(targets, sources, column), ~0u);
        tile.round<MIDDLE>(held);
        tile.trade<MIDDLE, UPPER>(held);
    }
    tile.round<UPPER>(held);
    tile.write<UPPER>(held, targets[column], halvings);
}

// The layers below `high`, which is at most 13. Memory is touched in the upper round's order, in
// which a warp's rows are consecutive.
PASS(evaluate_consecutive) {
    const Tile<false, true> tile({table, first_row}, columns, log_size, low, high);
    const u32 column = tile.column(columns, log_size);
    Held held;
    tile.read<UPPER>(held, source(targets, sources, column), row_mask);
    tile.round<UPPER>(held);
    tile.trade<UPPER, MIDDLE>(held);
    tile.round<MIDDLE>(held);
    tile.trade<MIDDLE, LOWER>(held);
    tile.round<LOWER, MIDDLE>(held);
    tile.trade<LOWER, UPPER>(held);
    tile.write<UPPER>(held, targets[column], 0);
}

PASS(interpolate_consecutive) {
    const Tile<true, true> tile({table, first_row}, columns, log_size, low, TILE_BITS);
    const u32 column = tile.column(columns, log_size);
    Held held;
    tile.read<UPPER>(held, source(targets, sources, column), ~0u);
    tile.trade<UPPER, LOWER>(held);
    tile.round<LOWER, MIDDLE>(held);
    tile.trade<LOWER, MIDDLE>(held);
    tile.round<MIDDLE>(held);
    tile.trade<MIDDLE, UPPER>(held);
    tile.round<UPPER>(held);
    tile.write<UPPER>(held, targets[column], halvings);
}

// A column shorter than a tile, in shared memory, with a block of any size for each.
template <bool Inverse>
DEVICE void whole_column(M31* target, const M31* source, u32 row_mask, u32 log_size,
                         Twiddles twiddles, u32 layers, u32 halvings) {
    M31* values = shared_memory<M31>();
    const u32 size = 1 << log_size;
    for (u32 row = threadIdx.x; row < size; row += blockDim.x) values[row] = source[row & row_mask];
    for (u32 done = 0; done < layers; done++) {
        // Each layer reads what other threads wrote in the one before.
        __syncthreads();
        const u32 layer = Inverse ? done : layers - 1 - done, half = 1 << layer;
        for (u32 pair = threadIdx.x; pair < size / 2; pair += blockDim.x) {
            const u32 row = 2 * pair - pair % half;
            butterfly<Inverse>(values[row], values[row + half], 2 * twiddles.at(layer, row).value);
        }
    }
    __syncthreads();
    for (u32 row = threadIdx.x; row < size; row += blockDim.x)
        target[row] = values[row].halved(halvings);
}

PASS(evaluate_short) {
    const u32 column = blockIdx.x;
    whole_column<false>(targets[column], source(targets, sources, column), row_mask, log_size,
                        {table, first_row}, high, 0);
}

PASS(interpolate_short) {
    const u32 column = blockIdx.x;
    whole_column<true>(targets[column], source(targets, sources, column), ~0u, log_size,
                       {table, first_row}, high, halvings);
}
