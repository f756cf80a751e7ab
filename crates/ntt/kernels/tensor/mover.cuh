// How the threads of a team move whole elements between global memory and their tile.
#pragma once

#include "limbwise/scaling.cuh"
#include "limbwise/tensor/rounds.cuh"

namespace limbwise {

// A thread moves this many positions of one line.
constexpr u32 HELD = LINES * POSITIONS / TEAM;

// A strided range of one polynomial's elements, in shared or global memory.
struct Run {
    Value* first;
    u64 distance;
    u32 first_index, index_distance, len;
};

// Scales elements in place, and reduces them fully. `has_low` says that the twists include the low
// factors. The function is not inlined, as the passes would otherwise spill registers even where
// nothing is scaled.
OUTLINED void outlined_scale(Run run, Scaling scaling, u32 log_size, bool reversed, bool has_low) {
    NO_UNROLL
    for (u32 table = has_low; table < (scaling.high ? 2 : 1); table++) {
        const auto factor = [&](u32 i) {
            const Term term(run.first_index + i * run.index_distance, log_size, reversed);
            return load(table ? scaling.high + term.high : &scaling.low_factor(term));
        };
        Field next = factor(0);
        NO_UNROLL
        for (u32 i = 0; i < run.len; i++) {
            const Field own = next;
            const Value value = run.first[i * run.distance];
            next = factor(min(i + 1, run.len - 1));
            run.first[i * run.distance] = {(value * own).tight().limbs};
        }
    }
}

// A warp moves the positions that it held in the last round, which needs no barrier. If the lines
// are `Contiguous` in memory, that would not be coalesced, and it moves two whole lines instead.
template <bool Contiguous>
class Mover {
  public:
    DEVICE Mover(Tile& tile, const Pass& pass) : tile(tile), pass(pass) {}

    DEVICE Line line(Step step) const {
        return Line(pass, step.set, (step.number * TEAMS + threadIdx.x / TEAM) * LINES + row());
    }

    // Two adjacent lanes request the halves of an element, so that each access covers whole
    // sectors.
    DEVICE void request(const Field* source, Line line) const {
        const u32 origin = first(sharer() / 2);
        const int stored = line.stored(pass) - origin;
        source += line.source_address(pass) + origin * stride();
        UNROLL
        for (u32 i = 0; i < 2 * HELD; i++) {
            const int offset = i % 2 * SHARERS / 2 * APART + i / 2 * SPACING;
            const uint4* from = reinterpret_cast<const uint4*>(source + offset * stride());
            copy_async(place(origin).after(offset).half(half()), from + half(), offset < stored);
        }
    }

    // Scales the elements that have arrived in the tile, except the zeros of an extension.
    DEVICE void scale_input(Line line, Scaling scaling) const {
        Value *first = place(position(0)).whole(),
              *second = place(position(0)).after(SPACING).whole();
        scale(first, second - first, line.index(pass, position(0)) & pass.source_mask,
              line.stored(pass), scaling);
    }

    // Reads the result of the last round. The warp may then request the next tile.
    DEVICE void gather(Gathered (&x)[HELD]) const {
        Contiguous ? sync_group<TEAM>() : __syncwarp();
        UNROLL
        for (u32 i = 0; i < HELD; i++) x[i] = place(position(0)).after(i * SPACING).gather();
        __syncwarp();
    }

    // Two adjacent lanes swap halves of their elements, for the same reason as in `request`.
    DEVICE void store(Value* values, const Value (&x)[HELD], Line line) const {
        values += line.address(pass) + first(sharer() - half()) * stride();
        UNROLL
        for (u32 i = 0; i < HELD; i++) {
            const Limbs<4> low = x[i].limbs.window<4>(), high = x[i].limbs.window<4>(128);
            Limbs<4> other = select(half(), low, high);
            UNROLL
            for (u32& word : other.words) word = __shfl_xor_sync(ALL_LANES, word, 1);
            const Limbs<4> halves[2] = {select(half(), other, low), select(half(), high, other)};
            UNROLL
            for (u32 k = 0; k < 2; k++) {
                uint4* to = reinterpret_cast<uint4*>(values + (i * SPACING + k * APART) * stride());
                const auto& words = halves[k];
                if (line.exists) to[half()] = {words[0], words[1], words[2], words[3]};
            }
        }
    }

    // Scales what `store` has written.
    DEVICE void scale_output(Value* values, Line line, Scaling scaling) const {
        Value* first = values + line.address(pass) + position(0) * stride();
        scale(first, SPACING * stride(), line.index(pass, position(0)), line.exists ? POSITIONS : 0,
              scaling);
    }

  private:
    // This many adjacent lanes share a line, and start APART positions from each other. A thread's
    // own positions are SPACING apart.
    static constexpr u32 SHARERS = Contiguous ? LINES : 2;
    static constexpr u32 APART = Contiguous ? 1 : SPLIT ? HELD : RADIX;
    static constexpr u32 SPACING = Contiguous ? LINES : SPLIT ? 1 : 2 * RADIX;

    static DEVICE u32 row() { return threadIdx.x / SHARERS % LINES; }
    static DEVICE u32 sharer() { return threadIdx.x % SHARERS; }
    static DEVICE u32 half() { return threadIdx.x % 2; }
    static DEVICE u32 first(u32 sharer) {
        return (Contiguous ? 0 : LastRound<false>::origin()) + sharer * APART;
    }
    static DEVICE u32 position(u32 i) { return first(sharer()) + i * SPACING; }
    DEVICE Place<Contiguous> place(u32 position) const { return {tile, position, row()}; }
    DEVICE u64 stride() const { return Contiguous ? 1 : pass.stride; }

    // Scales this thread's elements among the first `stored` positions. Their halves come from two
    // lanes.
    DEVICE void scale(Value* first, u64 distance, u32 index, u32 stored, Scaling scaling) const {
        __syncwarp();
        if (stored <= position(0)) return;
        const u32 len = min((stored - position(0) - 1) / SPACING + 1, HELD);
        outlined_scale({first, distance, index, SPACING << pass.base, len}, scaling, pass.log_size,
                       pass.reversed, pass.scales_twists);
    }

    Tile& tile;
    const Pass& pass;
};

}  // namespace limbwise
