// Step 3, bucket accumulation: each thread adds up one segment, by one mixed addition for each term
// after the first.
#include "limbwise/sums.cuh"

using namespace limbwise;

KERNEL(THREADS, RESIDENT_BLOCKS)
accumulate(Xyzz* buckets, Xyzz* partial_sums, const Segment* segments, u32 segment_count,
           const Term* terms, const Affine* bases) {
    if (thread_index() >= segment_count) return;
    const Segment segment = segments[thread_index()];
    const u32 end = segment.begin + segment.len;
    Xyzz sum = {};
    Term next = segment.len ? terms[segment.begin] : Term{};

    NO_UNROLL
    for (u32 i = segment.begin; i < end; i++) {
        run_in_lockstep();
        const Term term = next;
        const Affine base = bases[term.base()];
        next = terms[min(i + 1, end - 1)];
        sum += signed_as(term, base);
    }
    Sums{buckets, partial_sums}[segments[thread_index()]] = sum;
}
