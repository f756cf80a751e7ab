// The circle FFT of columns of a tile or more, from coefficients in natural order to rows in
// bit-reversed order, and its inverse. A launch has a block for each tile of each of its passes.
//
// Two passes in one launch are chained: the second follows the first so closely that it finds its
// input in the L2 cache, and memory is read and written once.
#include "limbwise/circle/tile.cuh"

using namespace limbwise;

// Mirrors `Pass` in `butterflies.rs`.
struct Pass {
    u32 columns, log_size;
    // Of the whole transform. A source has 2^layers rows, which an extension repeats.
    u32 layers;
    // As in `Tile`. Of chained passes, `strided` is the first's and `halvings` the second's.
    u32 boundary, strided, halvings;
    // In tiles: how far the second of chained passes trails, or how far a lone one prefetches.
    u32 lag;

    DEVICE u32 tiles() const { return columns << (log_size - TILE_BITS); }
};

struct Place {
    u32 column, number;
};

// Neighbouring blocks share their twiddles if tiles are consecutive, and otherwise their source.
DEVICE Place place_in_lone_pass(const Pass& pass, u32 tile) {
    if (!pass.strided) return {tile % pass.columns, tile / pass.columns};
    const u32 log_tiles = pass.log_size - TILE_BITS, log_copies = pass.log_size - pass.layers;
    const u32 number = tile & ((1 << log_tiles) - 1), copy = number & ((1 << log_copies) - 1);
    return {tile >> log_tiles, number >> log_copies | copy << (pass.layers - TILE_BITS)};
}

// A block's part in chained passes. Blocks draw theirs in order: `lag` tiles of the first pass,
// then one of each in turn. So a block waits only for those that are running, however the card
// starts them.
struct Turn {
    bool second = false;
    u32 tile = 0;
    // How many tiles of the first pass are done, of the 2^layers rows that this one belongs to.
    u32* done = nullptr;

    // Returns once the tile's input is ready.
    DEVICE void draw(const Pass& pass, u32* tallies) {
        // The first word of padding.
        u32& mailbox = shared_memory<u32>()[WARP];
        if (threadIdx.x == 0) mailbox = atomicAdd(tallies, 1);
        __syncthreads();
        const u32 drawn = mailbox, pairs_end = 2 * pass.tiles() - pass.lag;
        const bool paired = drawn >= pass.lag && drawn < pairs_end;
        second = paired ? (drawn - pass.lag) % 2 : drawn >= pairs_end;
        tile = paired ? (drawn - pass.lag) / 2 + (second ? 0 : pass.lag)
                      : drawn - (second ? pass.tiles() : 0);
        done = tallies + u64(TALLY_WORDS) * (1 + (tile >> (pass.layers - TILE_BITS)));
        if (!second) return;
        while (threadIdx.x == 0 && acquire(done) < 1u << (pass.layers - TILE_BITS)) {
        }
        __syncthreads();
    }

    DEVICE void end() const {
        if (!done || second) return;
        // One thread releases the writes of all.
        __syncthreads();
        if (threadIdx.x == 0) release_increment(done, ~0u);
    }
};

template <bool Inverse>
DEVICE void transform(M31* const* targets, const M31* const* sources, u32* tallies,
                      Twiddles twiddles, const Pass& pass) {
    Turn turn;
    Place place;
    if (tallies) {
        turn.draw(pass, tallies);
        const u32 log_tiles = pass.log_size - TILE_BITS;
        place = {turn.tile >> log_tiles, turn.tile & ((1 << log_tiles) - 1)};
    } else {
        place = place_in_lone_pass(pass, blockIdx.x);
    }
    if (turn.second || !sources) sources = targets;
    const u32 row_mask = sources == targets ? ~0u : (1 << pass.layers) - 1;
    const auto run = [&](auto tile) {
        const u32 halvings = tallies && !turn.second ? 0 : pass.halvings;
        tile.run(targets[place.column], sources[place.column], row_mask, halvings, [&] {
            if (tallies || blockIdx.x + pass.lag >= gridDim.x) return;
            const auto [column, number] = place_in_lone_pass(pass, blockIdx.x + pass.lag);
            decltype(tile)(twiddles, pass.boundary, number)
                .prefetch_from(sources[column], row_mask);
        });
    };
    if (pass.strided != turn.second) {
        run(Tile<Inverse, true>(twiddles, pass.boundary, place.number));
    } else {
        run(Tile<Inverse, false>(twiddles, pass.boundary, place.number));
    }
    turn.end();
}

// From `sources` to `targets`, or in place if the former is null. With `tallies`, which start from
// zero, a pass of the other kind is chained to this one.
#define TRANSFORM(name, inverse)                                                         \
    KERNEL(THREADS, RESIDENT_BLOCKS)                                                     \
    name(M31* const* targets, const M31* const* sources, u32* tallies, const u32* table, \
         u32 first_row, Pass pass) {                                                     \
        transform<inverse>(targets, sources, tallies, {table, first_row}, pass);         \
    }
TRANSFORM(evaluate, false)
TRANSFORM(interpolate, true)
