// Step 4, bucket reduction: merges the partial sums that step 3 left, then reduces each bucket set
// to a few points.
#include "limbwise/entry.cuh"
#include "limbwise/quad.cuh"

using namespace limbwise;

// Adds `len` partial sums to their buckets, with one quad per FAN_IN of them. A quad that continues
// an earlier quad's bucket leaves a partial sum for the next launch. So a bucket with any number of
// partial sums is complete after a logarithmic number of launches.
KERNEL(THREADS)
merge_partial_sums(Xyzz* buckets, Xyzz* next_partial_sums, u32* next_buckets,
                   const Xyzz* partial_sums, const u32* partial_buckets, u32 len) {
    grid_dependency_sync();
    const u64 quad = thread_index() / QUAD, begin = quad * FAN_IN;
    const auto bucket_of = [&](u64 i) { return i < len ? partial_buckets[i] : NO_BUCKET; };
    const u32 earlier = bucket_of(begin - 1);
    if (begin < len && thread_index() % QUAD == 0)
        next_buckets[quad] = bucket_of(begin) == earlier ? earlier : NO_BUCKET;

    NO_UNROLL
    for (u64 i = begin; i < begin + FAN_IN; i++) {
        const u32 bucket = bucket_of(i);
        Xyzz* destination = bucket == earlier ? next_partial_sums + quad : buckets + bucket;
        const bool exists = bucket != NO_BUCKET, is_new = bucket == earlier && i == begin;
        QuadPoint sum(exists && !is_new ? destination : nullptr);
        sum += QuadPoint(exists ? partial_sums + i : nullptr);
        if (exists) sum.store(destination);
    }
}

// Bucket b has weight b + 1. So the weighted sum of a set is its total plus 2^k S_k for each bit k,
// where the bit sum S_k adds up the buckets whose index has bit k set. There is one launch per
// `bit`, from the top bit down, which adds the upper half of the remaining buckets to the lower
// half. The upper half stays in place, and later launches halve it in the same way. In the end the
// total is at index 0, and S_k at index 2^k.
//
// This takes two additions per bucket, like the usual running sums, but each launch is only one
// addition deep. It has `len` additions: 2^bit in each of the `set_bits - bit` parts of each set.
//
// This function returns the index of an addition's lower operand.
DEVICE u32 lower_operand(u32 addition, u32 set_bits, u32 bit) {
    const u32 parts = set_bits - bit, set = (addition >> bit) / parts,
              part = (addition >> bit) % parts;
    return (set << set_bits) + (part ? 1u << (bit + part) : 0) + (addition & ((1u << bit) - 1));
}

// Runs one such launch, with a thread for each addition.
KERNEL(THREADS) halve_buckets(Xyzz* buckets, u32 set_bits, u32 bit, u32 len) {
    grid_dependency_sync();
    if (thread_index() >= len) return;
    Xyzz* low = buckets + lower_operand(thread_index(), set_bits, bit);
    Xyzz sum = *low;
    sum += Xyzz(low[1u << bit]);
    *low = sum;
}

// Runs one such launch with a quad for each addition, if they are too few to fill the GPU.
KERNEL(THREADS) halve_few_buckets(Xyzz* buckets, u32 set_bits, u32 bit, u32 len) {
    grid_dependency_sync();
    const bool exists = thread_index() / QUAD < len;
    Xyzz* low = exists ? buckets + lower_operand(thread_index() / QUAD, set_bits, bit) : nullptr;
    QuadPoint sum(low);
    sum += QuadPoint(exists ? low + (1u << bit) : nullptr);
    if (exists) sum.store(low);
}

// Gathers each set's bit sums, with a quad for each of the `len` results. The total has the weight
// of S_0, and joins it. A last sum of infinity fills the window's width, so that each sum weighs
// twice as much as the one before, across sets too.
KERNEL(THREADS)
collect_sums(Xyzz* sums,  // [sets][set_bits + 1]
             const Xyzz* buckets, u32 set_bits, u32 len) {
    grid_dependency_sync();
    const u32 quad = thread_index() / QUAD, bit = quad % (set_bits + 1);
    const Xyzz* set = buckets + (quad / (set_bits + 1) << set_bits);
    QuadPoint sum(quad < len && bit < set_bits ? set + (1u << bit) : nullptr);
    sum += QuadPoint(quad < len && bit == 0 ? set : nullptr);
    if (quad < len) sum.store_reduced(sums + quad);
}

// Combines each run of `run` sums by Horner's rule, with a quad for each of the `len` results. Each
// sum weighs 2^shift times as much as the one before.
KERNEL(THREADS) combine_sums(Xyzz* results, const Xyzz* sums, u32 run, u32 shift, u32 len) {
    grid_dependency_sync();
    const u32 quad = thread_index() / QUAD;
    const auto sum = [&](u32 i) { return QuadPoint(quad < len ? sums + quad * run + i : nullptr); };
    QuadPoint result = sum(run - 1);
    NO_UNROLL
    for (u32 i = run - 1; i-- > 0;) {
        NO_UNROLL
        for (u32 bit = 0; bit < shift; bit++) result.double_in_place();
        result += sum(i);
    }
    if (quad < len) result.store_reduced(results + quad);
}
