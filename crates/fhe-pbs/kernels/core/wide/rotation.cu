// The blind rotation modulo 2^128. A step is the external product of `../rotation.cu`, in two
// kernels that exchange spectra through the L2 cache.
//
// One GGSW ciphertext has megabytes of spectra, which is too much to read for each ciphertext. So
// `multiply_spectra` divides a step by frequency, and applies its part of the key to a whole batch.
// `transform_accumulators` divides it by polynomial, and does all the work between two
// multiplications.
//
//   key      [step][subset][level][row][column][limb][key_index]
//   spectra  [ciphertext][polynomial][level or limb][key_index]
#include "core/fft.cuh"
#include "core/wide/limbs.cuh"

using namespace limbwise;

constexpr u32 SUBSETS = CLASSIC ? 1 : 1 << GROUP, COLUMNS = POLYS * LIMBS;

DEVICE const u32* powers_of(const u32* powers, u32 steps, u32 index) {
    return powers + u64(index) * (steps * ((1 << GROUP) - 1) + 1);
}

// Cuts each polynomial of a key into LIMBS polynomials, for `transform_key`.
KERNEL(THREADS) split_key(u64* limbs, const Wide* words) {
    const Wide* polynomial = words + u64(blockIdx.x / LIMBS) * SIZE;
    block_for_each<SIZE>([&](u32 j) {
        limbs[u64(blockIdx.x) * SIZE + j] = limb_of(polynomial[j], blockIdx.x % LIMBS);
    });
}

struct State {
    Complex spectra[ARRAYS * POINTS];
    Wide accumulator[SIZE];

    DEVICE Strided<1, 1> at(u32 array, u32 position) {
        return Strided<1, 1>(spectra + array * POINTS, position);
    }
};
static_assert(sizeof(State) == STATE_BYTES, "as Rust sized it");

// Transforms the limbs of a product back, and adds them up in the accumulator. A classic step also
// adds `previous`.
DEVICE void finish_step(State& state, const Complex* products, const Wide* previous,
                        const Complex* roots) {
    block_for_each<LEAVES>([&](u32 index) {
        Complex values[LIMBS][LEAF];
        UNROLL
        for (u32 i = 0; i < LIMBS * LEAF; i++) {
            values[i / LEAF][i % LEAF] = products[i * LEAVES + index];
        }
        const Leaf leaf(index, roots);
        UNROLL
        for (u32 limb = 0; limb < LIMBS; limb++) {
            leaf.begin_backward(state.spectra + limb * POINTS, values[limb]);
        }
    });
    run_passes<Direction::Backward, LIMBS, 0>(state.spectra, roots);
    block_for_each<POINTS, 4>([&](u32 j) {
        Wide low = CLASSIC ? previous[j] : 0, high = CLASSIC ? previous[j + POINTS] : 0;
        UNROLL
        for (u32 limb = 0; limb < LIMBS; limb++) {
            Complex pair[1];
            state.at(limb, j).read(pair);
            low = low + from_limb(pair[0].re, limb), high = high + from_limb(pair[0].im, limb);
        }
        state.accumulator[j] = low, state.accumulator[j + POINTS] = high;
    });
}

// Decomposes the input of an external product, and transforms its digits. A classic step also saves
// the accumulator in `saved`.
DEVICE void begin_step(State& state, Complex* digits, Wide* saved, u32 power,
                       const Complex* roots) {
    const auto digits_of = [&](u32 j) {
        Wide word = state.accumulator[j];
        if (CLASSIC) {
            saved[j] = word;
            word = times_monomial(state.accumulator, SIZE, power, j) - word;
        }
        return Digits<Wide>(break_tie(word, BASE_LOG * LEVELS), BASE_LOG, LEVELS);
    };
    block_for_each<POINTS, 4>([&](u32 j) {
        Digits<Wide> low = digits_of(j), high = digits_of(j + POINTS);
        UNROLL
        for (u32 level = 0; level < LEVELS; level++) {
            state.at(level, j).write({{to_double(low.next()), to_double(high.next())}});
        }
    });
    run_passes<Direction::Forward, LEVELS, 0>(state.spectra, roots);
    block_for_each<LEAVES>([&](u32 index) {
        const Leaf leaf(index, roots);
        UNROLL
        for (u32 level = 0; level < LEVELS; level++) {
            Complex values[LEAF];
            leaf.end_forward(state.spectra + level * POINTS, values);
            UNROLL
            for (u32 i = 0; i < LEAF; i++) digits[(level * LEAF + i) * LEAVES + index] = values[i];
        }
    });
}

// Finishes the step before `step`, and begins `step`. The first launch rotates the LUT instead of
// finishing a step, and the last one extracts the sample instead of beginning one. A thread block
// takes one polynomial of one accumulator.
KERNEL(THREADS, 2)
transform_accumulators(Wide* outputs, Complex* spectra, Wide* accumulators, const Wide* table,
                       const u32* powers, const Complex* roots, u32 step, u32 steps) {
    State& state = *shared_memory<State>();
    const u32 index = blockIdx.x / POLYS, poly = blockIdx.x % POLYS;
    const bool is_body = poly == POLYS - 1;
    spectra += u64(blockIdx.x) * ARRAYS * POINTS;
    accumulators += u64(blockIdx.x) * SIZE;
    powers = powers_of(powers, steps, index);

    grid_dependency_sync();
    const u32 power = powers[step];
    if (step == 0) {
        const u32 body = powers[steps * ((1 << GROUP) - 1)];
        block_for_each<SIZE>([&](u32 j) {
            state.accumulator[j] = is_body ? times_monomial(table, SIZE, -body, j) : 0;
        });
    } else {
        finish_step(state, spectra, accumulators, roots);
    }
    __syncthreads();
    if (step < steps) return begin_step(state, spectra, accumulators, power, roots);

    outputs += u64(index) * ((POLYS - 1) * SIZE + 1) + poly * SIZE;
    block_for_each<SIZE>([&](u32 j) {
        if (!is_body || j == 0) outputs[j] = times_monomial(state.accumulator, SIZE, j, 0);
    });
}

// Replaces the spectra of the digits by those of their products with a step's GGSW ciphertext. A
// thread block takes TILE positions of THREADS / TILE ciphertexts.
KERNEL(THREADS, 2)
multiply_spectra(Complex* spectra, const Complex* key, const u32* powers, const Complex* unit_roots,
                 u32 count, u32 step, u32 steps) {
    auto& tile = *shared_memory<Complex[ROWS * COLUMNS][TILE]>();
    // Shared memory serves twice as many lanes at once if neighbouring lanes read the same slot.
    const u32 lane = threadIdx.x / 2 % TILE, first = blockIdx.x % (POINTS / TILE) * TILE;
    const u32 index = blockIdx.x / (POINTS / TILE) * (THREADS / TILE) +
                      threadIdx.x / (2 * TILE) * 2 + threadIdx.x % 2;
    const auto spectrum = [&](u32 poly, u32 array) -> Complex& {
        return spectra[((u64(index) * POLYS + poly) * ARRAYS + array) * POINTS + first + lane];
    };
    const auto stage = [&](u32 subset) {
        const Complex* ggsw = key + u64(step * SUBSETS + subset) * ROWS * COLUMNS * POINTS + first;
        block_for_each<ROWS * COLUMNS * TILE, 4>(
            [&](u32 i) { tile[i / TILE][i % TILE] = load(ggsw + i / TILE * POINTS + i % TILE); });
    };

    stage(0);
    grid_dependency_sync();
    Complex digits[ROWS], sums[COLUMNS] = {};
    UNROLL
    for (u32 row = 0; row < ROWS; row++) {
        if (index < count) digits[row] = spectrum(row % POLYS, row / POLYS);
    }
    NO_UNROLL
    for (u32 subset = 0; subset < SUBSETS; subset++) {
        if (subset > 0) {
            __syncthreads();
            stage(subset);
        }
        __syncthreads();
        if (index >= count) continue;
        Complex monomial = {1, 0};
        if (subset > 0) {
            const u32 power = powers_of(powers, steps, index)[step * (SUBSETS - 1) + subset - 1];
            monomial = monomial_at(unit_roots, key_position(first + lane), power);
        }
        UNROLL
        for (u32 column = 0; column < COLUMNS; column++) {
            Complex sum = digits[0] * tile[column][lane];
            UNROLL
            for (u32 row = 1; row < ROWS; row++) {
                sum = multiply_add(digits[row], tile[row * COLUMNS + column][lane], sum);
            }
            sums[column] = CLASSIC ? sum : multiply_add(sum, monomial, sums[column]);
            if (subset == SUBSETS - 1) spectrum(column / LIMBS, column % LIMBS) = sums[column];
        }
    }
}
