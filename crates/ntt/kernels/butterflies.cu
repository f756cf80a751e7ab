// One pass over a big field: up to TILE_BITS layers of butterflies, in registers and shared memory.
//
// The layer of index bit b pairs the elements that differ in that bit. A `split` runs the bits from
// the top down and maps a natural order to a reversed one: (x, y) -> (x + w y, x - w y) takes a
// polynomial modulo X^2h - w^2 to its remainders modulo X^h -+ w. A `merge` is its transpose, and
// maps a reversed order to a natural one. In both, w depends on the bits above b alone, and is that
// entry of a table of the root's powers in bit-reversed order. So one table serves every layer, and
// a batch is just further high bits. With BY_COLUMN it is so too, and only the addresses differ.
//
// A block takes a tile of 2^TILE_BITS elements, with one thread for every 2^RADIX_BITS of them and
// shared memory for all. Values are below p throughout.
#include "limbwise/scaling.cuh"

using namespace limbwise;

constexpr u32 RADIX = 1 << RADIX_BITS;
constexpr u32 TILE = 1 << TILE_BITS;

// Mirrors `Pass` in `butterflies.rs`.
struct Pass {
    u64 len;
    u32 log_size;
    // The source may hold fewer coefficients than the size. The layers that would pair them with
    // zeros only copy them, so it is read repeatedly instead.
    u32 source_log_size;
    u32 low_bit, layers;
    u32 inverse;
    // Whether this pass touches the coefficients: the input of a forward transform, or the output
    // of an inverse one.
    u32 scales;

    DEVICE u64 polynomials() const { return len >> log_size; }

    // Where `index` lies in memory, if each polynomial has only 2^log_len elements there.
    DEVICE u64 address(u64 index, u32 log_len) const {
        const u64 polynomial = index >> log_size, term = index & ((1ull << log_len) - 1);
        return BY_COLUMN ? term * polynomials() + polynomial : polynomial << log_len | term;
    }
};

// A tile's index has the pass's bits, with as many of the lowest bits as fit below them so that
// neighbours in memory travel together.
struct Tile {
    u32 columns, low_bit;
    u64 origin;

    DEVICE explicit Tile(const Pass& pass)
        : columns(min(pass.low_bit, TILE_BITS - pass.layers)), low_bit(pass.low_bit) {
        const u32 between = low_bit - columns;
        u64 block = blockIdx.x;
        // Neighbouring blocks take the same rows of neighbouring columns, and meet in the cache.
        if (BY_COLUMN && pass.log_size > TILE_BITS) {
            const u32 width = pass.polynomials();
            block = blockIdx.x % width << (pass.log_size - TILE_BITS) | blockIdx.x / width;
        }
        const u64 below = block & ((1ull << between) - 1);
        origin = (block - below) << TILE_BITS | below << columns;
    }

    DEVICE u64 global(u32 local) const {
        return origin | u64(local >> columns) << low_bit | (local & ((1u << columns) - 1));
    }
};

// The tile lies in shared memory in planes of 16 bytes an element. The swizzle gives any eight
// neighbouring threads eight different banks, wherever their register bits are.
struct Exchange {
    struct alignas(Field) Slice {
        u32 words[alignof(Field) / 4];
    };
    static constexpr u32 PLANES = sizeof(Field) / sizeof(Slice), WORDS = sizeof(Slice) / 4;

    static DEVICE Slice& at(u32 plane, u32 local) {
        return shared_memory<Slice>()[plane * TILE + (local ^ (local >> RADIX_BITS & 7))];
    }

    static DEVICE void put(u32 local, const Field& value) {
        UNROLL
        for (u32 plane = 0; plane < PLANES; plane++) {
            Slice slice;
            UNROLL
            for (u32 i = 0; i < WORDS; i++) slice.words[i] = value.limbs[plane * WORDS + i];
            at(plane, local) = slice;
        }
    }

    static DEVICE Field get(u32 local) {
        Field value;
        UNROLL
        for (u32 plane = 0; plane < PLANES; plane++) {
            const Slice slice = at(plane, local);
            UNROLL
            for (u32 i = 0; i < WORDS; i++) value.limbs[plane * WORDS + i] = slice.words[i];
        }
        return value;
    }
};

// The layers of tile bits `low` to `high`, which each thread runs on its own registers.
struct Round {
    u32 low, high, register_bit;

    template <bool Split>
    static DEVICE Round number(u32 round, u32 first_bit, u32 layers) {
        const u32 done = round * RADIX_BITS, count = min(layers - done, u32(RADIX_BITS));
        const u32 low = first_bit + (Split ? layers - done - count : done);
        return {low, low + count, min(low, u32(TILE_BITS - RADIX_BITS))};
    }

    // The index in the tile of this thread's register `slot`.
    DEVICE u32 local(u32 slot) const {
        const u32 below = threadIdx.x & ((1u << register_bit) - 1);
        return (threadIdx.x - below) << RADIX_BITS | slot << register_bit | below;
    }
};

// For an index above zero. Within each octave of the table, the mirrored entry is minus the
// inverse.
DEVICE Field twiddle(const Field* twiddles, u32 index, bool inverse) {
    const Field entry = twiddles[inverse ? index ^ (~0u >> 1 >> __clz(index)) : index];
    if (!inverse) return entry;
    Field negated = {Field::Modulus::p()};
    subtract_from(negated.limbs, entry.limbs);
    return negated;
}

template <bool Split>
DEVICE void butterflies(Field (&x)[RADIX], const Round& round, const Tile& tile, const Pass& pass,
                        const Field* twiddles) {
    // Where the register bits start in the whole index, and this thread's bits above them.
    const u32 first_bit = round.register_bit + tile.low_bit - tile.columns;
    const u32 above = tile.global(round.local(0)) >> (first_bit + RADIX_BITS);
    UNROLL
    for (u32 step = 0; step < RADIX_BITS; step++) {
        const u32 slot_bit = Split ? RADIX_BITS - 1 - step : step, half = 1 << slot_bit;
        const u32 bit = round.register_bit + slot_bit;
        if (bit < round.low || bit >= round.high) continue;
        const u32 within_transform = (1u << (pass.log_size - first_bit - slot_bit - 1)) - 1;
        UNROLL
        for (u32 group = 0; group < RADIX; group += 2 * half) {
            const u32 index =
                (above << (RADIX_BITS - 1 - slot_bit) | group >> (slot_bit + 1)) & within_transform;
            // Entry 0 is 1, and is a quarter of the first pass's twiddles.
            Field w;
            if (index) w = twiddle(twiddles, index, pass.inverse);
            UNROLL
            for (u32 i = group; i < group + half; i++) {
                Field &low = x[i], &high = x[i + half];
                if (Split && index) high *= w;
                const Field difference = low - high;
                low += high;
                high = difference;
                if (!Split && index) high *= w;
            }
        }
    }
}

template <bool Split>
DEVICE void run(Field* values, const Field* source, const Field* twiddles, Scaling scaling,
                const Pass& pass) {
    const Tile tile(pass);
    Round round = Round::number<Split>(0, tile.columns, pass.layers);
    Field x[RADIX];

    UNROLL
    for (u32 slot = 0; slot < RADIX; slot++) {
        const u64 index = tile.global(round.local(slot));
        const u64 from = pass.address(index, pass.source_log_size);
        x[slot] = index < pass.len ? Field((source ? source : values)[from]) : Field::zero();
    }
    if (pass.scales && !pass.inverse) {
        UNROLL
        for (u32 slot = 0; slot < RADIX; slot++) {
            const u64 term = tile.global(round.local(slot)) & ((1ull << pass.source_log_size) - 1);
            x[slot] *= scaling.factor(term, pass.log_size, !Split);
        }
    }

    NO_UNROLL
    for (u32 next = 1;; next++) {
        butterflies<Split>(x, round, tile, pass, twiddles);
        if (next * RADIX_BITS >= pass.layers) break;
        // A thread writes only where it read last, so one barrier a round is enough.
        UNROLL
        for (u32 slot = 0; slot < RADIX; slot++) Exchange::put(round.local(slot), x[slot]);
        __syncthreads();
        round = Round::number<Split>(next, tile.columns, pass.layers);
        UNROLL
        for (u32 slot = 0; slot < RADIX; slot++) x[slot] = Exchange::get(round.local(slot));
    }

    UNROLL
    for (u32 slot = 0; slot < RADIX; slot++) {
        const u64 index = tile.global(round.local(slot));
        if (pass.scales && pass.inverse) x[slot] *= scaling.factor(index, pass.log_size, Split);
        if (index < pass.len)
            values[BY_COLUMN ? pass.address(index, pass.log_size) : index] = x[slot];
    }
}

// A null source means `values` itself.
KERNEL(TILE / RADIX, RESIDENT_BLOCKS)
split(Field* values, const Field* source, const Field* twiddles, const Field* scale_low,
      const Field* scale_high, Pass pass) {
    run<true>(values, source, twiddles, {scale_low, scale_high}, pass);
}

KERNEL(TILE / RADIX, RESIDENT_BLOCKS)
merge(Field* values, const Field* twiddles, const Field* scale_low, const Field* scale_high,
      Pass pass) {
    run<false>(values, nullptr, twiddles, {scale_low, scale_high}, pass);
}
