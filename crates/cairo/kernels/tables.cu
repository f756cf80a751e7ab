// The main columns of the tables that hold a program's values and instructions. Their
// multiplicities are counted later, and start at zero.
#include "row.cuh"

using namespace limbwise;

// `memory_id_to_big` if `big_values` is not null, and otherwise `memory_id_to_small`. The rows
// after the first `count` are zeros.
KERNEL(THREADS)
write_values(u32* trace, u32 log_size, u32 width, const Felt* big_values,
             const SmallValue* small_values, u32 count) {
    Row r = {trace, u32(thread_index()), log_size, width};
    if (r.row >> log_size) return;
    if (big_values) {
        r.put_limbs<FELT_LIMBS>(r.row < count ? load(big_values + r.row) : Felt{});
    } else {
        r.put_limbs<8>(r.row < count ? load(small_values + r.row).widened() : Felt{});
    }
    r.put(0);
}

// `verify_instruction`. The rows after the first `count` repeat the first.
KERNEL(THREADS)
write_instructions(u32* trace, u32 log_size, u32 width, const u32* pcs, u32 count, const u32* ids,
                   const Felt* big_values, const SmallValue* small_values, u32 id_count,
                   u32 big_count, u32 small_count) {
    Row r = {trace, u32(thread_index()), log_size, width};
    if (r.row >> log_size) return;
    const Memory memory = {ids, big_values, small_values, id_count, big_count, small_count};
    const u32 pc = pcs[r.row < count ? r.row : 0], id = memory.id(pc);
    const Felt word = memory.value(id);
    r.put(pc);
    UNROLL
    for (u32 offset = 0; offset < 3; offset++) r.put(word.bits(16 * offset, 16));
    // The flags begin within limb 5, and limb 7 is the opcode extension.
    r.put(word.limb(5) & ~7u), r.put(word.limb(6)), r.put(word.limb(7));
    // The offsets again, cut wherever an offset or a limb ends.
    constexpr u32 CUTS[] = {0, 9, 16, 18, 27, 32, 36, 45, 48};
    UNROLL
    for (u32 i = 0; i < 8; i++) r.put(word.bits(CUTS[i], CUTS[i + 1] - CUTS[i]));
    r.put(id), r.put(0);
}
