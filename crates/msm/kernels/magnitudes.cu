// Converts scalars to the form that `scalar.cuh` reads, with one thread per scalar. Here `Field` is
// the scalar field.
#include "limbwise/sign.cuh"

using namespace limbwise;

DEVICE void store_signed(u32* magnitudes, u64 index, const Field& value) {
    auto [magnitude, negative] = SignedScalar::of(value);
    magnitude[SCALAR_WORDS - 1] |= u32(negative) << 31;
    UNROLL
    for (int i = 0; i < SCALAR_WORDS; i++) magnitudes[index * SCALAR_WORDS + i] = magnitude[i];
}

KERNEL(THREADS) signed_scalars(u32* magnitudes, const Field* scalars, u64 len) {
    if (const u64 i = thread_index(); i < len) store_signed(magnitudes, i, Field(scalars[i]));
}

KERNEL(THREADS) signed_powers(u32* magnitudes, Field base, u64 len) {
    if (const u64 i = thread_index(); i < len) store_signed(magnitudes, i, base.pow(i));
}
