// The blind rotation of a LUT, followed by the sample extraction. A thread block takes
// one ciphertext through all steps.
//
// A step is the external product of a Fourier GGSW ciphertext, which is indexed as
// [level][row][column][key_index], with the GLWE accumulator of POLYS polynomials:
//   classic    accumulator += key[step] * ((X^power - 1) * accumulator), which is a CMUX
//   multi-bit  accumulator = bundle[ciphertext][step] * accumulator
//
// The forward and the backward FFTs meet on their leaves. There, one thread finishes the FFTs of
// all digits, multiplies by the key, and starts the inverse FFTs of the products. So the
// multiplication needs no exchange through shared memory of its own.
//
// See Chillotti, Gama, Georgieva and Izabachene, "TFHE: Fast Fully Homomorphic Encryption over the
// Torus", 2020.
#include "core/fft.cuh"
#include "core/job.cuh"
#include "core/ptx.cuh"

using namespace limbwise;

// The word type of the accumulator.
using Word = WORD;

constexpr u32 ROWS = LEVELS * POLYS, GGSW = ROWS * POLYS * POINTS;
constexpr u32 PER_LINE = CACHE_LINE / sizeof(Complex);
constexpr bool CLASSIC = GROUP == 1;

// A thread block's state, which is in shared memory if IN_SHARED. If one thread computes all
// COLUMNS of a leaf, the products overwrite the spectra of the digits.
struct State {
    Word accumulator[POLYS * SIZE];
    Complex spectra[(COLUMNS == POLYS ? ROWS : ROWS + POLYS) * POINTS];

    DEVICE Complex* products() { return spectra + (COLUMNS == POLYS ? 0 : ROWS * POINTS); }
};
static_assert(sizeof(State) == STATE_BYTES, "as Rust sized it");

DEVICE void start(State& state, const RotatedLut& table) {
    block_for_each<POLYS * SIZE>([&](u32 item) {
        state.accumulator[item] = item / SIZE < POLYS - 1 ? 0 : table.word<Word>(item % SIZE);
    });
}

DEVICE int digit(Word word, u32 level) {
    Digits<Word> digits(word, BASE_LOG, LEVELS);
    int digit = digits.next();
    UNROLL_ROWS
    for (u32 lower = 1; lower < LEVELS; lower++) {
        const int next = digits.next();
        if (lower <= level) digit = next;
    }
    return digit;
}

DEVICE void begin_digits(State& state, u32 power) {
    block_for_each<ROWS * LANES>([&](u32 item) {
        const u32 row = item / LANES;
        const Word* p = state.accumulator + row % POLYS * SIZE;
        begin_forward(state.spectra + row * POINTS, item % LANES, [&](u32 j) {
            const Word word = CLASSIC ? times_monomial_minus_one(p, SIZE, power, j) : p[j];
            return to_double(digit(break_tie(word, BASE_LOG * LEVELS), row / POLYS));
        });
    });
}

DEVICE void multiply_leaves(State& state, const Complex* ggsw, const Complex* roots) {
    // Unrolling by two overlaps the key loads of one leaf with the products of the other, where
    // registers allow it.
    block_for_each<POLYS / COLUMNS * LEAVES, IN_SHARED ? 2 : 1>([&](u32 item) {
        const u32 first = item / LEAVES * COLUMNS, index = item % LEAVES;
        const Leaf leaf(index, roots);
        Complex sums[COLUMNS][LEAF] = {};
        UNROLL_ROWS
        for (u32 row = 0; row < ROWS; row++) {
            Complex digits[LEAF];
            leaf.end_forward(state.spectra + row * POINTS, digits);
            UNROLL
            for (u32 i = 0; i < COLUMNS * LEAF; i++) {
                const Complex key =
                    load(ggsw + ((row * POLYS + first) * LEAF + i) * LEAVES + index);
                Complex& sum = sums[i / LEAF][i % LEAF];
                sum = multiply_add(digits[i % LEAF], key, sum);
            }
        }
        UNROLL
        for (u32 column = 0; column < COLUMNS; column++) {
            leaf.begin_backward(state.products() + (first + column) * POINTS, sums[column]);
        }
    });
}

DEVICE void end_products(State& state) {
    block_for_each<POLYS * LANES>([&](u32 item) {
        Word* p = state.accumulator + item / LANES * SIZE;
        end_backward(state.products() + item / LANES * POINTS, item % LANES,
                     [&](u32 j, double x) { p[j] = (CLASSIC ? p[j] : 0) + to_torus<Word>(x); });
    });
}

// `powers` is the output of `switch_modulus`. `ggsws` is a classic key, or the key bundles of each
// ciphertext.
KERNEL(THREADS, RESIDENT_BLOCKS)
blind_rotate(u64* outputs, const Job* jobs, const u64* tables, Layout layout, const u32* powers,
             const Complex* ggsws, u32 steps, const Complex* roots, State* scratch) {
    State& state = IN_SHARED ? *shared_memory<State>() : scratch[blockIdx.x];
    const Job job = jobs[blockIdx.x];
    const u32 body = steps * ((1 << GROUP) - 1);
    powers += u64(blockIdx.x) * (body + 1);
    if (!CLASSIC) ggsws += u64(blockIdx.x) * steps * GGSW;

    start(state, RotatedLut(tables, layout.log_box, job, powers[body]));
    for (u32 step = 0; step < steps; step++, ggsws += GGSW) {
        const u32 power = load(powers + step);
        // The GGSW ciphertext arrives in L2 while the digits are transformed.
        block_for_each<GGSW / PER_LINE>([&](u32 line) { prefetch_l2(ggsws + line * PER_LINE); });
        // Each thread reads accumulator coefficients that other threads wrote.
        __syncthreads();
        begin_digits(state, power);
        run_passes<Direction::Forward, ROWS, 1>(state.spectra, roots);
        multiply_leaves(state, ggsws, roots);
        run_passes<Direction::Backward, POLYS, 1>(state.products(), roots);
        end_products(state);
    }
    __syncthreads();

    constexpr u32 MASK = (POLYS - 1) * SIZE;
    u64* output = outputs + u64(job.output) * (MASK + layout.samples);
    block_for_each<MASK>([&](u32 word) {
        output[word] = resize<u64>(extracted_word(state.accumulator, SIZE, MASK, 0, word));
    });
    if (threadIdx.x < layout.samples) {
        const u32 index = threadIdx.x * SIZE / layout.samples;
        output[MASK + threadIdx.x] = resize<u64>(state.accumulator[MASK + index]);
    }
}
