// Unkeyed BLAKE3 with 32 bytes of output, on rows of field elements: O'Connor, Aumasson, Neves and
// Wilcox-O'Hearn, "BLAKE3: one function, fast everywhere" (2020).
#pragma once

#include "limbwise/blake.cuh"
#include "limbwise/serialized.cuh"

namespace limbwise {

// A row has up to 2^Depth chunks of 16 blocks, which BLAKE3 hashes as a binary tree.
template <u32 Depth>
struct Blake3 {
    using Element = Field;
    using Digest = blake::Digest;
    using Seed = Digest;

    static constexpr u32 RATE = 64 / sizeof(Field);

    Digest chaining;
    // The roots of the complete subtrees so far, one for each set bit in the number of chunks.
    Digest subtrees[Depth];

    static DEVICE Blake3 start() {
        // Short rows never use the subtrees, so they are not worth clearing.
        Blake3 hasher;
        hasher.chaining = blake::initial_vector();
        return hasher;
    }

    static DEVICE u32 blocks(u32 length) { return max((length + RATE - 1) / RATE, 1u); }

    DEVICE void absorb(const Field (&elements)[RATE], u32 index, u32 length) {
        u32 block[16];
        UNROLL
        for (u32 i = 0; i < 16; i++) block[i] = serialized::word(elements, i);
        const u32 chunk = index / 16;
        const bool last = index + 1 == blocks(length), ends_chunk = last || index % 16 == 15;
        const u32 flags = (index % 16 ? 0 : CHUNK_START) | (ends_chunk ? CHUNK_END : 0) |
                          (last && chunk == 0 ? ROOT : 0);
        const u32 bytes = last ? (length - RATE * index) * sizeof(Field) : 64;
        chaining = compress_block(chaining, block, chunk, bytes, flags);
        if (ends_chunk) merge(chunk, last);
    }

    DEVICE Digest finish() const { return chaining; }

    static DEVICE Digest compress(const Digest& left, const Digest& right) {
        return compress_pair(left, right, 64, WHOLE_MESSAGE);
    }

    static DEVICE u32 work(const Seed& seed, u64 candidate, u32) {
        const u64 nonce = serialized::nonce(candidate);
        const Digest digest =
            compress_pair(seed, {u32(nonce), u32(nonce >> 32)}, 32 + sizeof(Field), WHOLE_MESSAGE);
        return serialized::first_sample(digest.words[7]);
    }

  private:
    static constexpr u32 CHUNK_START = 1, CHUNK_END = 2, PARENT = 4, ROOT = 8;
    static constexpr u32 WHOLE_MESSAGE = CHUNK_START | CHUNK_END | ROOT;

    // Joins a finished chunk with the subtrees that it completes. The last chunk completes them
    // all.
    DEVICE void merge(u32 chunk, bool last) {
        u32 depth = __popc(chunk);
        NO_UNROLL
        for (u32 rest = chunk; last ? depth > 0 : rest % 2; rest /= 2) {
            depth--;
            const u32 flags = last && depth == 0 ? PARENT | ROOT : PARENT;
            chaining = compress_pair(subtrees[depth % Depth], chaining, 64, flags);
        }
        if (!last) subtrees[depth % Depth] = chaining, chaining = blake::initial_vector();
    }

    static DEVICE Digest compress_pair(const Digest& left, const Digest& right, u32 bytes,
                                       u32 flags) {
        u32 block[16];
        UNROLL
        for (int i = 0; i < 8; i++) block[i] = left.words[i], block[8 + i] = right.words[i];
        return compress_block(blake::initial_vector(), block, 0, bytes, flags);
    }

    static DEVICE Digest compress_block(Digest state, const u32 (&block)[16], u32 chunk, u32 bytes,
                                        u32 flags) {
        u32 v[16];
        UNROLL
        for (int i = 0; i < 8; i++)
            v[i] = state.words[i], v[8 + i] = blake::initial_vector().words[i];
        v[12] = chunk, v[13] = 0, v[14] = bytes, v[15] = flags;

        blake::round<0x0123456789abcdef>(v, block);
        blake::round<0x263a704d1bc59ef8>(v, block);
        blake::round<0x34acd27e6590bf81>(v, block);
        blake::round<0xa7c9e3df40b25816>(v, block);
        blake::round<0xcd9bfae872530164>(v, block);
        blake::round<0x9eb58cf1d30a2647>(v, block);
        blake::round<0xbf501986ea2c347d>(v, block);

        UNROLL
        for (int i = 0; i < 8; i++) state.words[i] = v[i] ^ v[8 + i];
        return state;
    }
};

}  // namespace limbwise
