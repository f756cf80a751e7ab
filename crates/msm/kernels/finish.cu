// The end of step 5 on the device, for callers that must not synchronise. Each of the `len` results
// gets one thread, which adds up its pieces.
#include "limbwise/curve.cuh"

using namespace limbwise;

// The point (x / z, y / z). Infinity is (0, 1, 0).
struct Homogeneous {
    Coordinate x, y, z;
};

KERNEL(THREADS)
finish(Homogeneous* points,
       const u32* first_pieces,  // [len + 1]
       const Xyzz* const* pieces, u64 len) {
    const u64 i = thread_index();
    if (i >= len) return;
    Xyzz sum = {};
    NO_UNROLL
    for (u32 piece = first_pieces[i]; piece < first_pieces[i + 1]; piece++)
        sum += Xyzz(*pieces[piece]);
    points[i] = sum.is_infinity() ? Homogeneous{{}, Coordinate::one(), {}}
                                  : Homogeneous{reduced(sum.x * sum.zzz), reduced(sum.y * sum.zz),
                                                reduced(sum.zz * sum.zzz)};
}
