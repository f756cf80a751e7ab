// A chain of dependent products in registers, with a thread for each of `len` pairs.
#include "limbwise/field.cuh"

using namespace limbwise;

KERNEL(THREADS) multiply_in_turn(Field* results, const Field* pairs, u32 turns, u64 len) {
    const u64 i = thread_index();
    if (i >= len) return;
    Field a = pairs[2 * i], b = pairs[2 * i + 1];
    NO_UNROLL
    for (u32 turn = 0; turn < turns; turn++) {
        a *= b;
        b *= a;
    }
    results[i] = b;
}
