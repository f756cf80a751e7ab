// Linear combinations of LWE ciphertexts of `words` words. A block makes one.
#include "limbwise/cuda.cuh"

using namespace limbwise;

// These mirror `combine.rs`.
struct Sum {
    u64 first_term, end_term, constant;
};
struct Term {
    u64 source, index, factor;
};
struct Sources {
    const u64* at[SOURCES];
};

KERNEL(THREADS)
combine(u64* outputs, const Sum* sums, const Term* terms, Sources sources, u32 words) {
    const Sum sum = sums[blockIdx.x];
    for (u32 i = threadIdx.x; i < words; i += THREADS) {
        u64 word = i + 1 == words ? sum.constant : 0;
        for (u64 t = sum.first_term; t < sum.end_term; t++) {
            const Term term = terms[t];
            word += term.factor * sources.at[term.source][term.index * words + i];
        }
        outputs[u64(blockIdx.x) * words + i] = word;
    }
}
