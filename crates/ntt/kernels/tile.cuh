// Which elements of a big field a block and a thread hold in a pass, and how threads trade them.
//
// A block takes a tile of 2^TILE_BITS elements, with one thread for every 2^RADIX_BITS of them and
// shared memory for all. A batch is just further high bits of the index. With BY_COLUMN it is so
// too, and only the addresses differ.
#pragma once

#include "limbwise/field.cuh"
#include "limbwise/loose.cuh"

namespace limbwise {

using Value = Loose<Field>;

constexpr u32 RADIX = 1 << RADIX_BITS, TILE = 1 << TILE_BITS, THREADS = TILE / RADIX;

// In a round, a thread's slots span the bits of a tile's index from `bit` on.
struct Round {
    u32 bit;

    // The index in the tile of this thread's slot 0.
    DEVICE u32 first() const { return threadIdx.x + (threadIdx.x & ~0u << bit) * (RADIX - 1); }
};

// How far apart in memory each bit of a slot puts its elements.
struct Strides {
    u64 of[MOST_RADIX_BITS];

    DEVICE u64 offset(u32 slot) const {
        u64 sum = 0;
        UNROLL
        for (u32 bit = 0; bit < RADIX_BITS; bit++) sum += slot >> bit & 1 ? of[bit] : 0;
        return sum;
    }
};

// Mirrors `Pass` in `butterflies.rs`.
struct Pass {
    u64 len;
    Strides reading, writing;
    u32 log_size;
    // The source may hold fewer coefficients than the size. The layers that would pair them with
    // zeros only copy them, so it is read repeatedly instead.
    u32 source_log_size;
    // A tile's index has the lowest `columns` bits of the whole index, so that neighbours in memory
    // travel together. Then it skips `gap` bits.
    u32 columns, gap;
    // The pass runs the layers of tile bits `columns` to `high`, in rounds up to that of bit `top`.
    u32 high, top;
    // The rounds from this bit on have tabled twiddles.
    u32 tabled_from;
    u32 scales, is_last, unused;

    DEVICE u64 polynomials() const { return len >> log_size; }

    // Where `index` lies in memory, if each polynomial has only 2^log_len elements there.
    DEVICE u64 address(u64 index, u32 log_len) const {
        const u64 polynomial = index >> log_size, term = index & ((1ull << log_len) - 1);
        return BY_COLUMN ? term * polynomials() + polynomial : polynomial << log_len | term;
    }

    // The bits of the whole index that a tile's index stands for. Only a pass within one transform
    // has a gap, so they fit a word.
    DEVICE u32 spread(u32 local) const {
        return local + (local & ~0u << columns) * ((1u << gap) - 1);
    }

    // The index of this block's first element.
    DEVICE u64 origin() const {
        u32 block = blockIdx.x;
        // Neighbouring blocks take the same rows of neighbouring columns, and meet in the cache.
        if (BY_COLUMN && log_size > TILE_BITS) {
            const u32 width = polynomials();
            block = blockIdx.x % width << (log_size - TILE_BITS) | blockIdx.x / width;
        }
        const u32 below = block & ((1u << gap) - 1);
        return u64(block - below) << TILE_BITS | below << columns;
    }
};

// The tile lies in shared memory in planes of 16 bytes an element. The swizzle gives any eight
// neighbouring threads eight different banks, wherever their slots' bits are.
class Exchange {
  public:
    // A thread writes only where it read last, so one barrier is enough.
    static DEVICE void trade(Value (&x)[RADIX], Round from, Round to) {
        each_slice(x, from, [](Slice& held, Slice& shared) { shared = held; });
        // Below that, the elements stay within their warp.
        if (THREADS >= WARP && 1u << max(from.bit, to.bit) <= WARP) {
            __syncwarp();
        } else {
            __syncthreads();
        }
        each_slice(x, to, [](Slice& held, Slice& shared) { held = shared; });
    }

  private:
    using Slice = Widest<alignof(Value)>::Type;
    static constexpr u32 PLANES = sizeof(Value) / sizeof(Slice);

    // It is linear over the bits of the index.
    static DEVICE u32 swizzled(u32 local) {
        return (local ^ (local >> RADIX_BITS & 7)) * sizeof(Slice);
    }

    template <class Move>
    static DEVICE void each_slice(Value (&x)[RADIX], Round round, Move move) {
        u32 offsets[RADIX] = {swizzled(round.first())};
        UNROLL
        for (u32 slot = 0; slot < RADIX; slot++) {
            if (slot)
                offsets[slot] = offsets[slot & (slot - 1)] ^ swizzled((slot & -slot) << round.bit);
            Slice* shared = reinterpret_cast<Slice*>(shared_memory<char>() + offsets[slot]);
            UNROLL
            for (u32 plane = 0; plane < PLANES; plane++)
                move(reinterpret_cast<Slice*>(x + slot)[plane], shared[plane * TILE]);
        }
    }
};

}  // namespace limbwise
