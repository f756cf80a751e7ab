// Picks the words at some positions from many arrays, with a block for each array.
#include "limbwise/cuda.cuh"

using namespace limbwise;

// An array is 2^log_groups groups of `group` words. What is picked from it goes to `first`.
struct Layout {
    u64 first, group, log_groups;
};

// Each position lies in a domain of 2^log_domain, and picks the group as far along its array.
KERNEL(THREADS)
gather(u32* picked, const u32* const* arrays, const Layout* layouts, const u32* positions,
       u64 count, u32 log_domain) {
    const auto [first, group, log_groups] = layouts[blockIdx.x];
    for (u64 i = threadIdx.x; i < count * group; i += blockDim.x) {
        const u64 index = u64(positions[i / group]) << log_groups >> log_domain;
        picked[first + i] = arrays[blockIdx.x][index * group + i % group];
    }
}
