// Groups the nonzero digits by bucket, with two counting sorts: by the high bits of the bucket, and
// then by all of them. Each is a count, a scan and a scatter. `digits.cu` has the first count.
//
// A block takes a tile of THREADS * ITEMS consecutive items, whose bins lie close together: in the
// first sort they are of one window, and in the second of one or two coarse bins. So it tallies in
// shared memory, and touches each global counter once however skewed the digits are. The rare item
// beyond its BINS bins goes to the global counter by itself.
#include "limbwise/entry.cuh"

using namespace limbwise;

constexpr u32 TILE = THREADS * ITEMS;

// The input of the first sort. A tile lies within one window.
struct DigitTile {
    const Digit* digits;
    u32 begin, end, first_base, first_bin, shift;

    DEVICE DigitTile(const Digit* all, const Layout& layout) {
        const u32 tiles = gridDim.x / layout.windows, window = blockIdx.x / tiles;
        digits = all + u64(window) * layout.scalars;
        begin = blockIdx.x % tiles * TILE, end = layout.scalars;
        first_base = window * layout.table_stride;
        shift = layout.fine_bits, first_bin = window * layout.set_stride >> shift;
    }

    DEVICE Entry at(u32 i) const { return {digits[i], first_base + i}; }
    DEVICE u32 bin_of(Entry item) const { return (item.bucket() >> shift) - first_bin; }
};

// The input of the second. Only the device knows how many digits were not zero.
struct EntryTile {
    const Entry* entries;
    u32 begin, end, first_bin = 0;

    DEVICE EntryTile(const Entry* entries, const u32* coarse_ends, const Layout& layout)
        : entries(entries), begin(blockIdx.x * TILE), end(coarse_ends[layout.coarse_bins - 1]) {
        if (begin < end) first_bin = at(begin).bucket() >> layout.fine_bits << layout.fine_bits;
    }

    DEVICE Entry at(u32 i) const { return entries[i]; }
    DEVICE u32 bin_of(Entry item) const { return item.bucket() - first_bin; }
};

// The sum of `value` over the threads before this one. It holds a barrier.
DEVICE u32 sum_before(u32 value) {
    __shared__ u32 warp_totals[THREADS / WARP];
    const u32 lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    u32 through_me = value;
    UNROLL
    for (u32 distance = 1; distance < WARP; distance *= 2) {
        const u32 earlier = __shfl_up_sync(ALL_LANES, through_me, distance);
        if (lane >= distance) through_me += earlier;
    }
    if (lane == WARP - 1) warp_totals[warp] = through_me;
    __syncthreads();
    u32 before = through_me - value;
    for (u32 other = 0; other < warp; other++) before += warp_totals[other];
    return before;
}

// Loads a tile's items, and counts them by bin. `spill` gets those beyond the last bin instead.
template <class Tile, class Spill>
DEVICE void tally(const Tile& tile, Entry (&items)[ITEMS], u32* tallies, Spill spill) {
    UNROLL
    for (u32 k = 0; k < ITEMS; k++) {
        const u32 i = tile.begin + k * THREADS + threadIdx.x;
        items[k] = i < tile.end ? tile.at(i) : Entry{NO_DIGIT, 0};
    }
    for (u32 bin = threadIdx.x; bin < BINS; bin += THREADS) tallies[bin] = 0;
    __syncthreads();
    UNROLL
    for (u32 k = 0; k < ITEMS; k++) {
        if (items[k].digit == NO_DIGIT) continue;
        if (const u32 bin = tile.bin_of(items[k]); bin < BINS) {
            atomicAdd(&tallies[bin], 1);
        } else {
            spill(tile.first_bin + bin, items[k]);
            items[k].digit = NO_DIGIT;
        }
    }
    __syncthreads();
}

// Moves the items to their bins, whose next free places are `cursors`. They are first grouped in
// TILE entries of dynamic shared memory, so that neighbouring threads write to neighbouring places.
template <class Tile>
DEVICE void scatter(const Tile& tile, u32* cursors, Entry* sorted) {
    constexpr u32 OWN_BINS = BINS / THREADS;
    __shared__ u32 slots[BINS], slot_to_place[BINS], grouped_len;
    Entry* grouped = shared_memory<Entry>();
    if (tile.begin >= tile.end) return;
    Entry items[ITEMS];
    tally(tile, items, slots,
          [&](u32 bin, Entry item) { sorted[atomicAdd(&cursors[bin], 1)] = item; });

    // Each bin gets a run of slots, in no particular order, and a run of places. All places are
    // asked for before the first is needed.
    u32 own_items = 0, places[OWN_BINS] = {};
    UNROLL
    for (u32 k = 0; k < OWN_BINS; k++) {
        const u32 bin = k * THREADS + threadIdx.x, len = slots[bin];
        if (len) places[k] = atomicAdd(&cursors[tile.first_bin + bin], len);
        own_items += len;
    }
    u32 slot = sum_before(own_items);
    UNROLL
    for (u32 k = 0; k < OWN_BINS; k++) {
        const u32 bin = k * THREADS + threadIdx.x, len = slots[bin];
        slots[bin] = slot, slot_to_place[bin] = places[k] - slot;
        slot += len;
    }
    if (threadIdx.x == THREADS - 1) grouped_len = slot;
    __syncthreads();

    UNROLL
    for (u32 k = 0; k < ITEMS; k++) {
        if (items[k].digit != NO_DIGIT)
            grouped[atomicAdd(&slots[tile.bin_of(items[k])], 1)] = items[k];
    }
    __syncthreads();

    UNROLL
    for (u32 k = 0; k < ITEMS; k++) {
        if (const u32 i = k * THREADS + threadIdx.x; i < grouped_len) {
            const Entry item = grouped[i];
            sorted[slot_to_place[tile.bin_of(item)] + i] = item;
        }
    }
}

KERNEL(THREADS, 1024 / THREADS)
scatter_coarse(Entry* sorted, u32* cursors, const Digit* digits, Layout layout) {
    scatter(DigitTile(digits, layout), cursors, sorted);
}

KERNEL(THREADS)
count_fine(u32* counts, const Entry* entries, const u32* coarse_ends, Layout layout) {
    __shared__ u32 tallies[BINS];
    const EntryTile tile(entries, coarse_ends, layout);
    if (tile.begin >= tile.end) return;
    Entry items[ITEMS];
    tally(tile, items, tallies, [&](u32 bin, Entry) { atomicAdd(&counts[bin], 1); });
    for (u32 bin = threadIdx.x; bin < BINS; bin += THREADS) {
        if (tallies[bin]) atomicAdd(&counts[tile.first_bin + bin], tallies[bin]);
    }
}

KERNEL(THREADS, 1024 / THREADS)
scatter_fine(Entry* sorted, u32* cursors, const Entry* entries, const u32* coarse_ends,
             Layout layout) {
    scatter(EntryTile(entries, coarse_ends, layout), cursors, sorted);
}

// Turns counts into starting places. Block b takes `len` of them, and starts where coarse bin b - 1
// ends; an only block needs no `coarse_ends`.
KERNEL(THREADS) scan_counts(u32* all_counts, const u32* coarse_ends, u32 len) {
    u32* counts = all_counts + u64(blockIdx.x) * len;
    const u32 share = (len + THREADS - 1) / THREADS;
    const u32 begin = threadIdx.x * share, end = min(begin + share, len);
    u32 sum = 0;
    for (u32 i = begin; i < end; i++) sum += counts[i];
    u32 place = sum_before(sum) + (blockIdx.x ? coarse_ends[blockIdx.x - 1] : 0);
    for (u32 i = begin; i < end; i++) {
        const u32 count = counts[i];
        counts[i] = place;
        place += count;
    }
}
