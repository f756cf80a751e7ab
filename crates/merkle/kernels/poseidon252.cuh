// Starknet's Poseidon: a sponge of rate two.
#pragma once

#include "limbwise/hades.cuh"

namespace limbwise {

struct Poseidon252 {
    using Digest = Field;

    Field state[3];

    static DEVICE Poseidon252 start() { return {}; }

    DEVICE void absorb(const Field& first, const Field& second, u32 = 0) {
        state[0] += first, state[1] += second;
        hades::permute(state);
    }

    DEVICE Field finish() const { return state[0]; }

    static DEVICE Field parent(const Field& left, const Field& right) {
        Poseidon252 hasher = {{left, right, Field::one().doubled()}};
        hades::permute(hasher.state);
        return hasher.finish();
    }

    // Of `felt(0)` to `felt(count - 1)`.
    template <class Felts>
    static DEVICE Field hash_many(u64 count, Felts felt) {
        Poseidon252 hasher = start();
        NO_UNROLL
        for (u64 i = 0; i <= count; i += 2) hasher.absorb_padded(i, count, felt);
        return hasher.finish();
    }

    // A message of M31 words is `hash_many` of a felt for each eight.
    static DEVICE u32 blocks(u32 words) { return (words + 7) / 8 / 2 + 1; }

    DEVICE void absorb(const u32 (&block)[16], u32 index, u32 words) {
        const u32 rest = words - min(words, 16 * index);
        absorb_padded(0, (rest + 7) / 8,
                      [&](u32 i) { return packed(block + 8 * i, rest - 8 * i); });
    }

    // The lowest word of the hash of a seed and a nonce.
    static DEVICE u32 work(const Field& seed, u32 low, u32 high) {
        return parent(seed, Field::from_integer({low, high})).to_integer()[0];
    }

    // integer * 2^31 + digit.
    static DEVICE void append(Field::Integer& integer, u32 digit) {
        integer = integer.window<8>(-31);
        integer[0] |= digit;
    }

  private:
    // Felts `first` and `first + 1` of `count`, which a one and a zero follow.
    template <class Felts>
    DEVICE void absorb_padded(u64 first, u64 count, Felts felt) {
        const auto padded = [&](u64 i) {
            return i < count ? felt(i) : select(i == count, Field::one(), Field::zero());
        };
        absorb(padded(first), padded(first + 1));
    }

    // Up to eight words, the first highest. Fewer than eight are tagged with their count * 2^248.
    static DEVICE Field packed(const u32* words, u32 count) {
        Field::Integer integer = {};
        UNROLL
        for (u32 i = 0; i < 8; i++) {
            if (i < count) append(integer, words[i]);
        }
        if (count < 8) integer[7] |= count << 24;
        return Field::from_integer(integer);
    }
};

}  // namespace limbwise
