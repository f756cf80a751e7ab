// Step 5 on the device, for callers that must not synchronise: Horner's rule over the bit sums of
// `reduce.cu`. Each of the `len` MSM results gets one thread. The work is serial, and takes
// milliseconds.
#include "limbwise/outlined_sum.cuh"

using namespace limbwise;

// The point (x / z, y / z). Infinity is (0, 1, 0).
struct Homogeneous {
    Coordinate x, y, z;
};

struct Shape {
    u32 sets, width;
};

// Each bucket set has `width` sums: its total, then one sum per bit of the bucket index. A set's
// weight is 2^width times that of the previous set.
DEVICE Xyzz horner(const Xyzz* sums, Shape shape) {
    Xyzz sum = {};
    NO_UNROLL
    for (u32 set = shape.sets; set-- > 0;) {
        const Xyzz* own = sums + set * shape.width;
        sum = outlined_sum(sum, sum);
        NO_UNROLL
        for (u32 bit = shape.width - 1; bit > 0; bit--)
            sum = outlined_sum(outlined_sum(sum, sum), own[bit]);
        sum = outlined_sum(sum, own[0]);
    }
    return sum;
}

KERNEL(THREADS)
finish(Homogeneous* points,
       const u32* first_pieces,  // [len + 1]
       const Xyzz* const* pieces, const Shape* shapes, u64 len) {
    const u64 i = thread_index();
    if (i >= len) return;
    Xyzz sum = {};
    NO_UNROLL
    for (u32 piece = first_pieces[i]; piece < first_pieces[i + 1]; piece++)
        sum = outlined_sum(sum, horner(pieces[piece], shapes[piece]));
    points[i] = sum.is_infinity() ? Homogeneous{{}, Coordinate::one(), {}}
                                  : Homogeneous{reduced(sum.x * sum.zzz), reduced(sum.y * sum.zz),
                                                reduced(sum.zz * sum.zzz)};
}
