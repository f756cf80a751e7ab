// The multi-bit blind rotation of a large batch, fused with the computation of the key bundles,
// which never leave the registers.
//
// A thread block takes up to BLOCK_BATCH ciphertexts, and keeps only their spectra in shared
// memory. Its teams divide the FFTs among them. Then each warp multiplies one piece of all the
// ciphertexts, so that they share each load of the key.
#include "core/hopper/bundle.cuh"

using namespace limbwise;

constexpr u32 THREADS = PIECES * WARP, TEAMS = THREADS / TEAM;

struct Shared {
    Complex spectra[BLOCK_BATCH * POLYS * POINTS];
    RunRoots run_roots;
};
static_assert(sizeof(Shared) <= SHARED_BYTES, "as Rust sized it");

// Multiplies the digits by the bundles. A lane holds one bundle entry at two positions. It swaps
// one with the lane of the other GGSW row, and then holds a whole GGSW column at one position: the
// even one if its entry is on the diagonal.
DEVICE void multiply(Shared& shared, Piece& piece, u32 len) {
    const u32 index = threadIdx.x % WARP / 4, row = threadIdx.x / 2 % 2, column = threadIdx.x % 2;
    const bool is_odd = row != column;
    const auto slot = [&](u32 poly) {
        return spectrum_slot(min(index, len - 1) * POLYS + poly, is_odd);
    };
    const u32 own = slot(row), other = slot(1 - row), result = slot(column);
    piece.sum(shared.run_roots, [&](u32 run, u32 offset, const Complex(&entries)[CHUNK]) {
        const auto at = [&](u32 slot, u32 pair) -> Complex& {
            return offset_slot(shared.spectra, slot ^ spectrum_slot(0, run), offset + 2 * pair);
        };
        Complex products[CHUNK / 2];
        UNROLL
        for (u32 pair = 0; pair < CHUNK / 2; pair++) {
            const Complex even = entries[2 * pair], odd = entries[2 * pair + 1];
            products[pair] = multiply_add(at(other, pair), swap_lanes(is_odd ? even : odd, POLYS),
                                          at(own, pair) * (is_odd ? odd : even));
        }
        // The lane of the other column must have read these digits before they are overwritten.
        __syncwarp();
        UNROLL
        for (u32 pair = 0; pair < CHUNK / 2; pair++) {
            if (index < len) at(result, pair) = products[pair];
        }
    });
}

// The resident thread blocks together prefetch one step of the key into L2, each a part of it.
DEVICE void prefetch_step(const Complex* key, u32 step) {
    constexpr u32 PER_LINE = CACHE_LINE / sizeof(Complex), LEN = SUBSETS * GGSW;
    prefetch_l2(key + u64(step) * LEN + u32(thread_index()) * PER_LINE % LEN);
}

KERNEL(THREADS, 1)
blind_rotate_fused(u64* outputs, const Job* jobs, const u64* tables, Layout layout,
                   const u32* powers, const Complex* key, u32 steps, const TeamRoots* roots,
                   const Complex* unit_roots, u32 count) {
    Shared& shared = *shared_memory<Shared>();
    const BlockRange range(count);
    const auto for_each_ciphertext = [&](auto work) {
        NO_UNROLL
        for (u32 index = threadIdx.x / TEAM; index < range.len; index += TEAMS) work(index);
    };
    Column::Words words;

    shared.run_roots.read(unit_roots);
    for_each_ciphertext([&, column = Column(roots)](u32 index) {
        const u32 body = powers_of(powers, steps, range.first + index)[steps * (SUBSETS - 1)];
        start(column, words, RotatedLut(tables, layout.log_box, jobs[range.first + index], body));
        column.begin_forward(shared.spectra, index, words);
    });
    // Each phase reloads its twiddles, because the multiplication needs their registers. The loads
    // come before the phase's barrier, whose wait hides their latency.
    for (u32 step = 0;; step++) {
        const Powers own_powers(powers, steps, step, range.first, range.len);
        if (step + 1 < steps) prefetch_step(key, step + 1);
        const Leaf leaf(roots);
        sync_group<TEAM>();
        for_each_ciphertext([&](u32 index) { leaf.end_forward(shared.spectra, index); });

        Piece piece(key, unit_roots, step, own_powers);
        __syncthreads();
        multiply(shared, piece, range.len);
        const Leaf again(roots);
        __syncthreads();

        for_each_ciphertext([&](u32 index) { again.begin_backward(shared.spectra, index); });
        const Column column(roots);
        sync_group<TEAM>();
        if (step + 1 == steps) {
            return for_each_ciphertext([&](u32 index) {
                column.end_backward(shared.spectra, index,
                                    [&](u32 i, uint2 pair) { words[i] = pair; });
                extract(column, words, outputs, jobs[range.first + index], layout.samples);
            });
        }
        for_each_ciphertext([&](u32 index) {
            column.end_backward(shared.spectra, index, [&](u32 i, uint2 pair) { words[i] = pair; });
            column.begin_forward(shared.spectra, index, words);
        });
    }
}
