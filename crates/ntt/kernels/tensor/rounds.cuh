// The butterflies of a tensor-core NTT pass. A team of eight warps takes a tile through two rounds
// of three layers. In each round, a warp holds eight positions of all lines in registers.
#pragma once

#include "limbwise/tensor/tile.cuh"

namespace limbwise {

constexpr u32 ROUND_BITS = DIGIT_BITS / 2, RADIX = 1 << ROUND_BITS, TEAM = RADIX * WARP;

DEVICE u32 warp_in_team() { return threadIdx.x % TEAM / WARP; }

// A warp starts copying a matrix to shared memory.
DEVICE void request_matrix(Matrix& to, const Matrix& from) {
    const u32 lane = threadIdx.x % WARP;
    UNROLL
    for (u32 w = 0; w < QUARTER_WORDS; w++)
        copy_async(&to.fragments[w][lane], &from.fragments[w][lane]);
}

// The twiddles of a set in shared memory, as a binary heap. Its root, node 1, is the highest layer.
class Heap {
  public:
    DEVICE const Matrix& operator[](u32 node) const { return nodes[node - 1]; }

    // The whole block starts copying the twiddles from their list in bit-reversed order.
    DEVICE void request(const Matrix* list, u32 set, u32 skipped) {
        NO_UNROLL
        for (u32 node = 1 + threadIdx.x / WARP; node < POSITIONS >> skipped;
             node += blockDim.x / WARP) {
            const u32 depth = 31 - __clz(node);
            request_matrix(nodes[node - 1], list[((set - 1) << depth) + node]);
        }
    }

  private:
    Matrix nodes[POSITIONS - 1];
};

// The round of a digit's upper or lower bits.
template <bool Upper, bool Contiguous>
class Round {
  public:
    // The warp holds the positions `origin() + slot * SPACING`.
    static constexpr u32 SPACING = Upper ? RADIX : 1;
    static DEVICE u32 origin() { return warp_in_team() * (RADIX / SPACING); }

    // Reads the warp's positions. The first round of a pass finds whole elements.
    DEVICE explicit Round(Tile& tile) : lines(tile, origin()) {
        UNROLL
        for (u32 slot = 0; slot < RADIX; slot++) {
            x[slot] = Upper == SPLIT ? lines.split(slot * SPACING) : lines.get(slot * SPACING);
        }
    }

    // Runs the round's layers, except those of the digit's `skipped` lowest bits. In set 0, the
    // first twiddle of each upper layer is 1.
    template <bool SetZero, u32 Done = 0>
    DEVICE void layers(const Heap& heap, u32 skipped) {
        constexpr u32 BIT = SPLIT ? ROUND_BITS - 1 - Done : Done;
        if (Done == 0 && SPLIT && Upper && !SetZero) realign();
        if (BIT + Upper * ROUND_BITS >= skipped) layer<1 << BIT, SetZero && Upper>(heap);
        if constexpr (Done + 1 < ROUND_BITS) layers<SetZero, Done + 1>(heap, skipped);
    }

    DEVICE void multiply(const Factor& factor) {
        UNROLL
        for (Quarters& value : x) value = factor * value;
    }

    DEVICE void write() const {
        UNROLL
        for (u32 slot = 0; slot < RADIX; slot++) lines.put(slot * SPACING, x[slot]);
    }

  private:
    // Runs the butterflies between slots that are `Half` apart.
    template <u32 Half, bool StartsWithOne>
    DEVICE void layer(const Heap& heap) {
        constexpr u32 GROUPS = RADIX / 2 / Half;
        UNROLL
        for (u32 group = 0; group < GROUPS; group++) {
            const Factor w(heap[(Upper ? 1 : RADIX + warp_in_team()) * GROUPS + group]);
            const auto times_w = [&](const Quarters& value) {
                return StartsWithOne && group == 0 ? value : w * value;
            };
            UNROLL
            for (u32 i = 0; i < Half; i++) {
                Quarters &low = x[2 * Half * group + i], &high = (&low)[Half];
                const Quarters other = SPLIT ? times_w(high) : high;
                high = SPLIT ? low - other : times_w(low - other), low = low + other;
            }
        }
    }

    // `Lines::split` loads words in another register order than an MMA needs, and ptxas would copy
    // them for each MMA. An XOR with an opaque zero moves them only once.
    DEVICE void realign() {
        UNROLL
        for (u32 slot = RADIX / 2; slot < RADIX; slot++) {
            UNROLL
            for (Quarter& quarter : x[slot].of) quarter[0] ^= opaque<0>, quarter[1] ^= opaque<0>;
        }
    }

    Lines<Contiguous> lines;
    Quarters x[RADIX];
};

template <bool Contiguous>
using FirstRound = Round<SPLIT, Contiguous>;
template <bool Contiguous>
using LastRound = Round<!SPLIT, Contiguous>;

}  // namespace limbwise
