// A transform that is too short to keep the card busy, over any field. The networks and the list of
// twiddles are those of the field's `butterflies.cu`.
//
// Such a transform takes as long as its longest chain of waits. So it is one launch, a thread holds
// only 2^RADIX_BITS values, the twiddles of a round are on their way during the one before, and
// both passes run the same few instructions.
#include "limbwise/mirror.cuh"
#include "limbwise/relay.cuh"
#include "limbwise/scaling.cuh"

#ifdef LIMBWISE_WORD
#include "limbwise/words/butterfly.cuh"

using namespace limbwise;

constexpr bool IS_WORD = true;
using Value = Field;

DEVICE Value loose(Field x) { return x; }
DEVICE Field tight(Value x) { return x.reduced(); }
DEVICE Field::Word as_factor(Field prepared) { return prepared.word; }
DEVICE void plain_butterfly(Value& a, Value& b) { add_and_subtract(a, b = tight(b)); }
#else
#include "limbwise/loose.cuh"

using namespace limbwise;

constexpr bool IS_WORD = false;
using Value = Loose<Field>;

DEVICE Value loose(const Field& x) { return {x.limbs}; }
DEVICE Field tight(const Value& x) { return x.tight(); }
DEVICE Field as_factor(const Field& twiddle) { return twiddle; }
DEVICE void plain_butterfly(Value& a, Value& b) {
    const Value difference = a - b;
    a = a + b, b = difference;
}

template <bool Split>
DEVICE void butterfly(Value& a, Value& b, const Field& twiddle) {
    if (Split) b = b * twiddle;
    plain_butterfly(a, b);
    if (!Split) b = b * twiddle;
}
#endif

// These two mirror their namesakes in `short.rs`. A tile's index has the lowest `columns` bits of
// the whole index, and then skips `gap` bits.
struct Pass {
    u32 columns, gap, layers, scales;
    // Whether it also runs the transform's top layer, whose twiddle is 1, on the tile's top bit.
    u32 has_top;
};

struct Plan {
    // Null if there is only the last pass.
    u32* tallies;
    u32 len, log_size, tile_bits, unused;
    Pass first, last;
};

constexpr u32 RADIX = 1 << RADIX_BITS;

struct Tile {
    const Plan& plan;
    Pass pass;
    u32 number;

    DEVICE u32 index(u32 local) const {
        const u32 below = number & ((1 << pass.gap) - 1);
        const u32 column = local & ((1 << pass.columns) - 1);
        return (number - below) << plan.tile_bits | (local - column) << pass.gap |
               below << pass.columns | column;
    }

    // Memory is touched only in this span, where neighbouring threads hold neighbours.
    DEVICE u32 outer_span() const { return plan.tile_bits - RADIX_BITS; }

    // The lowest bit that a thread spans in the round whose layers end below bit `high`. Only the
    // lowest round of a pass may have fewer layers than bits.
    DEVICE u32 span(u32 high) const {
        return high - 1 - min(high - 1 - pass.columns, RADIX_BITS - 1u);
    }
};

// A round's twiddles, as a binary heap. Its root is entry `top` of the list.
template <bool Inverse>
class Twiddles {
  public:
    DEVICE Twiddles(const Field* list, u32 top) : top(top) {
        UNROLL
        for (u32 node = 1; node < RADIX; node++)
            listed[node] = list[Inverse ? mirrored(entry(node)) : entry(node)];
    }

    DEVICE auto operator[](u32 node) const {
        return as_factor(Inverse && entry(node) ? -listed[node] : listed[node]);
    }

  private:
    DEVICE u32 entry(u32 node) const { return ((top - 1) << (31 - __clz(node))) + node; }

    u32 top;
    Field listed[RADIX];
};

// A thread's values. Their slots span the bits of a tile's index from `bit` on.
template <bool Split>
class Held {
  public:
    DEVICE Held(const Tile& tile, const Field* values) : tile(tile), bit(tile.outer_span()) {
        UNROLL
        for (u32 slot = 0; slot < RADIX; slot++)
            x[slot] = loose(Field(values[min(index(slot), tile.plan.len - 1)]));
    }

    DEVICE void store(Field* values) const {
        UNROLL
        for (u32 slot = 0; slot < RADIX; slot++) {
            if (index(slot) < tile.plan.len) values[index(slot)] = tight(x[slot]);
        }
    }

    // The values take turns in slot 0, so that the code has one product.
    DEVICE void scale(Scaling scaling, bool reversed) {
        NO_UNROLL
        for (u32 turn = 0; turn < RADIX; turn++) {
            const Value scaled = x[0] * scaling.factor(index(turn), tile.plan.log_size, reversed);
            UNROLL
            for (u32 slot = 1; slot < RADIX; slot++) x[slot - 1] = x[slot];
            x[RADIX - 1] = scaled;
        }
    }

    // A thread writes where it last read, so one barrier is enough.
    DEVICE void trade(u32 span) {
        UNROLL
        for (u32 slot = 0; slot < RADIX; slot++) shared(slot) = x[slot];
        // Up to those bits, the values stay within their warp.
        (1 << bit | 1 << span) < 2 * WARP ? __syncwarp() : __syncthreads();
        bit = span;
        UNROLL
        for (u32 slot = 0; slot < RADIX; slot++) x[slot] = shared(slot);
    }

    DEVICE void top_layer() {
        UNROLL
        for (u32 i = 0; i < RADIX / 2; i++) plain_butterfly(x[i], x[i + RADIX / 2]);
    }

    // The layers below `high` of those that the slots span.
    template <class Twiddles>
    DEVICE void round(const Twiddles& twiddles, u32 high) {
        UNROLL
        for (u32 done = 0; done < RADIX_BITS; done++) {
            const u32 k = Split ? RADIX_BITS - 1 - done : done;
            if (k && bit + k >= high) continue;
            UNROLL
            for (u32 i = 0; i < RADIX; i++) {
                if (!(i >> k & 1))
                    butterfly<Split>(x[i], x[i | 1 << k], twiddles[(RADIX + i) >> (k + 1)]);
            }
        }
    }

  private:
    DEVICE u32 local(u32 slot) const {
        return threadIdx.x + (threadIdx.x & ~0u << bit) * (RADIX - 1) + (slot << bit);
    }
    DEVICE u32 index(u32 slot) const { return tile.index(local(slot)); }

    // Padding spreads a warp over the banks. The relay's mailbox comes first.
    DEVICE Value& shared(u32 slot) const {
        constexpr u32 PADDING = IS_WORD ? sizeof(Value) : 16;
        const u32 at = local(slot), pads = 1 + (IS_WORD ? at / RADIX : at);
        return *reinterpret_cast<Value*>(shared_memory<char>() + at * sizeof(Value) +
                                         pads * PADDING);
    }

    const Tile& tile;
    u32 bit;
    Value x[RADIX];
};

template <bool Split, bool Inverse, class Await>
DEVICE void run(const Tile& tile, Field* values, const Field* list, Scaling scaling, Await await) {
    const auto [columns, gap, layers, scales, has_top] = tile.pass;
    const u32 highest = columns + layers, lowest = columns + (layers - 1) % RADIX_BITS + 1;
    const u32 row = (tile.index(threadIdx.x * RADIX) & ((1 << tile.plan.log_size) - 1)) >> gap;
    const auto twiddles_of = [&](u32 high) {
        return Twiddles<Inverse>(list, row >> RADIX_BITS >> tile.span(high));
    };

    u32 high = Split ? highest : lowest;
    auto twiddles = twiddles_of(high);
    await();
    Held<Split> held(tile, values);
    if (scales && !Inverse) held.scale(scaling, !Split);
    if (has_top && Split) held.top_layer();
    if (tile.span(high) != tile.outer_span()) held.trade(tile.span(high));
    // With no branch in a round, all its other work hides between the steps of its products.
    NO_UNROLL
    for (bool is_last = false; !is_last;) {
        is_last = high == (Split ? lowest : highest);
        const u32 next = is_last ? high : Split ? high - RADIX_BITS : high + RADIX_BITS;
        const auto ahead = twiddles_of(next);
        held.round(twiddles, high);
        held.trade(is_last ? tile.outer_span() : tile.span(next));
        high = next, twiddles = ahead;
    }
    if (has_top && !Split) held.top_layer();
    if (scales && Inverse) held.scale(scaling, Split);
    held.store(values);
}

#define TRANSFORM(name, SPLIT, INVERSE)                                                         \
    KERNEL(MOST_THREADS, 1)                                                                     \
    name(Field* values, const Field* twiddles, const Field* scale_low, const Field* scale_high, \
         const Plan plan) {                                                                     \
        relay(plan.tallies, [&](bool last, u32 number, auto await) {                            \
            const Tile tile = {plan, last ? plan.last : plan.first, number};                    \
            run<SPLIT, INVERSE>(tile, values, twiddles, {scale_low, scale_high}, await);        \
        });                                                                                     \
    }

TRANSFORM(split_forward, true, false)
TRANSFORM(split_inverse, true, true)
TRANSFORM(merge_forward, false, false)
TRANSFORM(merge_inverse, false, true)
