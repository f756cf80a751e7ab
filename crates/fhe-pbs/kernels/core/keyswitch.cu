// The LWE keyswitch, as an exact int8 matrix product (GEMM) on tensor cores.
//
// An output is its input's body, minus the sum of each mask digit times that digit's row of the
// key. A word of the key is split into PLANES bytes, whose sums are shifted and added at the end. A
// digit is split into `digit_bytes` signed bytes, and the key repeats its row for each byte,
// multiplied by a further 256.
//
// The inner dimension runs over levels, their bytes, and the input's mask padded to whole steps.
// Both matrices are stored as MMA fragments, in the order of the lanes (see `mma_int8`):
//   key     [tile of WORDS output words][step][plane][lane]
//   digits  [tile of TILE ciphertexts][step][lane]
#include "core/torus.cuh"
#include "limbwise/warps.cuh"

using namespace limbwise;

using Word = WORD;

constexpr u32 PLANES = sizeof(Word), STEP = 32, WORDS = 16, TILE = 8;

struct Shape {
    u32 input_dimension, output_words, base_log, levels, digit_bytes, steps;

    DEVICE u32 padded_dimension() const { return (input_dimension + STEP - 1) / STEP * STEP; }
};

// Rearranges a key into MMA fragments. A warp takes one step of one tile. `words` is indexed as
// [input word][level][output word].
KERNEL(WARP) pack_keyswitch_key(uint4* key, const Word* words, Shape shape) {
    const u32 inner = blockIdx.x % shape.steps * STEP + threadIdx.x % 4 * 8;
    const u32 row = inner / shape.padded_dimension(), first = inner % shape.padded_dimension();
    const u32 level = row / shape.digit_bytes, shift = 8 * (row % shape.digit_bytes);

    u32 fragments[PLANES][4] = {};
    UNROLL
    for (u32 i = 0; i < 16; i++) {
        const u32 part = i / 4, input = first + part / 2 * 4 + i % 4;
        const u32 output = blockIdx.x / shape.steps * WORDS + threadIdx.x / 4 + part % 2 * 8;
        if (input >= shape.input_dimension || output >= shape.output_words) continue;
        const Word word = words[(u64(input) * shape.levels + level) * shape.output_words + output];
        UNROLL
        for (u32 plane = 0; plane < PLANES; plane++) {
            fragments[plane][part] |= u32(word << shift >> 8 * plane & 255) << 8 * (i % 4);
        }
    }
    UNROLL
    for (u32 plane = 0; plane < PLANES; plane++) {
        const u32* parts = fragments[plane];
        key[(u64(blockIdx.x) * PLANES + plane) * WARP + threadIdx.x] = {parts[0], parts[1],
                                                                        parts[2], parts[3]};
    }
}

// Decomposes each input's mask into digits, and initialises its output to the body. A thread block
// takes one ciphertext, or pads the last tile with zeros.
KERNEL(THREADS)
keyswitch_decompose(signed char* digits, Word* outputs, const u64* inputs, u32 count, Shape shape) {
    const u32 index = blockIdx.x, dimension = shape.padded_dimension();
    const u64* input = inputs + u64(index) * (shape.input_dimension + 1);
    digits += (u64(index / TILE) * shape.steps * TILE + index % TILE) * STEP;

    for (u32 i = threadIdx.x; i < dimension; i += THREADS) {
        const u64 word = index < count && i < shape.input_dimension ? input[i] : 0;
        Digits<u64> of_word(word, shape.base_log, shape.levels);
        for (u32 level = 0, inner = i; level < shape.levels; level++) {
            int digit = of_word.next();
            for (u32 byte = 0; byte < shape.digit_bytes; byte++, inner += dimension) {
                digits[u64(inner / STEP) * TILE * STEP + inner % STEP] = digit;
                digit = (digit + 128) >> 8;
            }
        }
    }
    for (u32 i = threadIdx.x; index < count && i < shape.output_words; i += THREADS) {
        outputs[u64(index) * shape.output_words + i] =
            i + 1 == shape.output_words ? resize<Word>(input[shape.input_dimension]) : 0;
    }
}

// Subtracts digits times key from the outputs. A warp takes WORDS output words of WARP_TILES tiles,
// over `run` steps, which are few enough that its int32 sums cannot overflow. Neighbouring warps
// read the same part of the key. Integer sums do not depend on the order of the atomics, so the
// result is deterministic.
KERNEL(THREADS)
keyswitch_gemm(Word* outputs, const uint4* key, const uint2* digits, u32 count, u32 run,
               Shape shape) {
    const u32 lane = threadIdx.x % WARP, tiles = (count + TILE - 1) / TILE;
    const u32 groups = (tiles + WARP_TILES - 1) / WARP_TILES;
    const u32 word_tiles = (shape.output_words + WORDS - 1) / WORDS;
    const u64 task = thread_index() / WARP;
    const u32 first_tile = task % groups * WARP_TILES, word_tile = task / groups % word_tiles;
    const u32 start = task / groups / word_tiles * run, end = min(start + run, shape.steps);
    if (start >= end) return;
    key += u64(word_tile) * shape.steps * PLANES * WARP + lane;
    digits += lane;

    struct Fragments {
        uint4 planes[PLANES];
        uint2 digits[WARP_TILES];
    };
    // A step or a tile beyond the end is clamped to the last one.
    const auto read = [&](u32 wanted) {
        const u64 step = min(wanted, end - 1);
        Fragments fragments;
        UNROLL
        for (u32 plane = 0; plane < PLANES; plane++) {
            fragments.planes[plane] = __ldg(key + (step * PLANES + plane) * WARP);
        }
        UNROLL
        for (u32 i = 0; i < WARP_TILES; i++) {
            const u64 tile = min(first_tile + i, tiles - 1);
            fragments.digits[i] = __ldg(digits + (tile * shape.steps + step) * WARP);
        }
        return fragments;
    };

    // The fragments are double-buffered: each step's loads overlap the MMAs of the previous step.
    int sums[WARP_TILES][PLANES][4] = {};
    Fragments fragments[2] = {read(start)};
    NO_UNROLL
    for (u32 first = start; first < end; first += 2) {
        UNROLL
        for (u32 turn = 0; turn < 2; turn++) {
            fragments[1 - turn] = read(first + turn + 1);
            if (first + turn == end) break;
            UNROLL
            for (u32 i = 0; i < WARP_TILES * PLANES; i++) {
                mma_int8<Bytes::Signed>(sums[i / PLANES][i % PLANES],
                                        fragments[turn].planes[i % PLANES],
                                        fragments[turn].digits[i / PLANES]);
            }
        }
    }

    UNROLL
    for (u32 i = 0; i < 4 * WARP_TILES; i++) {
        const u32 index = (first_tile + i / 4) * TILE + lane % 4 * 2 + i % 2;
        const u32 word = word_tile * WORDS + lane / 4 + i / 2 % 2 * 8;
        Word sum = 0;
        UNROLL
        for (u32 plane = 0; plane < PLANES; plane++) {
            sum += Word(sums[i / 4][plane][i % 4]) << 8 * plane;
        }
        if (index < count && word < shape.output_words) {
            atomicAdd(outputs + u64(index) * shape.output_words + word, -sum);
        }
    }
}
