// An element of a prime field that fits one machine word. It has the same members as `PrimeField`.
//
// `Form` supplies the arithmetic on words, also on the NTT's *lazily reduced* values, which are
// congruent to an element but may exceed p. An operation of `WordField` returns a fully reduced
// result. It takes a lazily reduced value as its first factor, and in Goldilocks as any operand.
//
// Each operator is one block of inline PTX, to hide it from NVRTC's optimiser. That would take
// several times as long on a large AIR, and find nothing that ptxas does not.
#pragma once

#include "limbwise/derived.cuh"
#include "limbwise/modulus.cuh"

namespace limbwise {

// `Root` lists the 32-bit words of a root of unity of order 2^TWO_ADICITY.
template <class Arithmetic, u32... Root>
struct WordField {
    using Form = Arithmetic;
    using Word = typename Form::Word;
    using Modulus = limbwise::Modulus<u32(Form::P), u32(u64(Form::P) >> 32)>;
    // It has 64 bits, like arkworks' integer for these fields.
    using Integer = Limbs<2>;
    using F = WordField;

    Word word;

    // An unreduced product in name only: a one-word reduction is too cheap to be worth deferring.
    struct Wide {
        Word word;

        DEVICE F reduce() const { return {word}; }
        friend DEVICE Wide operator+(Wide a, Wide b) { return {(a.reduce() + b.reduce()).word}; }
        friend DEVICE Wide operator-(Wide a, Wide b) { return {(a.reduce() - b.reduce()).word}; }
    };

    static DEVICE F one() { return {Form::encode(1)}; }

    // The integer must be below p.
    static DEVICE F from_integer(Integer x) { return {Form::encode(Word(join(x[0], x[1])))}; }
    DEVICE Integer to_integer() const {
        const u64 x = Form::decode(word);
        return {u32(x), u32(x >> 32)};
    }

    // Samples as arkworks does, which never yields zero.
    template <class Generator>
    static DEVICE F draw(Generator& generator) {
        for (;;) {
            const u32 low = generator.next(), high = sizeof(Word) > 4 ? generator.next() : 0;
            const u64 x = join(low, high) & ~0ull >> Modulus::SPARE_BITS;
            if (x != 0 && x < Form::P) return {Form::encode(Word(x))};
        }
    }

    // A root of unity of order 2^log_size, which must divide p - 1.
    static DEVICE F root_of_unity(u32 log_size) {
        return from_integer({Root...}).pow(1ull << (Modulus::TWO_ADICITY - log_size));
    }

    // 1 / 2^log_size.
    static DEVICE F inverse_size(u32 log_size) { return one().halved().pow(log_size); }

    DEVICE F reduced() const { return {Form::reduce(word)}; }

    friend DEVICE F operator+(F a, F b) { return {Form::plus(a.word, b.word)}; }
    friend DEVICE F operator-(F a, F b) { return {Form::minus(a.word, b.word)}; }
    friend DEVICE F operator*(F a, F b) { return {Form::times(a.word, b.word)}; }

    DEVICE Wide wide_mul(F other) const { return {(*this * other).word}; }
    DEVICE Wide wide_square() const { return wide_mul(*this); }
    DEVICE F mul_small(u32 factor) const { return *this * F{Form::encode(factor)}; }
    DEVICE F halved() const { return *this * F{Form::encode(Form::P / 2 + 1)}; }
    DEVICE F pow(Integer exponent) const { return pow(join(exponent[0], exponent[1])); }

    // Inverts by Fermat's little theorem, so the inverse of zero is zero.
    DEVICE F inverse() const { return pow(Form::P - 2); }

    friend DEVICE bool operator==(F a, F b) { return a.reduced().word == b.reduced().word; }

    // Comparison and parity refer to the canonical integers.
    friend DEVICE bool operator<(F a, F b) { return Form::decode(a.word) < Form::decode(b.word); }
    DEVICE bool is_odd() const { return Form::decode(word) & 1; }

    LIMBWISE_DERIVED_ARITHMETIC(F)

  private:
    static DEVICE u64 join(u32 low, u32 high) { return u64(high) << 32 | low; }
};

}  // namespace limbwise
