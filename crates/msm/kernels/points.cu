// Scalar multiplications of many points, and the FFT over points. Each thread does one scalar
// multiplication. That is thousands of field products, so neither the layout of memory nor an
// inversion for each result matters.
#include "limbwise/outlined_sum.cuh"
#include "limbwise/scalar.cuh"

using namespace limbwise;

template <class Point>
DEVICE Point with_sign_of(int digit, Point point) {
    point.y = negated_if(digit < 0, point.y);
    return point;
}

// Multiplies by fixed windows, with signed digits. The lanes of a warp then double and add at the
// same steps, which they would not with sliding windows. A short scalar takes only its own digits.
OUTLINED Xyzz outlined_multiple(Xyzz point, Digits<WINDOW> digits) {
    constexpr u32 MAX = Digits<WINDOW>::MAX;
    const u32 count = digits.count();
    if (count == 0) return {};

    Xyzz table[MAX];
    table[0] = point;
    const u32 needed = count == 1 ? magnitude(digits[0]) : MAX;
    NO_UNROLL
    for (u32 k = 1; k < needed; k++) table[k] = outlined_sum(table[k - 1], point);

    Xyzz sum = {};
    NO_UNROLL
    for (u32 window = count - 1;; window--) {
        if (const int digit = digits[window])
            sum = outlined_sum(sum, with_sign_of(digit, table[magnitude(digit) - 1]));
        if (window == 0) return sum;
        NO_UNROLL
        for (u32 bit = 0; bit < WINDOW; bit++) sum.double_in_place();
    }
}

// As zz^3 = zzz^2, the inverse of zz is (zz / zzz)^2.
OUTLINED Affine outlined_affine(Xyzz point) {
    if (point.is_infinity()) return {};
    const Coordinate inverse = point.zzz.inverse();
    return {reduced(point.x * (point.zz * inverse).square()), reduced(point.y * inverse)};
}

// With `reversed_bits` other than zero, this also applies the bit-reversal permutation.
KERNEL(THREADS) from_affine(Xyzz* points, const Affine* affine, u32 reversed_bits, u64 len) {
    const u64 i = thread_index();
    if (i >= len) return;
    points[i] = Xyzz::from(Affine(affine[reversed_bits ? __brevll(i) >> (64 - reversed_bits) : i]));
}

KERNEL(THREADS) to_affine(Affine* affine, const Xyzz* points, u64 len) {
    if (const u64 i = thread_index(); i < len) affine[i] = outlined_affine(points[i]);
}

// With a `stride` of zero, all points share the first scalar.
KERNEL(THREADS) multiply(Affine* points, const u32* magnitudes, u64 stride, u64 len) {
    const u64 i = thread_index();
    if (i >= len) return;
    const Xyzz point = Xyzz::from(Affine(points[i]));
    points[i] = outlined_affine(outlined_multiple(point, {magnitudes, i * stride}));
}

KERNEL(THREADS)
multiply_terms(Xyzz* products, const Affine* points, const u32* magnitudes, u64 len) {
    const u64 i = thread_index();
    if (i >= len) return;
    products[i] = outlined_multiple(Xyzz::from(Affine(points[i])), {magnitudes, i});
}

// Fixed-base multiplication needs no doubling, because each window has its own table.
KERNEL(THREADS)
multiply_fixed_base(Affine* points,
                    const Affine* tables,  // [windows][MAX]: k + 1 times the window's weight
                    const u32* magnitudes, u64 len) {
    const u64 i = thread_index();
    if (i >= len) return;
    const Digits<FIXED_BASE_WINDOW> digits(magnitudes, i);
    Xyzz sum = {};
    NO_UNROLL
    for (u32 window = digits.count(); window-- > 0;) {
        if (const int digit = digits[window])
            sum += with_sign_of(digit, tables[window * digits.MAX + magnitude(digit) - 1]);
    }
    points[i] = outlined_affine(sum);
}

// One layer of a decimation-in-time FFT, with a thread for each butterfly. The layer has
// 2^log_blocks blocks of 2 * half points. Neighbouring threads take the same twiddle in different
// blocks, so whole warps skip the twiddle 1.
KERNEL(THREADS)
butterflies(Xyzz* points,
            const u32* twiddles,  // the first half of the powers of the root
            u64 half, u32 log_blocks) {
    const u64 position = thread_index() >> log_blocks, twiddle = position << log_blocks;
    if (position >= half) return;
    Xyzz* low = points + (thread_index() - twiddle) * 2 * half + position;
    const Xyzz product = outlined_multiple(low[half], {twiddles, twiddle});
    low[half] = outlined_sum(*low, with_sign_of(-1, product));
    *low = outlined_sum(*low, product);
}
