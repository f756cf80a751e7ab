// The packing keyswitch. It switches each LWE ciphertext to a GLWE ciphertext of its plaintext,
// which is called its row, multiplies the rows by successive powers of X, and adds them up.
//
// As in TFHE-rs, a mask is rounded before it is decomposed, which differs from the LWE keyswitch in
// the sign of a top digit of half the base.
#include "core/wide/word.cuh"

using namespace limbwise;

using Word = WORD;

// Mirrors `Shape` in `packing.rs`.
struct Shape {
    u32 input_dimension, output_words, size, base_log, levels;

    DEVICE Word rounded(Word word) const { return closest_multiple(word, base_log * levels); }
};

// Prepares ciphertexts for `keyswitch.cu`, which then gives their rows. A thread block takes one.
KERNEL(THREADS) round_masks(Word* masks, const Word* inputs, Shape shape) {
    const u64 first = u64(blockIdx.x) * (shape.input_dimension + 1);
    for (u32 i = threadIdx.x; i <= shape.input_dimension; i += THREADS) {
        masks[first + i] = i < shape.input_dimension ? shape.rounded(inputs[first + i]) : 0;
    }
}

// Computes rows with no tensor cores, for words and digits of many bytes. A thread block takes
// THREADS output words of TILE ciphertexts. `key` is indexed as [input word][level][output word].
KERNEL(THREADS)
multiply_rows(Word* rows, const Word* key, const Word* inputs, u32 count, Shape shape) {
    __shared__ long long digits[THREADS][TILE];
    const u32 tiles = (count + TILE - 1) / TILE, first = blockIdx.x % tiles * TILE;
    const u32 word = blockIdx.x / tiles * THREADS + threadIdx.x;
    const u32 len = shape.input_dimension * shape.levels;

    Word sums[TILE] = {};
    for (u32 start = 0; start < len; start += THREADS) {
        const u32 own = min(start + threadIdx.x, len - 1);
        __syncthreads();
        for (u32 i = 0; i < TILE; i++) {
            const Word* input =
                inputs + u64(min(first + i, count - 1)) * (shape.input_dimension + 1);
            const Word rounded = shape.rounded(input[own / shape.levels]);
            Digits<Word, u64> of_word(rounded, shape.base_log, shape.levels);
            for (u32 level = 0; level <= own % shape.levels; level++) {
                digits[threadIdx.x][i] = of_word.next();
            }
        }
        __syncthreads();
#pragma unroll 4
        for (u32 inner = start; inner < min(start + THREADS, len); inner++) {
            const Word factor = load(key + u64(inner) * shape.output_words + word);
            UNROLL
            for (u32 i = 0; i < TILE; i++) sums[i] = sums[i] - factor * digits[inner - start][i];
        }
    }
    UNROLL
    for (u32 i = 0; i < TILE; i++) {
        if (first + i < count) rows[u64(first + i) * shape.output_words + word] = sums[i];
    }
}

// Adds the rows and the bodies of the ciphertexts from `first` to `end` to their GLWE ciphertexts.
// Number g of those packs the ciphertexts from starts[g] to starts[g + 1]. A thread takes one word.
KERNEL(THREADS)
add_rows(Word* glwes, const Word* rows, const Word* inputs, const u32* starts, u32 first, u32 end,
         Shape shape) {
    const u32 glwe = thread_index() / shape.output_words,
              word = thread_index() % shape.output_words;
    const u32 start = starts[glwe], j = word % shape.size;
    const bool is_body = word >= shape.output_words - shape.size;
    Word sum = glwes[thread_index()];
    for (u32 index = max(start, first); index < min(starts[glwe + 1], end); index++) {
        const u64 own = index - first;
        const Word* polynomial = rows + own * shape.output_words + (word - j);
        sum = sum + times_monomial(polynomial, shape.size, index - start, j);
        if (is_body && j == index - start) {
            sum = sum + inputs[(own + 1) * (shape.input_dimension + 1) - 1];
        }
    }
    glwes[thread_index()] = sum;
}
