// Load balancing for step 3: divides the sorted terms into segments, and lists those by length,
// from the longest down. The threads of a warp then do equal work, and the GPU ends on short work.
//
// Most buckets are one segment each. A bucket with more terms than a limit is also *cut* at each
// multiple of that limit. The segment after cut j gives partial sum j, for `reduce.cu` to merge.
// Every bucket and every cut has a segment, though it may be empty.
#include "limbwise/entry.cuh"
#include "limbwise/scan.cuh"

using namespace limbwise;

// Mirrors `Division` in `segments.rs`.
struct Division {
    u32 buckets, cuts;
    // The limit is the least that needs no more cuts, but at least `min_limit`.
    u32 min_limit;
};

class Segments {
  public:
    DEVICE Segments(const u32* ends, Division division) : ends(ends), buckets(division.buckets) {
        limit = max(division.min_limit, (ends[buckets - 1] + division.cuts - 1) / division.cuts);
    }

    // Returns the bucket that a cut divides, or NO_BUCKET.
    DEVICE u32 bucket_of(u32 cut) const {
        const u32 at = cut * limit;
        u32 low = 0, high = buckets;
        while (low < high) {
            const u32 middle = (low + high) / 2;
            ends[middle] > at ? high = middle : low = middle + 1;
        }
        return low < buckets && begin(low) < at && ends[low] - begin(low) > limit ? low : NO_BUCKET;
    }

    // The buckets come first among the items, and then the cuts.
    DEVICE Segment of(u32 item, const u32* cut_buckets) const {
        if (item < buckets) {
            const u32 first = begin(item), len = ends[item] - first;
            return {first, len > limit ? limit - first % limit : len, item, false};
        }
        const u32 cut = item - buckets, bucket = cut_buckets[cut], first = cut * limit;
        return {first, bucket == NO_BUCKET ? 0 : min(limit, ends[bucket] - first), cut, true};
    }

  private:
    DEVICE u32 begin(u32 bucket) const { return bucket ? ends[bucket - 1] : 0; }

    const u32* ends;
    u32 buckets, limit;
};

// This is a counting sort, with one thread for each item. Every segment is shorter than THREADS, so
// each thread also stands for one length. Returns the segment's rank among those of its length in
// the block, and leaves their numbers in `histogram`.
DEVICE u32 rank_in_block(u32* histogram, bool exists, u32 len) {
    histogram[threadIdx.x] = 0;
    __syncthreads();
    const u32 rank = exists ? atomicAdd(&histogram[THREADS - 1 - len], 1) : 0;
    __syncthreads();
    return rank;
}

KERNEL(THREADS)
count_segments(u32* counts,       // [THREADS], zero on entry
               u32* cut_buckets,  // [cuts]
               const u32* ends, Division division) {
    __shared__ u32 histogram[THREADS];
    grid_dependency_sync();
    const Segments segments(ends, division);
    const u32 item = thread_index(), cut = item - division.buckets;
    if (cut < division.cuts) cut_buckets[cut] = segments.bucket_of(cut);
    const bool exists = item < division.buckets + division.cuts;
    rank_in_block(histogram, exists, exists ? segments.of(item, cut_buckets).len : 0);
    if (histogram[threadIdx.x]) atomicAdd(&counts[threadIdx.x], histogram[threadIdx.x]);
}

KERNEL(THREADS)
list_segments(Segment* list,
              u32* counts,  // [2][THREADS]: the counts, and then zeros for the cursors
              const u32* cut_buckets, const u32* ends, Division division) {
    __shared__ u32 histogram[THREADS];
    grid_dependency_sync();
    const bool exists = thread_index() < division.buckets + division.cuts;
    const Segment segment =
        exists ? Segments(ends, division).of(thread_index(), cut_buckets) : Segment{};
    const u32 rank = rank_in_block(histogram, exists, segment.len), own = histogram[threadIdx.x];
    const u32 earlier = own ? atomicAdd(&counts[THREADS + threadIdx.x], own) : 0;
    histogram[threadIdx.x] = exclusive_scan(counts[threadIdx.x]) + earlier;
    __syncthreads();
    if (exists) list[histogram[THREADS - 1 - segment.len] + rank] = segment;
}
