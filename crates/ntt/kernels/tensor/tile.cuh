// A tile in shared memory, and the instructions that fill and read it.
//
// An element has three slices of 16 bytes. It arrives *whole*, in a pair of them. Once it is in
// quarters, slice w has word w of each, so that eight lines make a matrix of `ldmatrix`.
#pragma once

#include "limbwise/tensor/lines.cuh"
#include "limbwise/tensor/quarter.cuh"

namespace limbwise {

// Starts copying 16 bytes from global to shared memory, or writing zeros if they do not exist.
DEVICE void copy_async(uint4* to, const uint4* from, bool exists = true) {
#ifdef LIMBWISE_EMULATOR
    *to = exists ? *from : uint4{};
#else
    asm volatile(
        "{ .reg .pred zero; setp.eq.u32 zero, %2, 0;"
        "cp.async.cg.shared.global [%0], [%1], 16, zero; }"
        :
        : "r"(u32(__cvta_generic_to_shared(to))), "l"(from), "r"(u32(exists))
        : "memory");
#endif
}

// Waits for this thread's copies.
DEVICE void await_copies() {
#ifndef LIMBWISE_EMULATOR
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

struct Tile {
    // The padding is for the layouts of `Place`.
    uint4 pairs[LINES * (POSITIONS + 1)][2], tops[POSITIONS * (LINES + 1)];
    Matrix twist;
};

// The place of an element in a tile. Elements that are adjacent in global memory are adjacent here,
// or an asynchronous copy would fetch each sector by itself. Those are the positions of a line if
// lines are `Contiguous`, and otherwise the lines.
template <bool Contiguous>
class Place {
  public:
    DEVICE Place(Tile& tile, u32 position, u32 line)
        : pair(tile.pairs[position * NEXT_POSITION + line * NEXT_LINE]),
          top(tile.tops + position * (LINES + 1) + line),
          swapped(line / 4 % 2) {}

    DEVICE Place after(u32 positions, u32 lines = 0) const {
        Place place = *this;
        place.pair += 2 * (positions * NEXT_POSITION + lines * NEXT_LINE);
        place.top += positions * (LINES + 1) + lines;
        return place;
    }

    // The low or the high half of a whole element.
    DEVICE uint4* half(u32 half) const { return pair + half; }

    // One word of each quarter. Some lines swap the first two, which avoids bank conflicts.
    DEVICE uint4* words(u32 word) const { return word < 2 ? pair + (word ^ swapped) : top; }

    DEVICE Value* whole() const { return reinterpret_cast<Value*>(pair); }

    DEVICE Gathered gather() const {
        const uint4 a = *words(0), b = *words(1), c = *words(2);
        return {{{a.x, b.x, c.x}, {a.y, b.y, c.y}, {a.z, b.z, c.z}, {a.w, b.w, c.w}}};
    }

  private:
    static constexpr u32 NEXT_POSITION = Contiguous ? 1 : LINES;
    static constexpr u32 NEXT_LINE = Contiguous ? POSITIONS + 1 : 1;

    uint4 *pair, *top;
    u32 swapped;
};

// A whole warp's access to all lines of a tile, from one position on.
template <bool Contiguous>
class Lines {
  public:
    DEVICE Lines(Tile& tile, u32 origin)
        : own(tile, origin, lane() / QUARTERS), row(tile, origin, lane() % LINES) {}

    // Reads whole elements.
    DEVICE Quarters split(u32 position) const {
        Quarters x;
        UNROLL
        for (u32 i = 0; i < 2; i++) {
            const uint2 words =
                reinterpret_cast<const uint2*>(element(position, i).half(0))[lane() % QUARTERS];
            x.of[i] = {words.x, words.y};
        }
        return x;
    }

    DEVICE Quarters get(u32 position) const {
        Quarter a, b;
#if __CUDA_ARCH__ >= 900
        asm volatile(
            "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%6];"
            "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%4, %5}, [%7];"
            : "=r"(a[0]), "=r"(b[0]), "=r"(a[1]), "=r"(b[1]), "=r"(a[2]), "=r"(b[2])
            : "r"(row_address(position, lane() / LINES)), "r"(row_address(position, 2))
            : "memory");
#else
        for (u32 w = 0; w < QUARTER_WORDS; w++)
            a[w] = word(position, 0, w), b[w] = word(position, 1, w);
#endif
        return {a, b};
    }

    DEVICE void put(u32 position, const Quarters& x) const {
        const auto& [a, b] = x.of;
#if __CUDA_ARCH__ >= 900
        asm volatile(
            "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%2, %3, %4, %5};"
            "stmatrix.sync.aligned.m8n8.x2.shared.b16 [%1], {%6, %7};"
            :
            : "r"(row_address(position, lane() / LINES)), "r"(row_address(position, 2)), "r"(a[0]),
              "r"(b[0]), "r"(a[1]), "r"(b[1]), "r"(a[2]), "r"(b[2])
            : "memory");
#else
        __syncwarp();
        for (u32 w = 0; w < QUARTER_WORDS; w++)
            word(position, 0, w) = a[w], word(position, 1, w) = b[w];
#endif
    }

  private:
    static DEVICE u32 lane() { return threadIdx.x % WARP; }

    DEVICE Place<Contiguous> element(u32 position, u32 i) const {
        return own.after(position, i * LINES / 2);
    }

#if __CUDA_ARCH__ >= 900
    DEVICE u32 row_address(u32 position, u32 word) const {
        return __cvta_generic_to_shared(row.after(position).words(word));
    }
#else
    DEVICE u32& word(u32 position, u32 i, u32 word) const {
        return reinterpret_cast<u32*>(element(position, i).words(word))[lane() % QUARTERS];
    }
#endif

    // The first line of which this lane holds quarters, and the line whose address it gives to
    // `ldmatrix` and `stmatrix`.
    Place<Contiguous> own, row;
};

}  // namespace limbwise
