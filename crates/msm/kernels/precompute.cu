// Builds the table of each window after the first, which holds 2^width times the table before it.
// There is one thread for each of the `len` bases.
#include "limbwise/curve.cuh"

using namespace limbwise;

KERNEL(THREADS)
fill_tables(Affine* tables,  // [windows][len]
            u32 windows, u32 width, u64 len) {
    const u64 i = thread_index();
    if (i >= len) return;
    Affine base = tables[i];
    NO_UNROLL
    for (u32 window = 1; window < windows; window++) {
        Xyzz point = Xyzz::from(base);
        NO_UNROLL
        for (u32 bit = 0; bit < width; bit++) point.double_in_place();
        // The inverse of zero is zero, which keeps infinity at (0, 0).
        const Coordinate inverse = (point.zz * point.zzz).inverse();
        base = {reduced(point.x * point.zzz * inverse), reduced(point.y * point.zz * inverse)};
        tables[window * len + i] = base;
    }
}
