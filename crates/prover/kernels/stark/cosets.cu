// The parts of a STARK that need the points of a multiplicative coset: selectors, barycentric
// weights, and the denominators of DEEP quotients. Each kernel has one thread for each row.
#include "limbwise/extension.cuh"

using namespace limbwise;

// Returns the point of a row of the coset of 2^log_size points, in bit-reversed order.
DEVICE Base point_of(u32 row, Base shift, Base root, u32 log_size) {
    return shift * root.pow(u64(__brev(row)) << log_size >> 32);
}

// Writes three columns. The trace has 2^log_height rows, and the point of its last row is `last`.
KERNEL(THREADS)
selectors(Base* columns, Base last, u32 log_height, Base shift, Base root, u32 log_size) {
    const u64 row = thread_index(), rows = 1ull << log_size;
    if (row >= rows) return;
    const Base x = point_of(row, shift, root, log_size), one = Base::one();
    const Base cofactor = (x.pow(1ull << log_height) - one) * ((x - one) * (x - last)).inverse();
    columns[row] = cofactor * (x - last);
    columns[rows + row] = cofactor * (x - one);
    columns[2 * rows + row] = x - last;
}

// Writes scale * x / (point - x) for each point x of the coset.
KERNEL(THREADS)
barycentric_weights(Field* weights, Field point, Field scale, Base shift, Base root, u32 log_size) {
    const u32 row = thread_index();
    if (row >> log_size) return;
    const Base x = point_of(row, shift, root, log_size);
    weights[row] = scale * x * (point - x).inverse();
}

// Adds one quotient for each of `points` poles, with a single inversion. `partials` lists the
// coordinate columns of `count` partial numerators. Each pole has `2 + count` entries in `poles`:
// its point z, a constant c, and a weight w for each partial numerator N. Its quotient is (c - sum
// of w N) / (z - x).
KERNEL(THREADS)
add_quotients(ExtensionOut sums, const Base* const* partials, u32 count, const Field* poles,
              u32 points, Base shift, Base root, u32 log_size) {
    const u32 row = thread_index();
    if (row >> log_size) return;
    const Base x = point_of(row, shift, root, log_size);
    Field numerator = {}, denominator = Field::one();
    for (const Field* pole = poles; pole < poles + u64(points) * (2 + count); pole += 2 + count) {
        Field difference = pole[1];
        for (u32 i = 0; i < count; i++) {
            if (pole[2 + i].is_zero()) continue;
            const Base* const* columns = partials + Field::DEGREE * i;
            difference -=
                pole[2 + i] * Field::from_coordinates([&](int k) { return columns[k][row]; });
        }
        numerator = numerator * (pole[0] - x) + difference * denominator;
        denominator *= pole[0] - x;
    }
    sums.set(row, sums[row] + numerator * denominator.inverse());
}
