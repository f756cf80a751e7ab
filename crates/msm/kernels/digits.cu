// Cuts each scalar into signed digits, and counts them for the first sort of `sort.cu`. `Field` is
// the scalar field. A block takes many scalars, and tallies in a word of shared memory for each
// bin.
//
// A scalar above r / 2 is negated first, so -1 is as cheap as 1, and the top window has room for
// the last carry. Digit d lies in (-2^(width-1), 2^(width-1)], and goes to bucket |d| - 1 of its
// window's set.
#include "limbwise/entry.cuh"
#include "limbwise/field.cuh"

using namespace limbwise;

KERNEL(THREADS)
recode(Digit* digits,  // [windows][scalars]
       u32* coarse_counts, const Field* scalars, u32 width, Layout layout) {
    u32* tallies = shared_memory<u32>();
    for (u32 bin = threadIdx.x; bin < layout.coarse_bins; bin += THREADS) tallies[bin] = 0;
    __syncthreads();

    for (u32 i = thread_index(); i < layout.scalars; i += gridDim.x * THREADS) {
        const Field::Integer scalar = Field(scalars[i]).to_integer();
        Field::Integer opposite = Field::Modulus::p();
        subtract_from(opposite, scalar);
        const bool negated = opposite < scalar;
        Field::Integer rest = select(negated, opposite, scalar);

        u32 carry = 0;
        for (u32 window = 0; window < layout.windows; window++) {
            const u32 bits = rest.take_low_bits(width) + carry;
            carry = bits > 1u << (width - 1);
            const u32 size = carry ? (1u << width) - bits : bits;
            const u32 bucket = window * layout.set_stride + size - 1;
            digits[window * layout.scalars + i] = size ? bucket << 1 | (carry ^ negated) : NO_DIGIT;
            if (size) atomicAdd(&tallies[bucket >> layout.fine_bits], 1);
        }
    }

    __syncthreads();
    for (u32 bin = threadIdx.x; bin < layout.coarse_bins; bin += THREADS) {
        if (tallies[bin]) atomicAdd(&coarse_counts[bin], tallies[bin]);
    }
}
