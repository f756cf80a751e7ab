// The f64 FFT of `spectrum.cuh`, as radix-16 passes over an array of POINTS values.
//
// In a pass, each of LANES threads holds RADIX values in registers. The caller puts a barrier
// between passes. Neither direction normalises. FIRST_ROOTS lists the twiddles of the first pass,
// which are the same for all threads.
#pragma once

#include "core/layers.cuh"

namespace limbwise {

constexpr u32 LANES = POINTS / RADIX;

// A thread's view of the positions first + i * STRIDE of an array, where the two terms share no
// bit.
//
// Positions are swizzled to avoid bank conflicts. Shared memory serves eight lanes of 16 bytes at
// once, so their slots must differ in the low three bits. The bits in which lanes differ on leaves,
// and in the last pass, are therefore XORed onto those three.
template <u32 COUNT, u32 STRIDE>
class Strided {
  public:
    DEVICE Strided(Complex* array, u32 first) : array(array), first(slot(first)) {}

    DEVICE void read(Complex (&values)[COUNT]) const {
        UNROLL
        for (u32 i = 0; i < COUNT; i++) values[i] = at(i);
    }

    DEVICE void write(const Complex (&values)[COUNT]) const {
        UNROLL
        for (u32 i = 0; i < COUNT; i++) at(i) = values[i];
    }

  private:
    static DEVICE u32 slot(u32 position) {
        return position ^ (position >> 3 & (LEAF - 1)) ^ (position >> 4 & (8 - LEAF));
    }

    // The high bits are added instead of XORed, so that they become the instruction's immediate
    // offset.
    DEVICE Complex& at(u32 i) const {
        const u32 offset = slot(i * STRIDE);
        return array[(first ^ (offset & 7)) + (offset & ~7u)];
    }

    Complex* array;
    u32 first;
};

// Runs the first forward pass. `coefficient(j)` returns coefficient j as a double.
template <class Coefficient>
DEVICE void begin_forward(Complex* array, u32 lane, Coefficient coefficient) {
    Complex values[RADIX];
    UNROLL
    for (u32 i = 0; i < RADIX; i++) {
        values[i] = {coefficient(lane + i * LANES), coefficient(lane + i * LANES + POINTS)};
    }
    run_layers<Direction::Forward>(values, Roots<PASS_LAYERS>{FIRST_ROOTS});
    Strided<RADIX, LANES>(array, lane).write(values);
}

// Runs the last backward pass, and calls `coefficient(j, value)` with each result.
template <class Coefficient>
DEVICE void end_backward(Complex* array, u32 lane, Coefficient coefficient) {
    Complex values[RADIX];
    Strided<RADIX, LANES>(array, lane).read(values);
    run_layers<Direction::Backward>(values, Roots<PASS_LAYERS>{FIRST_ROOTS});
    UNROLL
    for (u32 i = 0; i < RADIX; i++) {
        coefficient(lane + i * LANES, values[i].re);
        coefficient(lane + i * LANES + POINTS, values[i].im);
    }
}

// Calls `work(item)` for each item below ITEMS, in a block-stride loop that is unrolled AT_ONCE
// times.
template <u32 ITEMS, u32 AT_ONCE = 1, class Work>
DEVICE void block_for_each(Work work) {
#pragma unroll AT_ONCE
    for (u32 first = 0; first < ITEMS; first += THREADS) {
        const u32 item = first + threadIdx.x;
        if (ITEMS % THREADS == 0 || item < ITEMS) work(item);
    }
}

// Runs the passes from number FIRST to the leaves, or the reverse, on ARRAYS contiguous arrays. All
// threads of the block must call it, and it begins and ends with a barrier.
template <Direction DIRECTION, u32 ARRAYS, u32 FIRST, u32 DONE = 0>
DEVICE void run_passes(Complex* arrays, const Complex* roots) {
    __syncthreads();
    if constexpr (FIRST + DONE < PASSES) {
        constexpr u32 DEPTH =
            PASS_LAYERS * (DIRECTION == Direction::Forward ? FIRST + DONE : PASSES - 1 - DONE);
        constexpr u32 STRIDE = LANES >> DEPTH;
        block_for_each<ARRAYS * LANES>([&](u32 item) {
            const u32 lane = item % LANES, node = lane / STRIDE;
            const Strided<RADIX, STRIDE> place(arrays + item / LANES * POINTS,
                                               node * RADIX * STRIDE + lane % STRIDE);
            Complex values[RADIX];
            place.read(values);
            run_layers<DIRECTION>(values, DEPTH == 0
                                              ? Roots<PASS_LAYERS>{FIRST_ROOTS}
                                              : Roots<PASS_LAYERS>::below(roots, DEPTH, node));
            place.write(values);
        });
        run_passes<DIRECTION, ARRAYS, FIRST, DONE + 1>(arrays, roots);
    }
}

// The twiddles of one leaf, with which a thread runs the last forward layers or the first backward
// ones on any array.
class Leaf {
  public:
    DEVICE Leaf(u32 index, const Complex* table)
        : first(index * LEAF),
          roots(Roots<LEAF_LAYERS>::below(table, PASSES * PASS_LAYERS, index)) {}

    DEVICE void end_forward(Complex* array, Complex (&values)[LEAF]) const {
        Strided<LEAF, 1>(array, first).read(values);
        run_layers<Direction::Forward>(values, roots);
    }

    DEVICE void begin_backward(Complex* array, Complex (&values)[LEAF]) const {
        run_layers<Direction::Backward>(values, roots);
        Strided<LEAF, 1>(array, first).write(values);
    }

  private:
    u32 first;
    Roots<LEAF_LAYERS> roots;
};

}  // namespace limbwise
