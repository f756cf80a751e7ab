// Adds the sorted entries into their buckets, which start as infinity, one entry at a time.
#include "limbwise/share.cuh"

using namespace limbwise;

KERNEL(THREADS, RESIDENT_BLOCKS)
accumulate(Xyzz* buckets,
           Xyzz* leftovers,        // [threads]
           u32* leftover_buckets,  // [threads], NO_BUCKET where there is none
           const Entry* entries, const u32* entry_count, const Affine* bases, Sharing sharing) {
    const Share share(entries, *entry_count, sharing, 1);
    Filling filling(share, buckets, leftovers, leftover_buckets);
    Entry next = share[share.begin];

    NO_UNROLL
    for (u32 i = share.begin; i < share.end; i++) {
        keep_in_step();
        const Entry entry = next;
        Affine base = bases[entry.base];
        next = share[i + 1];
        base.y = negated_if(entry.negative(), base.y);
        filling.sum += base;
        filling.advance(entry, next);
    }
}
