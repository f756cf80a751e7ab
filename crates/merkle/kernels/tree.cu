// Merkle trees over columns of M31 values, and proof of work, for any `Hasher`.
//
// A message is words in blocks of 16. A hasher has `start`, `absorb` for each of `blocks(words)`,
// and `finish`; two digests may stand in for block 0. `parent` hashes two digests alone.
#include HASHER_HEADER
#include "limbwise/rows.cuh"

using namespace limbwise;
using Hasher = HASHER;
using Digest = Hasher::Digest;

// The first block's are parameters, so that a narrow tree needs no transfer.
using ColumnTable = Inlined<const u32*, 16>;

// One row of `count` columns. Unless `log_ratios` is null, each column is lifted by its own.
struct Row {
    const ColumnTable& columns;
    const u32* log_ratios;
    u32 count, row;

    // From a multiple of 16, so that its columns lie in one half of the table.
    DEVICE void read(u32 (&block)[16], u32 first) const {
        const u32* const* own = first ? columns.rest + (first - 16) : columns.first;
        if (!log_ratios && first + 16 <= count) {
            UNROLL
            for (u32 i = 0; i < 16; i++) block[i] = load(own[i] + row);
            return;
        }
        UNROLL
        for (u32 i = 0; i < 16; i++) {
            const u32 column = first + i;
            block[i] = 0;
            if (column >= count) continue;
            block[i] = load(own[i] + (log_ratios ? lifted_row(row, log_ratios[column]) : row));
        }
    }

    // As blocks `first` to `end` of a message of `words` words.
    DEVICE void absorb_into(Hasher& hasher, u32 first, u32 end, u32 words) const {
        NO_UNROLL
        for (u32 index = first; index < end; index++) {
            u32 block[16];
            read(block, 16 * (index - first));
            hasher.absorb(block, index, words);
        }
    }
};

// One stage of the leaves of a lifted tree, with a thread for each of `rows`. It takes the `count`
// columns from word `first_word` of `words`. Blocks of short columns are hashed once for all the
// rows that repeat them, so a stage goes on from the `earlier` one's hashers, lifted, unless that
// is null. The `results` of the last stage are digests, and those of the others are hashers.
KERNEL(THREADS)
hash_leaves(Digest* results, const Hasher* earlier, u32 earlier_log_ratio,
            const __grid_constant__ ColumnTable columns, const u32* log_ratios, u32 first_word,
            u32 count, u32 words, u32 rows) {
    const u32 row = thread_index();
    if (row >= rows) return;
    Hasher hasher = earlier ? earlier[lifted_row(row, earlier_log_ratio)] : Hasher::start();
    const bool last = first_word + count == words;
    const u32 end = last ? Hasher::blocks(words) : (first_word + count) / 16;
    Row{columns, log_ratios, count, row}.absorb_into(hasher, first_word / 16, end, words);
    if (last) {
        results[row] = hasher.finish();
    } else {
        reinterpret_cast<Hasher*>(results)[row] = hasher;
    }
}

// A layer of a mixed-degree tree, with a thread for each of `rows`: two `children`, unless that is
// null, and then a row of the columns.
KERNEL(THREADS)
hash_layer(Digest* nodes, const Digest* children, const __grid_constant__ ColumnTable columns,
           u32 count, u32 rows) {
    const u32 row = thread_index();
    if (row >= rows) return;
    if (children && count == 0) {
        nodes[row] = Hasher::parent(children[2 * row], children[2 * row + 1]);
        return;
    }
    const u32 first = children ? 1 : 0, words = 16 * first + count;
    Hasher hasher = Hasher::start();
    if (children) hasher.absorb(children[2 * row], children[2 * row + 1], words);
    Row{columns, nullptr, count, row}.absorb_into(hasher, first, Hasher::blocks(words), words);
    nodes[row] = hasher.finish();
}

// Fills `levels` layers of a heap, in which node i has the children 2i and 2i + 1. The grid has a
// thread for each node of the lowest of them, and each block climbs its own subtree, which it
// also keeps as a heap in shared memory.
KERNEL(THREADS) climb(Digest* heap, u32 levels) {
    const u32 first = (gridDim.x + blockIdx.x) * blockDim.x;
    Digest* subtree = shared_memory<Digest>();
    const Digest* children = heap + 2 * (first + threadIdx.x);
    NO_UNROLL
    for (u32 level = 0; level < levels; level++) {
        const u32 width = blockDim.x >> level;
        if (threadIdx.x < width) {
            const Digest node = Hasher::parent(children[0], children[1]);
            heap[(first >> level) + threadIdx.x] = node, subtree[width + threadIdx.x] = node;
        }
        children = subtree + width + 2 * threadIdx.x;
        // The next level reads what other threads wrote.
        __syncthreads();
    }
}

// Each thread tries a candidate, from `first` on, and `least` gets the first thread that succeeds.
// A candidate's low `low_bits` are the nonce's low word, and the others its high word.
KERNEL(THREADS) grind(u32* least, Digest seed, u64 first, u32 low_bits, u32 zeros_mask) {
    const u32 thread = thread_index();
    // Blocks start roughly in order, so most of those after a success leave here.
    if (*static_cast<volatile u32*>(least) < thread) return;
    const u64 candidate = first + thread;
    const u32 word = Hasher::work(seed, candidate & ((1 << low_bits) - 1), candidate >> low_bits);
    if ((word & zeros_mask) == 0) atomicMin(least, thread);
}
