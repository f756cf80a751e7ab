// Lazy reduction: elements in Montgomery form that are kept in [0, 2p) rather than [0, p), which
// saves the final conditional subtraction of each product. NTTs and curves compute on these. See
// C. D. Walter, "Montgomery exponentiation needs no final subtractions", 1999.
//
// `Tight` is the fully reduced field, and its bytes are a valid `Loose` value. If the modulus has
// no spare bit, values stay below p. Multiplying two loose values needs two spare bits.
#pragma once

#include "limbwise/prime_field.cuh"

namespace limbwise {

template <class Tight>
struct alignas(Tight) Loose {
    using M = typename Tight::Modulus;
    using Form = Montgomery<M>;
    using F = Loose;

    // Whether values may exceed p: 2p times p must be below `Form::wide_bound`.
    static constexpr bool LAZY = M::TOP_WORD < (1u << 31) - M::N;
    // Whether two loose values may be multiplied: (2p)^2 must be below `Form::wide_bound`.
    static constexpr bool CAN_MULTIPLY = M::TOP_WORD < (1u << 30) - M::N;

    Limbs<M::N> limbs;

    struct Wide {
        typename Tight::Wide inner;

        DEVICE F reduce() const { return from_reduction(Form::reduce_loosely(inner.limbs)); }
        friend DEVICE Wide operator+(const Wide& a, const Wide& b) { return {a.inner + b.inner}; }
        friend DEVICE Wide operator-(const Wide& a, const Wide& b) { return {a.inner - b.inner}; }
    };

    // A constant factor with precomputed multiples. The table takes N times the space of the
    // factor, and a product by it takes a third less time: for eight words, 80 word products
    // instead of 112.
    struct Table {
        Tight rows[M::N];

        // Multiplies `Count` values by the factor, and loads each row only once for all of them.
        template <int Count>
        DEVICE void multiply(F* values) const {
            Limbs<Form::LOOSE> products[Count];
            Form::tabled_products(products, values, rows);
            UNROLL
            for (int k = 0; k < Count; k++) values[k] = from_reduction(products[k]);
        }

        // The factor w is held as w 2^(32 N) mod p. Row i holds w 2^(32 i + 64) mod p.
        static DEVICE Tight row(const Tight& factor, u32 i) {
            const Tight word = {Form::encode(Limbs<M::N>{1 << 16})};
            return factor * Tight{M::template power_of_two<64>()} * word.pow(2 * i);
        }
    };

    static DEVICE F zero() { return {}; }
    static DEVICE F one() { return {Form::one()}; }
    DEVICE Tight tight() const { return {reduce_once(limbs, M::p())}; }

    friend DEVICE F operator+(const F& a, const F& b) {
        return {add_mod<(M::SPARE_BITS > LAZY)>(a.limbs, b.limbs, bound())};
    }
    friend DEVICE F operator-(const F& a, const F& b) {
        return {sub_mod(a.limbs, b.limbs, bound())};
    }
    friend DEVICE F operator*(const F& a, const F& b) { return a.wide_mul(b).reduce(); }
    friend DEVICE F operator*(const F& a, const Tight& b) {
        return Wide{{Form::product(a.limbs, b.limbs)}}.reduce();
    }
    DEVICE F operator-() const { return zero() - *this; }
    DEVICE F& operator*=(const F& other) { return *this = *this * other; }

    // Up to eight words, this uses the schoolbook product. Karatsuba would save too little to pay
    // for the code size that it adds to a point addition.
    DEVICE Wide wide_mul(const F& other) const {
        return wide(M::N > 8 ? Form::product(limbs, other.limbs)
                             : low_product<2 * M::N>(limbs, other.limbs));
    }
    DEVICE Wide wide_square() const { return wide(square_product(limbs)); }
    DEVICE F square() const { return wide_square().reduce(); }
    DEVICE F doubled() const { return *this + *this; }
    DEVICE F inverse() const { return {tight().inverse().limbs}; }

    DEVICE bool is_zero() const { return limbs.is_zero() || limbs == M::p(); }

    friend DEVICE F select(bool condition, const F& yes, const F& no) {
        return {select(condition, yes.limbs, no.limbs)};
    }

  private:
    static DEVICE Limbs<M::N> bound() {
        return M::template multiple<LAZY ? 2 : 1>().template window<M::N>();
    }

    static DEVICE F from_reduction(const Limbs<Form::LOOSE>& x) {
        return {LAZY ? x.template window<M::N>() : Form::tighten(x)};
    }

    static DEVICE Wide wide(const Limbs<2 * M::N>& product) {
        static_assert(CAN_MULTIPLY, "a product of two loose values needs two spare bits");
        return {{product}};
    }
};

}  // namespace limbwise
