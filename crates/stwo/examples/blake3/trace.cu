// Writes the main columns of the AIR in `air.rs`, with one thread for each hash. The trace is
// column-major, so the stores of a warp are coalesced.
#include "limbwise/cuda.cuh"

using namespace limbwise;

struct Row {
    u32* next_cell;
    u64 rows;

    DEVICE void put(u32 cell) { *next_cell = cell, next_cell += rows; }

    DEVICE u32 put_bytes(u32 word) {
        for (u32 shift = 0; shift < 32; shift += 8) put(word >> shift & 0xff);
        return word;
    }

    DEVICE u32 put_xor(u32 a, u32 b, u32 bytes) {
        const u32 word = put_bytes(a ^ b);
        return __funnelshift_r(word, word, 8 * bytes);
    }

    DEVICE u32 put_rotation(u32 word, u32 bits) {
        const u32 result = put_bytes(__funnelshift_l(word, word, bits));
        put((word & 0xffff) >> (16 - bits)), put(word >> (32 - bits));
        return result;
    }
};

KERNEL(128) write_hashes(u32* trace, const u32* messages, u64 rows) {
    if (thread_index() >= rows) return;
    Row row = {trace + thread_index(), rows};
    u32 message[16],
        v[16] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c,
                 0x1f83d9ab, 0x5be0cd19, 0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                 0,          0,          64,         0b1011};
    UNROLL
    for (u32 i = 0; i < 16; i++) message[i] = row.put_bytes(messages[16 * thread_index() + i]);

    NO_UNROLL
    for (u32 round = 0; round < 7; round++) {
        UNROLL
        for (u32 i = 0; i < 16; i++) {
            const u32 step = i / 2, bytes = i % 2 ? 1 : 2, bits = i % 2 ? 1 : 4;
            const auto at = [&](u32 line) { return 4 * line + (step + step / 4 * line) % 4; };
            u32 &a = v[at(0)], &b = v[at(1)], &c = v[at(2)], &d = v[at(3)];
            a = row.put_bytes(a + b + message[i]);
            d = row.put_xor(d, a, bytes);
            c = row.put_bytes(c + d);
            b = row.put_rotation(row.put_xor(b, c, bytes), bits);
        }
        constexpr u32 PERMUTATION[] = {2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
        u32 permuted[16];
        UNROLL
        for (u32 i = 0; i < 16; i++) permuted[i] = message[PERMUTATION[i]];
        UNROLL
        for (u32 i = 0; i < 16; i++) message[i] = permuted[i];
    }
    UNROLL
    for (u32 i = 0; i < 8; i++) row.put_bytes(v[i] ^ v[i + 8]);
}
