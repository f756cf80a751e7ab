// Computes the key bundles of a multi-bit PBS, in the Fourier domain. The bundle of a ciphertext
// and a step is the sum, over the subsets of the step's mask words, of the subset's GGSW ciphertext
// times X to the subset's power. An "entry" is one polynomial of a GGSW ciphertext.
//
//   key      [step][subset][entry][key_index]
//   bundles  [ciphertext][step][entry][key_index]
//
// A thread block keeps a tile of one step in shared memory: WARP positions of TILE entries. So the
// key is read only once, whatever the batch size. A warp takes BATCH ciphertexts at a time, with
// one position in each lane.
//
// See Zhou, Yang, Liu, Zhang and Li, "Faster Bootstrapping with Multiple Addends", 2018.
#include "core/spectrum.cuh"

using namespace limbwise;

constexpr u32 SUBSETS = 1 << GROUP, BATCH = 4;

KERNEL(THREADS, 2)
make_key_bundles(Complex* bundles, const Complex* key, const Complex* unit_roots, const u32* powers,
                 u32 steps, u32 count) {
    __shared__ Complex tile[SUBSETS * TILE][WARP];
    const u32 lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const u32 position = blockIdx.x % (POINTS / WARP) * WARP + lane;
    const u32 tile_index = blockIdx.x / (POINTS / WARP), step = tile_index / (ENTRIES / TILE);
    const u64 offset = u64(tile_index % (ENTRIES / TILE)) * TILE * POINTS + key_index(position);

    UNROLL
    for (u32 first = 0; first < SUBSETS * TILE; first += THREADS / WARP) {
        const u32 row = first + warp;
        const u64 entry = (u64(step) * SUBSETS + row / TILE) * ENTRIES + row % TILE;
        if (row < SUBSETS * TILE) tile[row][lane] = load(key + entry * POINTS + offset);
    }
    __syncthreads();

    for (u32 first = warp * BATCH; first < count; first += THREADS / WARP * BATCH) {
        Complex sums[BATCH][TILE];
        const u32* own_powers[BATCH];
        UNROLL
        for (u32 i = 0; i < BATCH; i++) {
            const u64 index = min(first + i, count - 1);
            own_powers[i] = powers + (index * steps + step) * (SUBSETS - 1) + index;
            UNROLL
            for (u32 entry = 0; entry < TILE; entry++) sums[i][entry] = tile[entry][lane];
        }
        UNROLL
        for (u32 subset = 1; subset < SUBSETS; subset++) {
            UNROLL
            for (u32 i = 0; i < BATCH; i++) {
                const u32 power = load(own_powers[i] + subset - 1);
                const Complex monomial = monomial_at(unit_roots, position, power);
                UNROLL
                for (u32 entry = 0; entry < TILE; entry++) {
                    sums[i][entry] =
                        multiply_add(tile[subset * TILE + entry][lane], monomial, sums[i][entry]);
                }
            }
        }
        UNROLL
        for (u32 i = 0; i < BATCH; i++) {
            Complex* bundle = bundles + (u64(first + i) * steps + step) * ENTRIES * POINTS + offset;
            UNROLL
            for (u32 entry = 0; entry < TILE; entry++) {
                if (first + i < count) bundle[entry * POINTS] = sums[i][entry];
            }
        }
    }
}
