// Computes the wires of a PLONK circuit from a batch of `count` interleaved witnesses. There are
// `len` threads, one for each addition or gate of each proof.
#include "limbwise/field.cuh"

using namespace limbwise;

// Computes one level of the additions. None reads a signal that another of the same level writes.
KERNEL(THREADS)
add_signals(Field* all_signals,
            const u32* indices,    // [len / count][3]: the result, then its two operands
            const Field* factors,  // [len / count][2]
            u32 count, u64 len) {
    if (thread_index() >= len) return;
    const u64 i = thread_index() / count;
    Field* signals = all_signals + thread_index() % count;
    const auto signal = [&](u32 role) { return signals + u64(indices[3 * i + role]) * count; };
    const Field left = *signal(1), right = *signal(2);
    const Field left_factor = factors[2 * i], right_factor = factors[2 * i + 1];
    *signal(0) = (left.wide_mul(left_factor) + right.wide_mul(right_factor)).reduce();
}

KERNEL(THREADS)
gather_wire(Field* wire, const Field* signals, const u32* indices, u32 count, u64 len) {
    const u64 i = thread_index();
    if (i < len) wire[i] = signals[u64(indices[i / count]) * count + i % count];
}
