// Cuts each scalar into signed digits, with a thread for each. `Field` is the scalar field.
//
// A scalar above r / 2 is negated first, so -1 is as cheap as 1, and the top window has room for
// the last carry. Digit d lies in (-2^(width-1), 2^(width-1)], and goes to bucket |d| - 1 of its
// window's set. The sets are `set_stride` buckets apart, which is zero if the windows share one.
#include "limbwise/entry.cuh"
#include "limbwise/field.cuh"

using namespace limbwise;

KERNEL(THREADS)
recode(Digit* digits,  // [windows][len]
       const Field* scalars, u32 len, u32 width, u32 windows, u32 set_stride) {
    const u64 i = thread_index();
    if (i >= len) return;
    const Field::Integer scalar = Field(scalars[i]).to_integer();
    Field::Integer opposite = Field::Modulus::p();
    subtract_from(opposite, scalar);
    const bool negated = opposite < scalar;
    const Field::Integer magnitude = select(negated, opposite, scalar);

    u32 carry = 0;
    for (u32 window = 0; window < windows; window++) {
        const u32 bits = magnitude.digit(window * width, width) + carry;
        carry = bits > 1u << (width - 1);
        const u32 size = carry ? (1u << width) - bits : bits;
        const u32 bucket = window * set_stride + size - 1;
        digits[u64(window) * len + i] = size ? bucket << 1 | (carry ^ negated) : NO_DIGIT;
    }
}
