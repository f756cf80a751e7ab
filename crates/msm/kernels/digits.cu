// Step 1: recodes each scalar into signed digits, one per window, and builds the histogram for the
// first pass of `sort.cu`. Here `Field` is the scalar field. Each block takes many scalars, and
// keeps its own histogram in shared memory, one word per coarse bin.
//
// A scalar's magnitude has a clear top bit, which leaves room for the carry into the top window.
// A digit d lies in (-2^(width-1), 2^(width-1)], and goes to bucket |d| - 1 of its window's set.
#include "limbwise/entry.cuh"
#include "limbwise/sign.cuh"

using namespace limbwise;

// Mirrors `Selection` in `digits.rs`: where the scalars of one piece of a batch are.
struct Selection {
    u64 first_vector, first_base, scalar_stride, vector_stride;
};

KERNEL(THREADS)
recode(Digit* digits,  // [rows][windows][scalars]
       u32* coarse_counts, const Field* scalars,
       const u32* support,  // The index of each base's scalar, or null if that is the base's own.
       Selection selection, Layout layout) {
    u32* histogram = shared_memory<u32>();
    for (u32 bin = threadIdx.x; bin < layout.coarse_bins; bin += THREADS) histogram[bin] = 0;
    __syncthreads();

    const u32 width = layout.width, total = layout.rows * layout.scalars;
    for (u32 item = thread_index(); item < total; item += gridDim.x * THREADS) {
        const u32 row = item / layout.scalars, i = item % layout.scalars;
        const u64 base = selection.first_base + i;
        u64 index = support ? support[base] : base;
        u32 vector = row;
        if (layout.run_len) {
            vector = index / layout.run_len - selection.first_vector;
        } else {
            index = index * selection.scalar_stride +
                    (selection.first_vector + row) * selection.vector_stride;
        }
        auto [rest, negative] = SignedScalar::of(Field(scalars[index]));
        u32 carry = 0;
        for (u32 window = 0; window < layout.windows; window++) {
            const u32 bits = rest.take_low_bits(width) + carry;
            carry = bits > 1u << (width - 1);
            const u32 magnitude = carry ? (1u << width) - bits : bits;
            const u32 bucket =
                vector * layout.vector_buckets + window * layout.set_stride + magnitude - 1;
            digits[(row * layout.windows + window) * layout.scalars + i] =
                magnitude ? bucket << 1 | (carry ^ negative) : NO_DIGIT;
            if (magnitude) atomicAdd(&histogram[bucket >> layout.fine_bits], 1);
        }
    }

    __syncthreads();
    for (u32 bin = threadIdx.x; bin < layout.coarse_bins; bin += THREADS) {
        if (histogram[bin]) atomicAdd(&coarse_counts[bin], histogram[bin]);
    }
}
