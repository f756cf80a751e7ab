// Unkeyed Blake2s with 32 bytes of output, on messages of whole 32-bit words: Aumasson, Neves,
// Wilcox-O'Hearn and Winnerlein, "BLAKE2: simpler, smaller, fast as MD5" (2013), and RFC 7693.
#pragma once

#include "limbwise/blake.cuh"
#include "limbwise/m31.cuh"
#include "limbwise/stwo_nonce.cuh"

namespace limbwise {

// With `Reduced`, each word of a digest is taken modulo 2^31 - 1.
template <bool Reduced>
struct Blake2s {
    using Element = u32;
    using Digest = blake::Digest;
    using Seed = Digest;

    Digest state;

    static DEVICE Blake2s start() {
        Blake2s hasher = {blake::initial_vector()};
        // The parameter block sets a depth and a fan-out of 1, no key, and 32 bytes of output.
        hasher.state.words[0] ^= 0x01010020;
        return hasher;
    }

    static DEVICE u32 blocks(u32 words) { return max((words + 15) / 16, 1u); }

    // Absorbs block `index` of a message of `words` words. Words past the end must be zero.
    DEVICE void absorb(const u32 (&block)[16], u32 index, u32 words) {
        const bool last = index + 1 == blocks(words);
        u32 v[16];
        UNROLL
        for (int i = 0; i < 8; i++)
            v[i] = state.words[i], v[8 + i] = blake::initial_vector().words[i];
        v[12] ^= last ? 4 * words : 64 * (index + 1);
        v[14] ^= last ? ~0u : 0;

        blake::round<0x0123456789abcdef>(v, block);
        blake::round<0xea489fd61c02b753>(v, block);
        blake::round<0xb8c052fdae367194>(v, block);
        blake::round<0x7931dcbe265a40f8>(v, block);
        blake::round<0x905724afe1bc683d>(v, block);
        blake::round<0x2c6a0b834d75fe19>(v, block);
        blake::round<0xc51fed4a0763928b>(v, block);
        blake::round<0xdb7ec13950f4862a>(v, block);
        blake::round<0x6fe9b308c2d714a5>(v, block);
        blake::round<0xa2847615fb9e3cd0>(v, block);

        UNROLL
        for (int i = 0; i < 8; i++) state.words[i] ^= v[i] ^ v[8 + i];
    }

    // Absorbs two digests as block 0.
    DEVICE void absorb_children(const Digest& left, const Digest& right, u32 words) {
        u32 block[16];
        UNROLL
        for (int i = 0; i < 8; i++) block[i] = left.words[i], block[8 + i] = right.words[i];
        absorb(block, 0, words);
    }

    DEVICE Digest finish() const {
        Digest digest = state;
        UNROLL
        for (u32& word : digest.words) word = Reduced ? M31::from_word(word).value : word;
        return digest;
    }

    static DEVICE Digest compress(const Digest& left, const Digest& right) {
        Blake2s hasher = start();
        hasher.absorb_children(left, right, 16);
        return hasher.finish();
    }

    // Returns the first word of the hash of the seed's 32 bytes and the nonce's 8 bytes.
    static DEVICE u32 work(const Seed& seed, u64 candidate, u32 low_bits) {
        const StwoNonce nonce(candidate, low_bits);
        Blake2s hasher = start();
        hasher.absorb_children(seed, {nonce.low, nonce.high}, 10);
        return hasher.finish().words[0];
    }
};

}  // namespace limbwise
