// Torus arithmetic in words of 32 or 64 bits. A word w represents w / 2^BITS, modulo 1.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

template <class Word>
constexpr u32 BITS = 8 * sizeof(Word);

DEVICE int to_signed(u32 word) { return word; }
DEVICE long long to_signed(u64 word) { return word; }

// Rounds a word to its top `bits` bits, and returns them. Ties round up. 0 < bits < BITS.
template <class Word>
DEVICE Word top_bits(Word word, u32 bits) {
    const u32 dropped = BITS<Word> - bits;
    return (word + (Word(1) << (dropped - 1))) >> dropped;
}

template <class Word>
DEVICE Word closest_multiple(Word word, u32 bits) {
    return top_bits(word, bits) << (BITS<Word> - bits);
}

// Converts a torus element to a word of another width, rounding to the nearest.
template <class To, class From>
DEVICE To resize(From word) {
    if constexpr (BITS<To> < BITS<From>) {
        return top_bits(word, BITS<To>);
    } else {
        return To(word) << (BITS<To> - BITS<From>);
    }
}

// Returns coefficient `index` of X^power * p modulo X^size + 1.
template <class Word>
DEVICE Word times_monomial(const Word* p, u32 size, u32 power, u32 index) {
    const u32 from = index - power;
    const Word word = p[from & (size - 1)];
    return from & size ? -word : word;
}

// Returns coefficient `index` of (X^power - 1) * p modulo X^size + 1.
template <class Word>
DEVICE Word times_monomial_minus_one(const Word* p, u32 size, u32 power, u32 index) {
    return times_monomial(p, size, power, index) - p[index];
}

// Sample extraction: returns word `word` of the LWE ciphertext of a GLWE ciphertext's coefficient
// `index`.
template <class Word>
DEVICE Word extracted_word(const Word* glwe, u32 size, u32 mask_words, u32 index, u32 word) {
    const u32 power = word & (size - 1);
    return word == mask_words ? glwe[word + index]
                              : times_monomial(glwe + (word - power), size, power, index);
}

// The signed gadget decomposition of a word, rounded to a multiple of B^-levels. Digits come least
// significant first, and lie from -B/2 to B/2. So that digits have a mean of zero, a digit of B/2
// takes its sign from a bit that is effectively random: the next digit's top bit, or for the last
// digit the bit that was rounded off. `Digit` is an unsigned type with more bits than a digit.
template <class Word, class Digit = u32>
class Digits {
  public:
    DEVICE Digits(Word word, u32 base_log, u32 levels) : base_log(base_log), left(levels) {
        const u32 dropped = BITS<Word> - base_log * levels;
        const Word half_step = Word(1) << (dropped - 1), one_half = Word(1) << (BITS<Word> - 1);
        rest = to_signed(Word(word + half_step)) >> dropped;
        if (Word(word - one_half) < half_step) rest = -rest;
    }

    DEVICE auto next() {
        if (--left == 0) return to_signed(Digit(rest));
        const Digit half = Digit(1) << (base_log - 1), low = Digit(rest) & (2 * half - 1);
        rest = rest >> base_log;
        const Digit carry = low > half || (low == half && (Digit(rest) & half));
        rest = rest + carry;
        return to_signed(Digit(low - (carry << base_log)));
    }

  private:
    u32 base_log, left;
    decltype(to_signed(Word())) rest;
};

// Prepares an FFT product for a decomposition of its top `bits` bits.
//
// A product is around 2^26 turns of the torus, so its double has few bits below the decomposed
// ones, and often lies exactly halfway between two representable values. Rounding all those ties up
// would be a bias, which a binary key sums over its N/2 ones instead of averaging it out. This
// function makes ties round to even.
template <class Word>
DEVICE Word break_tie(Word word, u32 bits) {
    const Word half_step = Word(1) << (BITS<Word> - bits - 1);
    return word - Word((word & ((half_step << 2) - 1)) == half_step);
}

// Adding this constant rounds a double to an integer, and leaves a small integer in the low word of
// the sum.
constexpr double ROUNDER = 0x1.8p52;

// Converts exactly with one addition, where a conversion instruction would take four times as long.
DEVICE double to_double(int value) {
    return __hiloint2double(0x43300000, value ^ 0x80000000) - (0x1p52 + 0x1p31);
}

// Reduces a real number below 2^51 modulo 1, and rounds it to the nearest word.
template <class Word>
DEVICE Word to_torus(double real) {
    const double whole = real + ROUNDER;
    if constexpr (BITS<Word> == 32) {
        return __double2loint(real + ((ROUNDER + ROUNDER * 0x1p-32) - whole));
    } else {
        return __double2ll_rn(__dmul_rn(real - (whole - ROUNDER), 0x1p64));
    }
}

}  // namespace limbwise
