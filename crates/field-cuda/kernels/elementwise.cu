// Element-wise arithmetic. Every array has `len` elements.
#include "limbwise/field.cuh"

using namespace limbwise;

// Sets values[i] to result(i), for this thread's RUN elements. All loads precede the first store,
// so that they are in flight together.
template <class Result>
DEVICE void assign(Field* values, u64 len, Result result) {
    const u64 first = u64(blockIdx.x) * RUN * THREADS + threadIdx.x;
    Field results[RUN];
    UNROLL
    for (u32 k = 0; k < RUN; k++) {
        if (first + k * THREADS < len) results[k] = result(first + k * THREADS);
    }
    UNROLL
    for (u32 k = 0; k < RUN; k++) {
        if (first + k * THREADS < len) values[first + k * THREADS] = results[k];
    }
}

KERNEL(THREADS) add(Field* values, const Field* other, u64 len) {
    assign(values, len, [=](u64 i) { return Field(values[i]) + Field(other[i]); });
}

KERNEL(THREADS) sub(Field* values, const Field* other, u64 len) {
    assign(values, len, [=](u64 i) { return Field(values[i]) - Field(other[i]); });
}

KERNEL(THREADS) mul(Field* values, const Field* other, u64 len) {
    assign(values, len, [=](u64 i) { return Field(values[i]) * Field(other[i]); });
}

KERNEL(THREADS) add_scaled(Field* values, const Field* other, Field factor, u64 len) {
    assign(values, len, [=](u64 i) { return Field(values[i]) + factor * Field(other[i]); });
}

KERNEL(THREADS) negate(Field* values, u64 len) {
    assign(values, len, [=](u64 i) { return -Field(values[i]); });
}

KERNEL(THREADS) square(Field* values, u64 len) {
    assign(values, len, [=](u64 i) { return Field(values[i]).square(); });
}

KERNEL(THREADS) add_constant(Field* values, Field constant, u64 len) {
    assign(values, len, [=](u64 i) { return Field(values[i]) + constant; });
}

KERNEL(THREADS) mul_constant(Field* values, Field constant, u64 len) {
    assign(values, len, [=](u64 i) { return Field(values[i]) * constant; });
}

KERNEL(THREADS) fill(Field* values, Field constant, u64 len) {
    assign(values, len, [=](u64) { return constant; });
}

// Every index must be within `source`.
KERNEL(THREADS) gather(Field* values, const Field* source, const u32* indices, u64 len) {
    assign(values, len, [=](u64 i) { return source[indices[i]]; });
}

// Computes values[i] *= first * ratio^i with a grid-stride loop. `step` is `ratio` to the power of
// the grid's thread count.
KERNEL(THREADS) mul_powers(Field* values, Field first, Field ratio, Field step, u64 len) {
    if (thread_index() >= len) return;
    Field power = first * ratio.pow(thread_index());
    NO_UNROLL
    for (u64 i = thread_index(); i < len; i += u64(gridDim.x) * blockDim.x) {
        values[i] *= power;
        power *= step;
    }
}
