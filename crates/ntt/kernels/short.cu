// A transform that is too short to keep the card busy, over any field. The networks and the list of
// twiddles are those of `butterflies.cu`.
//
// Such a transform takes as long as its longest chain of waits. So it is one launch, a thread has
// as few butterflies as can be, all twiddles come from memory at once, and both passes run the same
// few instructions.
//
// A block keeps a tile in shared memory, and after it the tile's twiddles as a binary heap.
#include "limbwise/mirror.cuh"
#include "limbwise/relay.cuh"
#include "limbwise/scaling.cuh"

using namespace limbwise;

#ifdef LIMBWISE_WORD
using Value = Field;
DEVICE Value loose(Field x) { return x; }
DEVICE Field tight(Value x) { return x; }
#else
#include "limbwise/loose.cuh"
using Value = Loose<Field>;
DEVICE Value loose(const Field& x) { return {x.limbs}; }
DEVICE Field tight(const Value& x) { return x.tight(); }
#endif

// These two mirror their namesakes in `short.rs`. A tile's index has the lowest `columns` bits of
// the whole index, and then skips `gap` bits.
struct Pass {
    u32 columns, gap, layers, scales;
};

struct Plan {
    // Null if there is only the last pass.
    u32* tallies;
    u32 len, log_size, tile_bits, inverse;
    Pass first, last;
};

// The padding puts neighbouring elements of 32 bytes in different banks.
template <class T>
struct alignas(T) Slot {
    char bytes[sizeof(T) + (sizeof(T) % 32 ? 0 : 16)];

    DEVICE T& operator*() { return *reinterpret_cast<T*>(bytes); }
};

// This thread's items among `len`, of which it has at most `Most`.
template <u32 Most = MOST_OWN, class Visit>
DEVICE void each_own(u32 len, Visit visit) {
    UNROLL
    for (u32 k = 0; k < Most; k++) {
        const u32 item = k * blockDim.x + threadIdx.x;
        if (item >= len) return;
        visit(item, k);
    }
}

struct Tile {
    const Plan& plan;
    Pass pass;
    u32 number;

    // A thread asks for all that it loads before it waits for any.
    template <class Await>
    DEVICE void fetch(const Field* values, const Field* twiddles, Await await_values) const {
        const u32 nodes = size() >> pass.columns;
        Field own_values[MOST_OWN], own_twiddles[MOST_OWN];
        u32 entries[MOST_OWN];
        each_own(nodes, [&](u32 node, u32 k) {
            const u32 bit = plan.tile_bits - 32 + __clz(node | 1);
            entries[k] = entry(node << bit << 1 & (size() - 1), bit);
            own_twiddles[k] = twiddles[plan.inverse ? mirrored(entries[k]) : entries[k]];
        });
        await_values();
        each_own(size(), [&](u32 local, u32 k) {
            own_values[k] = values[min(index(local), plan.len - 1)];
        });
        each_own(nodes, [&](u32 node, u32 k) {
            heap(node) = plan.inverse && entries[k] ? -own_twiddles[k] : own_twiddles[k];
        });
        each_own(size(), [&](u32 local, u32 k) { x(local) = loose(own_values[k]); });
    }

    DEVICE void scale(Scaling scaling, bool reversed) const {
        NO_UNROLL
        for (u32 local = threadIdx.x; local < size(); local += blockDim.x)
            x(local) = x(local) * scaling.factor(index(local), plan.log_size, reversed);
    }

    template <bool Split>
    DEVICE void layers() const {
        const u32 pairs = size() / 2, top = pass.columns + pass.layers - 1;
        NO_UNROLL
        for (u32 bit = Split ? top : pass.columns; bit - pass.columns < pass.layers;
             bit += Split ? -1 : 1) {
            each_own<MOST_OWN / 2>(pairs, [&](u32 pair, u32) {
                const u32 low = pair + (pair & ~0u << bit), high = low + (1 << bit);
                const Field twiddle = heap((pairs + pair) >> bit);
                Value a = x(low), b = x(high);
                // Entry 0 is 1. Only a long product is worth the test.
                const bool multiplies = sizeof(Field) <= 8 || entry(2 * pair, bit);
                if (Split && multiplies) b = b * twiddle;
                x(low) = a + b;
                b = a - b;
                if (!Split && multiplies) b = b * twiddle;
                x(high) = b;
            });
            __syncthreads();
        }
    }

    DEVICE void store(Field* values) const {
        each_own(size(), [&](u32 local, u32) {
            if (const u32 at = index(local); at < plan.len) values[at] = tight(Value(x(local)));
        });
    }

    // The relay's mailbox has the first slot.
    static DEVICE Value& x(u32 local) { return *shared_memory<Slot<Value>>()[1 + local]; }
    DEVICE Field& heap(u32 node) const { return *shared_memory<Slot<Field>>()[1 + size() + node]; }

    DEVICE u32 size() const { return 1 << plan.tile_bits; }

    DEVICE u32 index(u32 local) const {
        const u32 below = number & ((1 << pass.gap) - 1);
        const u32 column = local & ((1 << pass.columns) - 1);
        return (number - below) << plan.tile_bits | (local - column) << pass.gap |
               below << pass.columns | column;
    }

    // Where the list has an element's twiddle for the layer of a tile's `bit`.
    DEVICE u32 entry(u32 local, u32 bit) const {
        return (index(local) & ((1 << plan.log_size) - 1)) >> (bit + pass.gap) >> 1;
    }
};

template <bool Split>
DEVICE void run(Field* values, const Field* twiddles, Scaling scaling, const Plan& plan) {
    const Relay relay(plan.tallies, shared_memory<u32>());
    NO_UNROLL
    for (bool has_finished_one = false;; has_finished_one = true) {
        const u32 drawn = plan.tallies ? relay.draw(has_finished_one) : gridDim.x;
        const bool last = drawn >= gridDim.x;
        const Tile tile = {plan, last ? plan.last : plan.first, last ? blockIdx.x : drawn};
        tile.fetch(values, twiddles, [&] {
            if (last && plan.tallies) relay.await_first_pass();
        });
        if (tile.pass.scales && !plan.inverse) tile.scale(scaling, !Split);
        __syncthreads();
        tile.layers<Split>();
        if (tile.pass.scales && plan.inverse) tile.scale(scaling, Split);
        tile.store(values);
        if (last) return;
    }
}

#define TRANSFORM(name, SPLIT)                                                                  \
    KERNEL(MOST_THREADS)                                                                        \
    name(Field* values, const Field* twiddles, const Field* scale_low, const Field* scale_high, \
         const Plan plan) {                                                                     \
        run<SPLIT>(values, twiddles, {scale_low, scale_high}, plan);                            \
    }

TRANSFORM(split_short, true)
TRANSFORM(merge_short, false)
