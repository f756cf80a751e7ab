// Expands compact ciphertexts, in which many LWE ciphertexts share one mask up to a rotation.
#include "core/torus.cuh"

using namespace limbwise;

// Mirrors `Descriptor` in `route.rs`. `mask` and `body` are indices of words.
struct Sample {
    u64 mask, body, size, power;
};

// Writes one LWE ciphertext for each thread block. Its mask is X^power times each polynomial of
// `size` words in the shared mask.
KERNEL(THREADS)
expand_samples(u64* outputs, const u64* words, const Sample* samples, u32 dimension) {
    const Sample sample = samples[blockIdx.x];
    u64* output = outputs + u64(blockIdx.x) * (dimension + 1);
    for (u32 i = threadIdx.x; i < dimension; i += THREADS) {
        const u32 j = i & (sample.size - 1);
        output[i] = times_monomial(words + sample.mask + (i - j), sample.size, sample.power, j);
    }
    if (threadIdx.x == 0) output[dimension] = words[sample.body];
}

// Adds a plaintext to the body of each block.
KERNEL(THREADS) add_constants(u64* blocks, const u64* constants, u32 words, u32 count) {
    const u64 index = thread_index();
    if (index < count) blocks[(index + 1) * words - 1] += constants[index];
}
