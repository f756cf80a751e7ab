// The bytes that Plonky3's hashes and challengers take for an element of a one-word field: its
// stored word, fully reduced, in little-endian order.
#pragma once

#include "limbwise/field.cuh"

namespace limbwise::serialized {

constexpr u32 WORDS = sizeof(Field) / sizeof(u32);

// Returns 32-bit word `index` of some elements. Only Goldilocks may be stored unreduced.
DEVICE u32 word(const Field* elements, u32 index) {
    const Field element = elements[index / WORDS];
    return u64(WORDS > 1 ? element.reduced().word : element.word) >> 32 * (index % WORDS);
}

// Returns the bytes of the element that a candidate of a proof of work stands for.
DEVICE u64 nonce(u64 candidate) {
    return Field::from_integer({u32(candidate), u32(candidate >> 32)}).word;
}

// A challenger takes its samples from the end of a digest, byte by byte.
DEVICE u32 first_sample(u32 last_word) {
    return last_word << 24 | (last_word & 0xff00) << 8 | (last_word >> 8 & 0xff00) |
           last_word >> 24;
}

}  // namespace limbwise::serialized
