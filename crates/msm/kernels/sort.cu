// Step 2: groups the nonzero digits by bucket, with a two-pass radix sort. The first pass sorts by
// coarse bin (the high bits of the bucket index), and the second by the whole index. Each pass is a
// counting sort: a histogram, a prefix sum and a scatter. `digits.cu` builds the first histogram.
//
// Each block takes a tile of THREADS * ITEMS consecutive items, whose bins lie close together: they
// belong to a few windows in the first pass, and to a few coarse bins in the second. So the block
// builds a histogram in shared memory, and needs one atomic per global counter, however skewed the
// digits are. The rare item beyond the block's BINS bins updates the global counter directly.
#include "limbwise/entry.cuh"
#include "limbwise/scan.cuh"

using namespace limbwise;

constexpr u32 TILE = THREADS * ITEMS;

// The input of the first pass, in which a line holds the digits of one window of one row.
struct DigitTile {
    const Digit* digits;
    u32 begin, end, first_bin, shift;
    u32 scalars, windows, table_stride, first_window, line_start;

    DEVICE DigitTile(const Digit* digits, const Layout& layout)
        : digits(digits),
          begin(blockIdx.x * TILE),
          end(layout.rows * layout.windows * layout.scalars),
          shift(layout.fine_bits),
          scalars(layout.scalars),
          windows(layout.windows),
          table_stride(layout.table_stride) {
        const u32 line = begin / scalars;
        first_window = line % windows, line_start = line * scalars;
        const u32 vector = layout.run_len ? (begin - line_start) / layout.run_len : line / windows;
        first_bin = (vector * layout.vector_buckets + first_window * layout.set_stride) >> shift;
    }

    // Most tiles of a large MSM lie within one line, and need no division.
    DEVICE Entry at(u32 i) const {
        u32 window = first_window, scalar = i - line_start;
        if (scalar >= scalars) window = (window + scalar / scalars) % windows, scalar %= scalars;
        return {digits[i], window * table_stride + scalar};
    }
    DEVICE u32 bin_of(Entry item) const { return (item.bucket() >> shift) - first_bin; }
    static DEVICE Entry output(Entry item) { return item; }
};

// The input of the second pass. Only the device knows how many digits were not zero.
struct EntryTile {
    const Entry* entries;
    u32 begin, end, first_bin = 0;

    DEVICE EntryTile(const Entry* entries, const u32* coarse_ends, const Layout& layout)
        : entries(entries), begin(blockIdx.x * TILE), end(coarse_ends[layout.coarse_bins - 1]) {
        if (begin < end) first_bin = at(begin).bucket() >> layout.fine_bits << layout.fine_bits;
    }

    DEVICE Entry at(u32 i) const { return entries[i]; }
    DEVICE u32 bin_of(Entry item) const { return item.bucket() - first_bin; }
    static DEVICE Term output(Entry item) { return {item.base << 1 | item.negative()}; }
};

// Loads a tile's items, and counts them by bin. Items beyond the last bin go to `spill` instead.
template <class Tile, class Spill>
DEVICE void load_and_count(const Tile& tile, Entry (&items)[ITEMS], u32* histogram, Spill spill) {
    UNROLL
    for (u32 k = 0; k < ITEMS; k++) {
        const u32 i = tile.begin + k * THREADS + threadIdx.x;
        items[k] = i < tile.end ? tile.at(i) : Entry{NO_DIGIT, 0};
    }
    for (u32 bin = threadIdx.x; bin < BINS; bin += THREADS) histogram[bin] = 0;
    __syncthreads();
    UNROLL
    for (u32 k = 0; k < ITEMS; k++) {
        if (items[k].digit == NO_DIGIT) continue;
        if (const u32 bin = tile.bin_of(items[k]); bin < BINS) {
            atomicAdd(&histogram[bin], 1);
        } else {
            spill(tile.first_bin + bin, items[k]);
            items[k].digit = NO_DIGIT;
        }
    }
    __syncthreads();
}

// Moves the items to their bins, whose next free positions are `cursors`. The items are first
// grouped in TILE entries of dynamic shared memory, so that the global stores are coalesced.
template <class Tile, class Output>
DEVICE void scatter(const Tile& tile, u32* cursors, Output* sorted) {
    constexpr u32 OWN_BINS = BINS / THREADS;
    __shared__ u32 slots[BINS], slot_to_position[BINS], grouped_len;
    Entry* grouped = shared_memory<Entry>();
    if (tile.begin >= tile.end) return;
    Entry items[ITEMS];
    load_and_count(tile, items, slots, [&](u32 bin, Entry item) {
        sorted[atomicAdd(&cursors[bin], 1)] = Tile::output(item);
    });

    // Each bin gets a range of slots in shared memory, in no particular order, and a range of
    // positions in the output. All atomics are issued before the first result is needed, to hide
    // their latency.
    u32 own_items = 0, positions[OWN_BINS] = {};
    UNROLL
    for (u32 k = 0; k < OWN_BINS; k++) {
        const u32 bin = k * THREADS + threadIdx.x, len = slots[bin];
        if (len) positions[k] = atomicAdd(&cursors[tile.first_bin + bin], len);
        own_items += len;
    }
    u32 slot = exclusive_scan(own_items);
    UNROLL
    for (u32 k = 0; k < OWN_BINS; k++) {
        const u32 bin = k * THREADS + threadIdx.x, len = slots[bin];
        slots[bin] = slot, slot_to_position[bin] = positions[k] - slot;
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
            sorted[slot_to_position[tile.bin_of(item)] + i] = Tile::output(item);
        }
    }
}

KERNEL(THREADS, 1024 / THREADS)
scatter_coarse(Entry* sorted, u32* cursors, const Digit* digits, Layout layout) {
    scatter(DigitTile(digits, layout), cursors, sorted);
}

KERNEL(THREADS)
count_fine(u32* counts, const Entry* entries, const u32* coarse_ends, Layout layout) {
    __shared__ u32 histogram[BINS];
    const EntryTile tile(entries, coarse_ends, layout);
    if (tile.begin >= tile.end) return;
    Entry items[ITEMS];
    load_and_count(tile, items, histogram, [&](u32 bin, Entry) { atomicAdd(&counts[bin], 1); });
    for (u32 bin = threadIdx.x; bin < BINS; bin += THREADS) {
        if (histogram[bin]) atomicAdd(&counts[tile.first_bin + bin], histogram[bin]);
    }
}

KERNEL(THREADS, 1024 / THREADS)
scatter_fine(Term* sorted, u32* cursors, const Entry* entries, const u32* coarse_ends,
             Layout layout) {
    scatter(EntryTile(entries, coarse_ends, layout), cursors, sorted);
}

// Turns counts into start positions, by an exclusive prefix sum. Block b takes `len` counts, and
// starts where coarse bin b - 1 ends. A grid of one block needs no `coarse_ends`.
KERNEL(THREADS) scan_counts(u32* all_counts, const u32* coarse_ends, u32 len) {
    u32* counts = all_counts + u64(blockIdx.x) * len;
    const u32 share = (len + THREADS - 1) / THREADS;
    const u32 begin = threadIdx.x * share, end = min(begin + share, len);
    u32 sum = 0;
    for (u32 i = begin; i < end; i++) sum += counts[i];
    u32 position = exclusive_scan(sum) + (blockIdx.x ? coarse_ends[blockIdx.x - 1] : 0);
    for (u32 i = begin; i < end; i++) {
        const u32 count = counts[i];
        counts[i] = position;
        position += count;
    }
}
