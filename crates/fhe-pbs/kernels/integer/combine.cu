// Computes linear combinations of LWE ciphertexts of `words` words, one for each thread block.
#include "limbwise/cuda.cuh"

using namespace limbwise;

// These structs mirror the types in `combine.rs`.
struct Sum {
    u32 first_term, end_term, constant, result, index;
};
struct Term {
    u32 source, index, sample;
    int factor;
};

// A thread loads this many words at once, which covers the usual LWE size of 2,049 in one
// iteration.
constexpr u32 AT_ONCE = 2048 / THREADS + 1;

// Lists the operands and then the results, so that no launch of `combine` has to upload them.
KERNEL(THREADS)
list_addresses(u64* addresses, const __grid_constant__ Inlined<const u64*, INLINED> operands,
               const __grid_constant__ Inlined<u64*, INLINED> results, u32 first_result, u32 len) {
    const u32 i = thread_index();
    if (i < len) addresses[i] = u64(i < first_result ? operands[i] : results[i - first_result]);
}

// Writes the inputs of a wave, or else the results that the sums name.
//
// Source 0 is the pool, whose slots have one mask and SAMPLES bodies. The sample at coefficient h
// has the stored mask times X^h, in polynomials of `size` words.
KERNEL(THREADS)
combine(u64* inputs, const Sum* sums, const Term* terms, const u64* pool, const u64* addresses,
        u32 first_result, u32 words, u32 size) {
    const Sum sum = sums[blockIdx.x];
    u64* output = inputs ? inputs + u64(blockIdx.x) * words
                         : (u64*)addresses[first_result + sum.result] + u64(sum.index) * words;
    const u32 body = words - 1;
    for (u32 first = threadIdx.x; first < words; first += AT_ONCE * THREADS) {
        u64 totals[AT_ONCE] = {};
        for (u32 t = sum.first_term; t < sum.end_term; t++) {
            const Term term = terms[t];
            const u64* source =
                term.source == 0 ? pool + u64(term.index) * (body + SAMPLES)
                                 : (const u64*)addresses[term.source - 1] + u64(term.index) * words;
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
