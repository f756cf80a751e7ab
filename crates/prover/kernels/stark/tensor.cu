// Writes out a tensor product, with a thread for each of `len` entries.
#include "stark/tensor.cuh"

using namespace limbwise;

KERNEL(THREADS) tensor(QM31* entries, const QM31* tables, u32 digits, u32 len) {
    if (const u32 index = thread_index(); index < len)
        entries[index] = Tensor{tables, digits}[index];
}
