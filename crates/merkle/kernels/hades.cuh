// The Hades permutation of three felts.
//
// p = 1 + (2^59 + 17) 2^192 leaves five bits of eight words spare, so values are reduced only
// loosely. They are in Montgomery's form, and between rounds they may be negative, in two's
// complement. Each key has 6p added, which makes up for that.
#pragma once

#include "limbwise/field.cuh"

namespace limbwise::hades {

using Integer = Field::Integer;
static_assert(KEY_OFFSET == 6, "the bounds below");

// Three for a full round and one for a partial one. `hades.rs` derives them.
__constant__ Integer round_keys[] = {ROUND_KEYS};

// The two words of p above its zeros.
constexpr u32 LOW = Field::Modulus::p()[6], HIGH = Field::Modulus::p()[7];

DEVICE Integer operator+(Integer a, const Integer& b) { return add_to(a, b), a; }
DEVICE Integer operator-(Integer a, const Integer& b) { return subtract_from(a, b), a; }
DEVICE Integer twice(const Integer& a) { return a.window<8>(-1); }
DEVICE Integer multiple_of_p(u32 n) { return {n, 0, 0, 0, 0, 0, n * LOW, n * HIGH}; }

// From any eight words to below 2p.
DEVICE Integer shrunk(const Integer& x) { return x - multiple_of_p(max(x[7] / HIGH, 1u) - 1); }

// x / 2^256, in (0, x / 2^256 + p]. It subtracts m p, where m = x / p modulo 2^256. As p is 1
// modulo 2^192, six words of m are those of x, and m p takes two products a word.
DEVICE Integer reduced(const Limbs<16>& x) {
    // The assembler would turn a visible power of two into shifts, on the busier pipe.
    const u32 low = opaque<LOW>, high = opaque<HIGH>;
    const auto pair = [](u32 low, u32 high) { return u64(high) << 32 | low; };
    const u64 top = pair(x[6], x[7]) - pair(x[0], x[1]) * pair(low, high);
    const Limbs<10> m = {0, x[0], x[1], x[2], x[3], x[4], x[5], u32(top), u32(top >> 32), 0};

    // Two products fit two words, so the even columns lie end to end, and so do the odd ones.
    Limbs<10> columns[2] = {}, result = x.window<10>(192);
    UNROLL
    for (int i = 0; i < 9; i++) {
        const u64 column = u64(m[i + 1]) * low + u64(m[i]) * high;
        columns[i % 2][i] = column, columns[i % 2][i + 1] = column >> 32;
    }
    subtract_from(result, columns[0]), subtract_from(result, columns[1]);
    return result.window<8>(64) + multiple_of_p(1);
}

// From below 2p to below 1.1p, and from below 11p to below 3p.
DEVICE Integer cube(const Integer& x) {
    return reduced(low_product<16>(reduced(square_product(x)), x));
}

// The matrix is ((3, 1, 1), (1, -1, 1), (1, 1, -2)).
DEVICE void permute(Field (&state)[3]) {
    Integer a = state[0].limbs, b = state[1].limbs, c = state[2].limbs;
    const Integer* key = round_keys;
    NO_UNROLL
    for (u32 full = 0; full < FULL_ROUNDS; full++) {
        if (full == FULL_ROUNDS / 2) {
            // Partial rounds keep a, below 6p, and a + b, below 4p.
            Integer sum = shrunk(a + b);
            NO_UNROLL
            for (u32 partial = 0; partial < PARTIAL_ROUNDS; partial++) {
                const Integer cubed = cube(c + *key++), half_sum = shrunk(twice(a) + cubed);
                c = sum - twice(cubed), a = sum + half_sum, sum = twice(half_sum);
            }
            b = sum - a;
        }
        const auto cube_with_key = [&](const Integer& x) { return cube(shrunk(x + *key++)); };
        const Integer x = cube_with_key(a), y = cube_with_key(b), z = cube_with_key(c);
        const Integer sum = x + y, outer = x + z;
        a = sum + x + outer, b = outer - y, c = sum - twice(z);
    }
    const auto tight = [](const Integer& x) {
        return Field{reduce_once(shrunk(x + multiple_of_p(KEY_OFFSET)), multiple_of_p(1))};
    };
    state[0] = tight(a), state[1] = tight(b), state[2] = tight(c);
}

}  // namespace limbwise::hades
