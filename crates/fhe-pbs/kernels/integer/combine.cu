// Computes linear combinations of LWE ciphertexts of `words` words, one for each thread block.
#include "limbwise/cuda.cuh"

using namespace limbwise;

// These structs mirror the types in `combine.rs`.
struct Sum {
    u32 first_term, end_term, constant, destination, index;
};
struct Term {
    u32 source, index, sample;
    int factor;
};

// A thread loads this many words at once, which covers the usual LWE size of 2,049 in one
// iteration.
constexpr u32 AT_ONCE = 2048 / THREADS + 1;

// Source 0 is the pool, whose slots have one mask and SAMPLES bodies. The sample at coefficient h
// has the stored mask times X^h, in polynomials of `size` words.
//
// `first_index` is the index of the first ciphertext of each destination.
KERNEL(THREADS)
combine(const __grid_constant__ Inlined<u64*, INLINED> destinations, u32 first_index,
        const Sum* sums, const Term* terms,
        const __grid_constant__ Inlined<const u64*, INLINED> sources, u32 words, u32 size) {
    const Sum sum = sums[blockIdx.x];
    u64* output = destinations[sum.destination] + u64(sum.index - first_index) * words;
    const u32 body = words - 1;
    for (u32 first = threadIdx.x; first < words; first += AT_ONCE * THREADS) {
        u64 totals[AT_ONCE] = {};
        for (u32 t = sum.first_term; t < sum.end_term; t++) {
            const Term term = terms[t];
            const u32 stride = term.source == 0 ? body + SAMPLES : words;
            const u64* source = sources[term.source] + u64(term.index) * stride;
            const u32 shift = term.sample * (size / SAMPLES);
            UNROLL
            for (u32 i = 0; i < AT_ONCE; i++) {
                const u32 word = first + i * THREADS;
                const bool wraps = word < body && (word & (size - 1)) < shift;
                const u32 from = word < body ? word - shift + wraps * size : body + term.sample;
                totals[i] += u64(wraps ? -term.factor : term.factor) * source[from];
            }
        }
        UNROLL
        for (u32 i = 0; i < AT_ONCE; i++) {
            const u32 word = first + i * THREADS;
            if (word < words)
                output[word] = totals[i] + (word == body ? u64(sum.constant) << 32 : 0);
        }
    }
}
