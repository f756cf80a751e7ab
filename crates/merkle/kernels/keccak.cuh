// Hashes of rows of field elements on Keccak-f[1600], with a rate of 17 lanes: Bertoni, Daemen,
// Peeters and Van Assche, "The Keccak reference" (2011).
#pragma once

#include "limbwise/serialized.cuh"

namespace limbwise {

__constant__ u64 keccak_round_constants[24] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
    0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
    0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
    0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
    0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008};

// With `Padded`, this is Ethereum's Keccak-256. Without, it is a sponge that has no padding, and
// whose blocks overwrite the state.
template <bool Padded>
struct Keccak {
    using Element = Field;
    struct alignas(16) Digest {
        u64 lanes[4];
    };
    using Seed = Digest;

    static constexpr u32 LANES = 17, RATE = 8 * LANES / sizeof(Field);

    u64 state[25];

    static DEVICE Keccak start() { return {}; }

    static DEVICE u32 blocks(u32 length) { return (length + RATE - !Padded) / RATE; }

    DEVICE void absorb(const Field (&block)[RATE], u32 index, u32 length) {
        u64 lanes[LANES];
        UNROLL
        for (u32 i = 0; i < LANES; i++)
            lanes[i] =
                u64(serialized::word(block, 2 * i + 1)) << 32 | serialized::word(block, 2 * i);
        absorb_lanes(lanes, (length - RATE * index) * sizeof(Field));
    }

    DEVICE Digest finish() const { return {state[0], state[1], state[2], state[3]}; }

    static DEVICE Digest compress(const Digest& left, const Digest& right) {
        return hash_pair(left, right, 64);
    }

    static DEVICE u32 work(const Seed& seed, u64 candidate, u32) {
        const Digest digest = hash_pair(seed, {serialized::nonce(candidate)}, 32 + sizeof(Field));
        return serialized::first_sample(digest.lanes[3] >> 32);
    }

  private:
    static DEVICE Digest hash_pair(const Digest& left, const Digest& right, u32 bytes) {
        u64 lanes[LANES] = {};
        UNROLL
        for (u32 i = 0; i < 4; i++) lanes[i] = left.lanes[i], lanes[4 + i] = right.lanes[i];
        Keccak hasher = start();
        hasher.absorb_lanes(lanes, bytes);
        return hasher.finish();
    }

    // The message has this many `bytes` left, from the start of the block.
    DEVICE void absorb_lanes(const u64 (&lanes)[LANES], u32 bytes) {
        UNROLL
        for (u32 i = 0; i < LANES; i++) {
            if constexpr (Padded) {
                state[i] ^= lanes[i] | u64(i == bytes / 8) << 8 * (bytes % 8);
            } else if (8 * i < bytes) {
                state[i] = lanes[i];
            }
        }
        if constexpr (Padded) state[LANES - 1] ^= u64(bytes < 8 * LANES) << 63;
        permute();
    }

    DEVICE void permute() {
        constexpr u32 OFFSETS[25] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                     25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};
        NO_UNROLL
        for (u32 round = 0; round < 24; round++) {
            u64 parities[5] = {}, moved[5][5];
            UNROLL
            for (u32 i = 0; i < 25; i++) parities[i % 5] ^= state[i];
            // These are the steps theta, rho and pi.
            UNROLL
            for (u32 i = 0; i < 25; i++) {
                const u32 x = i % 5, y = i / 5;
                const u64 lane =
                    state[i] ^ parities[(x + 4) % 5] ^ rotate(parities[(x + 1) % 5], 1);
                moved[(2 * x + 3 * y) % 5][y] = rotate(lane, OFFSETS[i]);
            }
            // These are chi and iota.
            UNROLL
            for (u32 i = 0; i < 25; i++) {
                const u64* row = moved[i / 5];
                state[i] = row[i % 5] ^ (~row[(i + 1) % 5] & row[(i + 2) % 5]);
            }
            state[0] ^= keccak_round_constants[round];
        }
    }

    // Rotates left by two funnel shifts.
    static DEVICE u64 rotate(u64 lane, u32 bits) {
        const u32 low = lane >> (bits & 32), high = lane >> (~bits & 32);
        return u64(__funnelshift_l(low, high, bits % 32)) << 32 |
               __funnelshift_l(high, low, bits % 32);
    }
};

}  // namespace limbwise
