// A block's 2^TILE_BITS rows of one column, and the layers of one pass on them.
//
// A thread holds 32 rows. A round runs up to five layers in registers, and the threads trade values
// through shared memory between rounds.
#pragma once

#include "limbwise/circle/layers.cuh"
#include "limbwise/prefetch.cuh"

namespace limbwise {

constexpr u32 THREADS = 1 << (TILE_BITS - HELD_BITS);
// The lowest of the five bits of a tile's index that a thread spans in each round.
constexpr u32 UPPER = TILE_BITS - HELD_BITS, MIDDLE = UPPER - HELD_BITS, LOWER = 0;
// Up to here a warp holds the same 1,024 rows, and here its lanes hold consecutive ones.
constexpr u32 WARPWISE = 5;

// A consecutive tile runs the layers below `boundary`, and a strided one `STRIDED_LAYERS` from it
// up. Those are the high bits of its index. The others are the row's lowest, so that memory is
// touched in runs.
template <bool Inverse, bool Strided>
struct Tile {
    static constexpr u32 RUN_BITS = Strided ? TILE_BITS - STRIDED_LAYERS : 0;

    Twiddles twiddles;
    u32 boundary, first_row;

    DEVICE Tile(Twiddles twiddles, u32 boundary, u32 number)
        : twiddles(twiddles), boundary(boundary), first_row(number << TILE_BITS) {
        if (Strided) {
            first_row = (number << RUN_BITS & ((1 << boundary) - 1)) |
                        number >> (boundary - RUN_BITS) << (boundary + STRIDED_LAYERS);
        }
    }

    // The source's rows repeat past its mask. The inverse divides its results by 2^halvings.
    // `meanwhile` is called while the source is on its way.
    template <class Meanwhile>
    DEVICE void run(M31* target, const M31* source, u32 row_mask, u32 halvings,
                    Meanwhile meanwhile) const {
        constexpr u32 BOTTOM = Strided ? MIDDLE : WARPWISE;
        Held held;
        read<Inverse ? BOTTOM : UPPER>(held, source, row_mask);
        meanwhile();
        if constexpr (!Inverse) round<UPPER, Strided>(held), trade<UPPER, MIDDLE>(held);
        // A check before each layer would keep the next one's twiddles from being loaded early.
        if (Strided || boundary >= UPPER) {
            lower_rounds<true>(held);
        } else {
            lower_rounds<false>(held);
        }
        if constexpr (Inverse) {
            trade<MIDDLE, UPPER>(held), round<UPPER, Strided>(held);
            if (halvings) {
                UNROLL
                for (M31& value : held) value = value.halved(halvings);
            }
        }
        write<Inverse ? UPPER : BOTTOM>(held, target);
    }

    DEVICE void prefetch_from(const M31* source, u32 row_mask) const {
        constexpr u32 PIECE_BITS = Strided && RUN_BITS < 5 ? RUN_BITS : 5;
        UNROLL
        for (u32 i = 0; i < HELD >> PIECE_BITS; i++) {
            const u32 index = (i * THREADS + threadIdx.x) << PIECE_BITS;
            prefetch(source + ((first_row + spread(index)) & row_mask));
        }
    }

  private:
    DEVICE u32 spread(u32 index) const {
        return Strided ? index % (1 << RUN_BITS) + (index >> RUN_BITS << boundary) : index;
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

    // Of held value i from the first. As a product, its address is one instruction.
    template <u32 At>
    DEVICE u64 distance(u32 i) const {
        const u32 index = i << At;
        return Strided ? u64(1u << boundary) * (index >> RUN_BITS) + index % (1 << RUN_BITS)
                       : index;
    }

    // Not by `load`, as a pass may write what it reads.
    template <u32 At>
    DEVICE void read(Held& held, const M31* column, u32 row_mask) const {
        const u32 row = my_row<At>();
        if (!Inverse && !Strided && row_mask < (1 << TILE_BITS) - 1) {
            UNROLL
            for (u32 i = 0; i < HELD; i++) held[i] = load(column + ((row + (i << At)) & row_mask));
            return;
        }
        column += row & row_mask;
        UNROLL
        for (u32 i = 0; i < HELD; i++) held[i] = {__ldcg(&column[distance<At>(i)].value)};
    }

    template <u32 At>
    DEVICE void write(const Held& held, M31* column) const {
        column += my_row<At>();
        UNROLL
        for (u32 i = 0; i < HELD; i++) __stcg(&column[distance<At>(i)].value, held[i].value);
    }

    template <bool Whole>
    DEVICE void lower_rounds(Held& held) const {
        if constexpr (Strided) {
            round<MIDDLE, Whole>(held);
        } else if constexpr (Inverse) {
            trade<WARPWISE, LOWER>(held), round<LOWER, Whole, MIDDLE>(held);
            trade<LOWER, MIDDLE>(held), round<MIDDLE, Whole>(held);
        } else {
            round<MIDDLE, Whole>(held), trade<MIDDLE, LOWER>(held);
            round<LOWER, Whole, MIDDLE>(held), trade<LOWER, WARPWISE>(held);
        }
    }

    // The layers of the first `Bits` held bits: all if `Whole`, or else those below the boundary.
    template <u32 At, bool Whole, u32 Bits = HELD_BITS, u32 Done = 0>
    DEVICE void round(Held& held) const {
        if constexpr (Done < Bits) {
            constexpr u32 BIT = Inverse ? Done : Bits - 1 - Done, INDEX_BIT = At + BIT;
            if constexpr (INDEX_BIT >= RUN_BITS) {
                const u32 layer = INDEX_BIT + (Strided ? boundary - RUN_BITS : 0);
                if (Whole || layer < boundary) {
                    if constexpr (INDEX_BIT == 0) {
                        circle_layer<Inverse>(held, twiddles.entry(1, my_row<At>()));
                    } else {
                        line_layer<Inverse, BIT>(held, twiddles.entry(layer, my_row<At>()));
                    }
                }
            }
            round<At, Whole, Bits, Done + 1>(held);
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
        if constexpr (From > WARPWISE || To > WARPWISE) {
            __syncthreads();
        } else {
            __syncwarp();
        }
        mine = shared_memory<M31>() + slot(first_index<To>());
        UNROLL
        for (u32 i = 0; i < HELD; i++) held[i] = mine[slot(i << To)];
    }
};

}  // namespace limbwise
