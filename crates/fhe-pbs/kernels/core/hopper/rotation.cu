// The blind rotation of `../rotation.cu`, tuned for Hopper. Each step's GGSW ciphertext is copied
// to shared memory asynchronously, while the previous step finishes. A team of four warps takes one
// ciphertext through all steps.
//
// Under a classic key, a thread block has up to TEAMS teams, which share each copy and otherwise
// run independently. Under a multi-bit key it has one team, whose accumulator stays in registers.
#include "core/hopper/accumulator.cuh"
#include "core/hopper/batch.cuh"

using namespace limbwise;

constexpr u32 THREADS = TEAMS * TEAM;
constexpr bool CLASSIC = GROUP == 1;

struct Shared {
    Complex ggsw[GGSW], spectra[TEAMS * POLYS * POINTS];
    uint2 accumulators[CLASSIC ? TEAMS * POLYS * POINTS : 2];
    BulkCopy bulk_copy;
    u32 teams_done;
};
static_assert(sizeof(Shared) <= SHARED_BYTES, "as Rust sized it");

// Waits until the key bundles of a step are complete. Each poll of `progress` stalls the team, so
// one poll covers STEPS_PER_POLL steps.
DEVICE void await_bundles(const u32* progress, u32 steps, u32 count, u32 step) {
    if (step % STEPS_PER_POLL > 0) return;
    const u32 pieces = min(steps - step, u32(STEPS_PER_POLL)) * mma_batches(count) * PIECES;
    while (load_acquire(progress + step / STEPS_PER_POLL) < pieces) {
    }
    BulkCopy::fence_global();
}

// `ggsws` is a classic key, or the key bundles of each ciphertext. If `make_key_bundles` may still
// be running, `progress` points to its counters, and otherwise it is null.
KERNEL(THREADS, 1)
blind_rotate(u64* outputs, const Job* jobs, const u64* tables, Layout layout, const u32* powers,
             const Complex* ggsws, u32 steps, const TeamRoots* roots, const u32* progress,
             u32 count) {
    Shared& shared = *shared_memory<Shared>();
    const BlockRange range(count);
    const u32 team = TEAMS == 1 ? 0 : threadIdx.x / TEAM, index = range.first + team;
    if (!CLASSIC) ggsws += u64(index) * steps * GGSW;
    const auto fetch = [&](u32 step) {
        if (!CLASSIC && progress) await_bundles(progress, steps, count, step);
        shared.bulk_copy.start(shared.ggsw, ggsws + u64(step) * GGSW, sizeof(shared.ggsw));
    };
    if (threadIdx.x == 0) {
        shared.teams_done = 0;
        shared.bulk_copy.init();
        fetch(0);
    }
    __syncthreads();
    if (team >= range.len) return;

    const Column column(roots);
    const Leaf leaf(roots);
    const Accumulator pairs(shared.accumulators, team * POLYS + column.poly, column.first);
    powers = powers_of(powers, steps, index);
    Column::Words accumulator, difference;
    start(column, accumulator,
          RotatedLut(tables, layout.log_box, jobs[index], powers[steps * (SUBSETS - 1)]));
    UNROLL
    for (u32 i = 0; CLASSIC && i < RADIX; i++) pairs[i] = accumulator[i];

    u32 power = load(powers);
    NO_UNROLL
    for (u32 step = 0; step < steps; step++) {
        if constexpr (CLASSIC) {
            // Each thread reads accumulator coefficients that other threads wrote.
            sync_group<TEAM>();
            pairs.rotate_minus_one(difference, accumulator, power);
            power = load(powers + step + 1);
        }
        column.begin_forward(shared.spectra, team, CLASSIC ? difference : accumulator);
        shared.bulk_copy.wait(step);
        sync_group<TEAM>();
        leaf.multiply(shared.spectra, team, shared.ggsw);
        sync_group<TEAM>();
        // The last team to finish with this GGSW ciphertext starts the copy of the next one. No
        // fence is needed: all reads have completed, because they feed the stores before the
        // barrier.
        if (threadIdx.x % TEAM == 0 && step + 1 < steps &&
            (TEAMS == 1 || atomicInc(&shared.teams_done, range.len - 1) == range.len - 1)) {
            fetch(step + 1);
        }
        column.end_backward(shared.spectra, team, [&](u32 i, uint2 product) {
            if constexpr (CLASSIC) {
                // Reloading the accumulator here frees its registers for the twiddles in the
                // meantime.
                const uint2 before = pairs[i];
                pairs[i] = accumulator[i] = {before.x + product.x, before.y + product.y};
            } else {
                accumulator[i] = product;
            }
        });
    }
    extract(column, accumulator, outputs, jobs[index], layout.samples);
    // Later work on the stream must also find `make_key_bundles` complete.
    if (!CLASSIC) grid_dependency_sync();
}
