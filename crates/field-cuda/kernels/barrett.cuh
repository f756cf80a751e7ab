// Multiplication of canonical integers by a Karatsuba product and a Barrett reduction (P. Barrett,
// "Implementing the Rivest Shamir and Adleman public key encryption algorithm on a standard digital
// signal processor", 1986). The rest of this comment bounds the error of the quotient.
//
// Let p have k bits out of W = 32 N, with z = W - k spare bits, and let t = p / 2^k, in (1/2, 1).
// For x < p^2 the quotient is estimated from the top W bits of x and the top W bits of 1 / p:
//
//     s = max(2k - W, 0),   mu = floor(2^(k+W-1) / p),   q = floor(floor(x / 2^s) mu / 2^(k+W-1-s))
//
// Each step rounds down, so q never exceeds x / p. Before the last floor, the estimate is short by
// less than
//
//     2^s / p            <= 2^-z / t      for the low bits of x,
//     x / 2^(k+W-1)      <  2^-z 2 t^2    for the low bits of 1 / p,
//     N 2^(W-32) / 2^(W+z-1) = 2^-z N / 2^31    for the products that `high_product` leaves out.
//
// As 1 / t + 2 t^2 < 3, the total is below 1 for z >= 2, below 2 for z = 1 and below 4 for z = 0.
// The last floor loses less than 1, so 1, 2 or 4 conditional subtractions of p give the remainder.
//
// If the low z - 1 bits of mu are dropped, q starts on a word boundary and needs no shift. The
// second term is then below t^2, and the total is still below 1 if z >= 2 and t <= 5/6.
#pragma once

#include "limbwise/modulus.cuh"
#include "limbwise/product.cuh"

namespace limbwise {

template <class M>
struct Barrett : M {
    using M::BITS;
    using M::N;
    using M::SPARE_BITS;

    static DEVICE Limbs<N> one() { return {1}; }
    static DEVICE Limbs<N> one_encoded_twice() { return {1}; }

    static DEVICE Limbs<2 * N> product(const Limbs<N>& a, const Limbs<N>& b) {
        return karatsuba_product<true>(a, b);
    }

    // The input of `reduce` must be below this multiple of p.
    static DEVICE Limbs<2 * N> wide_bound() { return M::p_squared(); }

    static DEVICE Limbs<N> reduce(const Limbs<2 * N>& x) {
        constexpr int DROPPED = BITS > SPARE_BITS ? BITS - SPARE_BITS : 0;
        constexpr int CORRECTIONS = SPARE_BITS >= 2 ? 1 : 4 >> SPARE_BITS;
        // The remainder is below (CORRECTIONS + 1) p, so it fits in this many words.
        constexpr int WORDS = SPARE_BITS >= 2 ? N : N + 1;
        constexpr bool ALIGNS =
            2 <= SPARE_BITS && SPARE_BITS < 32 && 6 * (M::TOP_WORD + 1ull) <= 5ull << (BITS % 32);
        constexpr int COARSER = ALIGNS ? SPARE_BITS - 1 : 0;

        const auto reciprocal = M::reciprocal().template window<N>(COARSER);
        const auto scaled = high_product(x.template window<N>(DROPPED), reciprocal);
        const auto quotient = scaled.template window<N>(BITS + 63 - DROPPED - COARSER);
        Columns<WORDS> columns = {{x.template window<WORDS>()}};
        UNROLL
        for (int i = 0; i < N; i++)
            columns.add_row(M::template negated<WORDS>(), 0, quotient[i], i, false);
        auto remainder = columns.total();
        UNROLL
        for (int i = 0; i < CORRECTIONS; i++) remainder = reduce_once(remainder, M::p());
        return remainder.template window<N>();
    }

    // Returns x * factor mod p, for x below p. The one-word quotient is estimated from the top two
    // words of the product and of the reciprocal, and is at most 1 too small.
    static DEVICE Limbs<N> mul_word(const Limbs<N>& x, u32 factor) {
        auto product = low_product<N + 1>(x, Limbs<1>{factor});
        const auto scaled = low_product<4>(product.template window<2>(BITS - 32),
                                           M::reciprocal().template window<2>(32 * (N - 2)));
        // ptxas 13.0 would get the borrow wrong if it subtracted a zero multiple of p from a
        // constant.
        add_to(product,
               low_product<N + 1>(M::template negated<N + 1>(), scaled.template window<1>(95)));
        return reduce_once(product, M::p()).template window<N>();
    }

    static DEVICE Limbs<N> encode(const Limbs<N>& x) { return x; }
    static DEVICE Limbs<N> decode(const Limbs<N>& x) { return x; }
};

}  // namespace limbwise
