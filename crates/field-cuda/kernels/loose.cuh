// Elements in Montgomery's form that are only below 2p, which spares each product its last
// subtraction. An element of the field `Tight` is one as it stands. A modulus without room for that
// keeps them below p.
#pragma once

#include "limbwise/prime_field.cuh"

namespace limbwise {

template <class Tight>
struct alignas(Tight) Loose {
    using M = typename Tight::Modulus;
    using Form = Montgomery<M>;
    using F = Loose;

    Limbs<M::N> limbs;

    struct Wide {
        typename Tight::Wide inner;

        DEVICE F reduce() const { return settle(Form::reduce_loosely(inner.limbs)); }
        friend DEVICE Wide operator+(const Wide& a, const Wide& b) { return {a.inner + b.inner}; }
        friend DEVICE Wide operator-(const Wide& a, const Wide& b) { return {a.inner - b.inner}; }
    };

    // A factor in N times the space, whose products take a third less time.
    struct Table {
        Tight rows[M::N];

        // Values that are multiplied together share the loads of the rows.
        template <int Count>
        DEVICE void multiply(F* values) const {
            Limbs<Form::LOOSE> products[Count];
            Form::tabled_products(products, values, rows);
            UNROLL
            for (int k = 0; k < Count; k++) values[k] = settle(products[k]);
        }

        // The factor's form is w 2^(32 N), and row i is w 2^(32 i + 64).
        static DEVICE Tight row(const Tight& factor, u32 i) {
            const Tight word = {Form::encode(Limbs<M::N>{1 << 16})};
            return factor * Tight{M::template power_of_two<64>()} * word.pow(2 * i);
        }
    };

    static DEVICE F zero() { return {}; }
    static DEVICE F one() { return {Form::one()}; }
    DEVICE Tight tight() const { return {reduce_once(limbs, M::p())}; }

    friend DEVICE F operator+(const F& a, const F& b) {
        return {add_mod<(M::SPARE_BITS > ROOMY)>(a.limbs, b.limbs, bound())};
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

    // Up to eight words, Karatsuba saves too little for the length that it adds to a curve's
    // formulas.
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
    // Whether 2p times p is below the wide bound.
    static constexpr bool ROOMY = M::TOP_WORD < (1u << 31) - M::N;

    static DEVICE Limbs<M::N> bound() {
        return M::template multiple<ROOMY ? 2 : 1>().template window<M::N>();
    }

    static DEVICE F settle(const Limbs<Form::LOOSE>& x) {
        return {ROOMY ? x.template window<M::N>() : Form::tighten(x)};
    }

    static DEVICE Wide wide(const Limbs<2 * M::N>& product) {
        static_assert(M::TOP_WORD < (1u << 30) - M::N, "(2p)^2 must be below the wide bound");
        return {{product}};
    }
};

}  // namespace limbwise
