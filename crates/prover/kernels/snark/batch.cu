// The kernels that form a batch of `count` vectors, and combine it. A batch is a row-major matrix
// with one column for each proof. There is one thread for each of its `len` elements.
#include "limbwise/field.cuh"

using namespace limbwise;

// Mirrors `Group` in `witnesses.rs`: 32 consecutive values of one witness.
struct Group {
    u32 ones, wide;
    // The position of the group's first wide value in the list of all.
    u32 first_wide;
};

// Forms a batch from witnesses that follow one another. If `groups` is null, every value is wide.
KERNEL(THREADS)
unpack(Field* batch,
       const Group* groups,  // [count][rows / 32, rounded up]
       const Field* wide, u32 count, u64 len) {
    const u64 i = thread_index(), rows = len / count, row = i / count, column = i % count;
    if (i >= len) return;
    if (!groups) {
        batch[i] = wide[column * rows + row];
        return;
    }
    const Group group = groups[column * ((rows + 31) / 32) + row / 32];
    const u32 bit = 1u << row % 32;
    batch[i] = group.wide & bit ? Field(wide[group.first_wide + __popc(group.wide & (bit - 1))])
                                : select(group.ones & bit, Field::one(), Field::zero());
}

// Adds a multiple of `other` to each column, with the column's own factor. `other` has
// `other_count` columns: as many as the batch, or one for all.
KERNEL(THREADS)
add_multiples(Field* batch, const Field* other, const Field* factors, u32 count, u32 other_count,
              u64 len) {
    const u64 i = thread_index(), row = i / count;
    if (i < len) batch[i] += Field(factors[i % count]) * Field(other[other_count == 1 ? row : i]);
}
