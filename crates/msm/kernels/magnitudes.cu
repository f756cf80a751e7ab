// Converts scalars to the form that `scalar.cuh` reads, with one thread per scalar. Here `Field` is
// the scalar field.
#include "limbwise/field.cuh"

using namespace limbwise;

// A scalar above r / 2 is negated, so -1 is as cheap as 1. That frees the top bit for the sign.
DEVICE void store_signed(u32* magnitudes, u64 index, const Field& value) {
    const Field::Integer scalar = value.to_integer();
    Field::Integer opposite = Field::Modulus::p();
    subtract_from(opposite, scalar);
    const bool negated = opposite < scalar;
    Field::Integer magnitude = select(negated, opposite, scalar);
    magnitude[SCALAR_WORDS - 1] |= u32(negated) << 31;
    UNROLL
    for (int i = 0; i < SCALAR_WORDS; i++) magnitudes[index * SCALAR_WORDS + i] = magnitude[i];
}

KERNEL(THREADS) signed_scalars(u32* magnitudes, const Field* scalars, u64 len) {
    if (const u64 i = thread_index(); i < len) store_signed(magnitudes, i, Field(scalars[i]));
}

KERNEL(THREADS) signed_powers(u32* magnitudes, Field base, u64 len) {
    if (const u64 i = thread_index(); i < len) store_signed(magnitudes, i, base.pow(i));
}
