// Step 1: recodes each scalar into signed digits, one per window, and builds the histogram for the
// first pass of `sort.cu`. Here `Field` is the scalar field. Each block takes many scalars, and
// keeps its own histogram in shared memory, one word per coarse bin.
//
// A scalar's magnitude has a clear top bit, which leaves room for the carry into the top window.
// A digit d lies in (-2^(width-1), 2^(width-1)], and goes to bucket |d| - 1 of its window's set.
#include "limbwise/entry.cuh"
#include "limbwise/sign.cuh"

using namespace limbwise;

KERNEL(THREADS)
recode(Digit* digits,  // [windows][scalars]
       u32* coarse_counts, const Field* scalars, u32 width, Layout layout) {
    u32* histogram = shared_memory<u32>();
    for (u32 bin = threadIdx.x; bin < layout.coarse_bins; bin += THREADS) histogram[bin] = 0;
    __syncthreads();

    for (u32 i = thread_index(); i < layout.scalars; i += gridDim.x * THREADS) {
        auto [rest, negative] = SignedScalar::of(Field(scalars[i]));
        u32 carry = 0;
        for (u32 window = 0; window < layout.windows; window++) {
            const u32 bits = rest.take_low_bits(width) + carry;
            carry = bits > 1u << (width - 1);
            const u32 magnitude = carry ? (1u << width) - bits : bits;
            const u32 bucket = window * layout.set_stride + magnitude - 1;
            digits[window * layout.scalars + i] =
                magnitude ? bucket << 1 | (carry ^ negative) : NO_DIGIT;
            if (magnitude) atomicAdd(&histogram[bucket >> layout.fine_bits], 1);
        }
    }

    __syncthreads();
    for (u32 bin = threadIdx.x; bin < layout.coarse_bins; bin += THREADS) {
        if (histogram[bin]) atomicAdd(&coarse_counts[bin], histogram[bin]);
    }
}
