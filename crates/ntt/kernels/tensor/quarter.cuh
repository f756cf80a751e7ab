// Arithmetic of a 256-bit field on the int8 tensor cores.
//
// Four adjacent lanes share an element, as x = q0 + q1 2^64 + q2 2^128 + q3 2^192. Each *quarter* q
// is a signed integer of 96 bits, so sums need no reduction, and no carry passes between lanes.
//
// Multiplying by a constant w is linear in the 48 bytes of the quarters. It is therefore a product
// with a matrix of 48 x 32 bytes, whose rows are w times each byte's weight, modulo p. One warp
// multiplies 16 elements at once. Each lane gets eight columns of sums, which add up to its quarter
// of the product. That quarter is below 2^78, and the product below 2^14 p.
#pragma once

#include "limbwise/field.cuh"
#include "limbwise/loose.cuh"
#include "limbwise/warps.cuh"

namespace limbwise {

constexpr u32 QUARTERS = 4, QUARTER_WORDS = 3;
static_assert(Field::Modulus::N == 2 * QUARTERS && Field::Modulus::SPARE_BITS < 32,
              "every quarter holds two words of the modulus");

using Value = Loose<Field>;

// A quarter must stay within 2^88 in magnitude, so that its top byte is only a sign.
using Quarter = Limbs<QUARTER_WORDS>;

// A lane's quarters of two of its warp's 16 elements: numbers g and g + 8, for lane 4g + t.
struct Quarters {
    Quarter of[2];

    friend DEVICE Quarters operator+(Quarters a, const Quarters& b) {
        add_to(a.of[0], b.of[0]), add_to(a.of[1], b.of[1]);
        return a;
    }
    friend DEVICE Quarters operator-(Quarters a, const Quarters& b) {
        subtract_from(a.of[0], b.of[0]), subtract_from(a.of[1], b.of[1]);
        return a;
    }
};

// The matrix of a constant factor, as the fragments that the lanes of a warp give to the MMAs.
struct Matrix {
    uint4 fragments[QUARTER_WORDS][WARP];

    // Writes the four rows for the bytes of one word of one quarter.
    DEVICE void fill(const Field& factor, u32 quarter, u32 word) {
        const Field byte_base = Field::one().mul_small(256);
        Field weighted = factor * byte_base.pow(8 * quarter + 4 * word);
        NO_UNROLL
        for (u32 byte = 0; byte < 4; byte++, weighted *= byte_base) {
            // The MMA reads a negative quarter's top byte as 255, where it should count as -1.
            if (word == 2 && byte == 3) weighted *= (Field::one() - byte_base).inverse();
            const Field::Integer row = weighted.to_integer();
            NO_UNROLL
            for (u32 column = 0; column < sizeof(row); column++) {
                const u32 mma = column % 8 / 2, lane = 4 * (column / 8 * 2 + column % 2) + quarter;
                const u32 place = word < 2 ? 2 * mma + word : 8 + mma;
                auto* bytes = reinterpret_cast<unsigned char*>(&fragments[place / 4][lane]);
                bytes[place % 4 * 4 + byte] = row.digit(8 * column, 8);
            }
        }
    }
};

// A lane's part of a `Matrix`, in registers.
class Factor {
  public:
    DEVICE explicit Factor(const Matrix& matrix) {
        const u32 lane = threadIdx.x % WARP;
        const uint4 a = matrix.fragments[0][lane], b = matrix.fragments[1][lane];
        const uint4 c = matrix.fragments[2][lane];
        low[0] = {a.x, a.y}, low[1] = {a.z, a.w}, low[2] = {b.x, b.y}, low[3] = {b.z, b.w};
        top[0] = c.x, top[1] = c.y, top[2] = c.z, top[3] = c.w;
    }

    // All lanes of the warp must call this, with the same matrix.
    DEVICE Quarters operator*(const Quarters& x) const {
        const auto& [a, b] = x.of;
        // Each MMA gives a lane two adjacent columns of both elements.
        u32 pairs[2][4];
        UNROLL
        for (u32 mma = 0; mma < 4; mma++) {
            int sums[4] = {};
            mma_int8<Bytes::Unsigned>(sums, {a[0], b[0], a[1], b[1]}, low[mma]);
            half_mma_int8(sums, {a[2], b[2]}, top[mma]);
            pairs[0][mma] = sums[0] + sums[1] * 256, pairs[1][mma] = sums[2] + sums[3] * 256;
        }
        return {carried(pairs[0]), carried(pairs[1])};
    }

  private:
    // Adds up four integers that lie 16 bits apart.
    static DEVICE Quarter carried(const u32 (&pairs)[4]) {
        Quarter sum = {pairs[0], pairs[2]};
        // In this form, ptxas fuses the first and the last shift into LEA instructions.
        add_to(sum,
               Quarter{pairs[1] << 16, __funnelshift_l(pairs[1], pairs[3], 16), pairs[3] >> 16});
        return sum;
    }

    uint2 low[4];
    u32 top[4];
};

// All quarters of an element, in one thread. As an integer, it must be within 2^20 p in magnitude.
struct Gathered {
    Quarter of[QUARTERS];

    DEVICE Value reduced() const {
        using M = Field::Modulus;
        constexpr int WORDS = M::N + 1;
        Limbs<WORDS> x = {}, tops = {};
        int sign = 0;
        UNROLL
        for (u32 i = 0; i < QUARTERS; i++) {
            x[2 * i] = of[i][0], x[2 * i + 1] = of[i][1];
            tops[2 * i] = of[i][2] + sign, tops[2 * i + 1] = sign = int(tops[2 * i]) >> 31;
        }
        add_to<2>(x, tops);
        add_to(x, M::multiple<1 << 20>().window<WORDS>());

        // This Barrett estimate of x / p is too small by less than 1 + 2^-6.
        const u32 quotient = u64(x.window<1>(M::BITS - 8)[0]) * M::reciprocal()[M::N - 1] >> 39;
        constexpr int REST = Value::LAZY ? M::N : WORDS;
        Columns<REST> columns = {{x.window<REST>()}};
        columns.add_row(M::negated<REST>(), 0, quotient, 0, false);
        const Limbs<REST> rest = columns.total();
        return {(Value::LAZY ? rest : reduce_once(rest, M::p())).window<M::N>()};
    }
};

}  // namespace limbwise
