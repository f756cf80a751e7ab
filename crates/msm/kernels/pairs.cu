// Step 3 with affine additions. A thread takes several segments at once. In each of LEVELS levels,
// it adds their points in pairs, with one inversion. Mixed additions then add up what remains.
//
// A single level is *fused* with those additions, whose arithmetic then hides the second read of
// the bases. That suits a small field. A large one has too few registers for it, but enough
// arithmetic to hide the results' way through memory.
#include "limbwise/affine.cuh"

using namespace limbwise;

constexpr bool FUSED = LEVELS == 1;

// The work on a batch. Thread 0 has the longest segment of each row, and so the longest lists.
struct Batch {
    const Segment* segments;
    const Term* terms;
    Sums sums;
    Points points;
    List<Pair> pairs;
    List<Coordinate> suffix_products;

    // Lists the pairs of a level, and returns their number. A pair's destination is a slot. If the
    // level is fused, a segment's last pair has the segment's rank instead, and its first pair has
    // the unpaired point.
    DEVICE u32 list_pairs(const Job& job, u32 level) const {
        u32 count = 0;
        job.each([&](u32 rank, const Queue& queue) {
            const u32 first = queue.additions(level), end = queue.additions(level + 1);
            const bool is_odd = FUSED && queue.remaining(level) % 2;
            const Term unpaired = is_odd ? queue.at(terms, 2 * end) : Term{NONE};
            if (FUSED && first == end)
                sums[queue.segment] = is_odd ? Xyzz::from(points[unpaired]) : Xyzz{};
            for (u32 k = first; k < end; k++) {
                const u32 destination = !FUSED ? queue.slot(k) : k + 1 == end ? rank : NONE;
                pairs[count++] = {queue.at(terms, 2 * k), queue.at(terms, 2 * k + 1), destination,
                                  k == first ? unpaired : Term{NONE}};
            }
        });
        return count;
    }

    DEVICE void add_pairs(u32 count) const {
        Coordinate inverse, later;
        Pair next;
        Both x;
        if (count > 0) {
            inverse = multiply_denominators(suffix_products, pairs, count, points).inverse();
            next = pairs[0], x = points.x(next), later = suffix_products[0];
        }
        Xyzz sum = {};
        NO_UNROLL
        for (u32 k = 0, most = of_first_thread(count); k < most; k++) {
            run_in_lockstep();
            if (k >= count) continue;
            const Pair pair = next;
            const u32 following = min(k + 1, count - 1);
            next = pairs[following];
            if (!FUSED) x = points.x(pair);
            const Affine point = add_pair(points, pair, x, later, inverse);
            if (FUSED && pair.unpaired.code != NONE) sum = Xyzz::from(points[pair.unpaired]);
            later = suffix_products[following];
            if (FUSED) {
                x = points.x(next);
                add_to_segment(sum, point, pair.destination);
            } else {
                points.results[pair.destination] = point;
            }
        }
    }

    // Adds up the points that remain after the last level. Each is listed as the first of a pair.
    DEVICE void add_rest(const Job& job) const {
        u32 count = 0;
        job.each([&](u32 rank, const Queue& queue) {
            const u32 first = 2 * queue.additions(LEVELS), len = queue.remaining(LEVELS);
            if (len == 0) sums[queue.segment] = {};
            NO_UNROLL
            for (u32 i = 0; i < len; i++)
                pairs[count++] = {queue.at(terms, first + i), {}, i + 1 == len ? rank : NONE};
        });
        Xyzz sum = {};
        NO_UNROLL
        for (u32 k = 0, most = of_first_thread(count); k < most; k++) {
            run_in_lockstep();
            if (k < count) add_to_segment(sum, points[pairs[k].first], pairs[k].destination);
        }
    }

  private:
    // `rank` is the segment's if this is its last point, and otherwise NONE.
    DEVICE void add_to_segment(Xyzz& sum, const Affine& point, u32 rank) const {
        sum += point;
        if (rank != NONE) sums[load(segments + rank)] = sum, sum.zz = Coordinate::zero();
    }
};

// The blocks claim jobs of about `share` terms for each thread, from a counter that starts at zero.
// Each thread has `slots` places in each list, and no segment may need more.
KERNEL(THREADS, RESIDENT_BLOCKS)
accumulate_pairs(Xyzz* buckets, Xyzz* partial_sums, const Segment* segments, u32 segment_count,
                 const Term* terms, const u32* term_count, const Affine* bases, Pair* pairs,
                 Coordinate* products, Affine* results, u32* claimed, u32 share, u32 slots) {
    const Batch batch = {
        segments,         terms, {buckets, partial_sums}, {bases, {results, slots}}, {pairs, slots},
        {products, slots}};
    // All jobs take equally long, so a partial wave of them would cost as much as a whole one.
    const u32 waves = (max(*term_count, 1u) - 1) / (gridDim.x * THREADS * share) + 1;
    NO_UNROLL
    for (;;) {
        const u32 number = of_first_thread(threadIdx.x == 0 ? atomicAdd(claimed, 1) : 0);
        if (number >= waves * gridDim.x) return;
        NO_UNROLL
        for (Job job(segments, segment_count, number, waves * gridDim.x); job.next_batch(slots);) {
            NO_UNROLL
            for (u32 level = 0; level < LEVELS; level++)
                batch.add_pairs(batch.list_pairs(job, level));
            if (!FUSED) batch.add_rest(job);
        }
    }
}
