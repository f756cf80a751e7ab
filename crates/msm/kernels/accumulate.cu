// Adds the sorted entries into their buckets, which start as infinity.
//
// Every thread takes an equal share of the entries, whatever the buckets' sizes. It owns the
// buckets that start in its share. If its first entries continue an earlier thread's bucket, their
// sum is its leftover, for `add_leftovers` in `reduce.cu`.
#include "limbwise/curve.cuh"
#include "limbwise/entry.cuh"

using namespace limbwise;

KERNEL(THREADS, RESIDENT_BLOCKS)
accumulate(Xyzz* buckets,
           Xyzz* leftovers,        // [threads]
           u32* leftover_buckets,  // [threads], NO_BUCKET where there is none
           const Entry* entries, const u32* entry_count, const Affine* bases) {
    const u64 threads = u64(gridDim.x) * THREADS, thread = thread_index(), count = *entry_count;
    const u64 share = (count + threads - 1) / threads;
    const u32 begin = min(thread * share, count), end = min(begin + share, count);
    if (begin == end) {
        leftover_buckets[thread] = NO_BUCKET;
        return;
    }

    Entry next = entries[begin];
    const bool continues = begin > 0 && entries[begin - 1].bucket() == next.bucket();
    leftover_buckets[thread] = continues ? next.bucket() : NO_BUCKET;
    Xyzz* home = continues ? leftovers + thread : buckets + next.bucket();
    Xyzz sum = {};

    NO_UNROLL
    for (u32 i = begin; i < end; i++) {
        const Entry entry = next;
        Affine base = bases[entry.base];
        next = i + 1 < end ? entries[i + 1] : Entry{NO_DIGIT, 0};
        base.y = select(entry.negative(), -base.y, base.y);
        sum += base;
        if (next.bucket() != entry.bucket()) {
            *home = sum;
            home = buckets + next.bucket();
            sum.zz = Field::zero();
        }
    }
}
