// Montgomery's form, as arkworks keeps it in memory: x is held as x R mod p, with R = 2^(32 N).
#pragma once

#include "limbwise/modulus.cuh"
#include "limbwise/product.cuh"

namespace limbwise {

template <class M>
struct Montgomery : M {
    using M::N;
    // The words of a value below 2p.
    static constexpr int LOOSE = M::SPARE_BITS > 0 ? N : N + 1;

    static DEVICE Limbs<N> one() { return M::template power_of_two<32 * N>(); }
    static DEVICE Limbs<N> one_encoded_twice() { return M::template power_of_two<64 * N>(); }

    static DEVICE Limbs<2 * N> product(const Limbs<N>& a, const Limbs<N>& b) {
        return karatsuba_product(a, b);
    }

    // A reduction folds this many low words: each is multiplied by its weight modulo p. That takes
    // as many products as Montgomery's steps do, but no quotients and few carries. It needs a spare
    // bit, and the steps are better where p has zero words.
    static constexpr int FOLDED = M::SPARE_BITS > 0 && !M::HAS_ZERO_WORD ? N - 2 : 0;

    // The multiple of p below which `reduce` wants its input: p R, less what folding may add.
    static DEVICE Limbs<2 * N> wide_bound() {
        return FOLDED ? M::template multiple<0u - FOLDED, N - 1>() : M::template multiple<1, N>();
    }

    // x / R mod p, below 2p.
    static DEVICE Limbs<LOOSE> reduce_loosely(const Limbs<2 * N>& x) {
        Columns<LOOSE + N - FOLDED> columns;
        columns.sums[0] = x.template window<N>(32 * FOLDED).template window<LOOSE + N - FOLDED>();
        fold<0>(columns, x);
        auto sum = divide<N - FOLDED>(columns, FOLDED);
        add_to<FOLDED>(sum, x.template window<N - FOLDED>(32 * (N + FOLDED)));
        return sum;
    }

    static DEVICE Limbs<N> reduce(const Limbs<2 * N>& x) { return tighten(reduce_loosely(x)); }

    // Each a[k] times w mod p, below 2p, for any a[k]. Row i of the table is w 2^(32 i + 64) mod p,
    // so each takes N (N + 2) products.
    template <int Count, class Element, class Row>
    static DEVICE void tabled_products(Limbs<LOOSE> (&products)[Count], const Element* a,
                                       const Row (&table)[N]) {
        Columns<LOOSE + 2> columns[Count];
        UNROLL
        for (int i = 0; i < N; i++) {
            const Row row = table[i];
            UNROLL
            for (int k = 0; k < Count; k++)
                columns[k].stack_row(row.limbs, a[k].limbs[i], i > 0, overflows(i + 1));
        }
        UNROLL
        for (int k = 0; k < Count; k++) products[k] = divide<2>(columns[k], N);
    }

    static DEVICE Limbs<N> tighten(const Limbs<LOOSE>& x) {
        return reduce_once(x, M::p()).template window<N>();
    }

    // From any integer below p, and back.
    static DEVICE Limbs<N> encode(const Limbs<N>& x) {
        return reduce(product(x, one_encoded_twice()));
    }
    static DEVICE Limbs<N> decode(const Limbs<N>& x) { return reduce(x.template window<2 * N>()); }

  private:
    // Whether that many stacked rows, each a word times a residue, can pass N + 1 words.
    static DEVICE constexpr bool overflows(int rows) {
        return rows * (M::TOP_WORD + 1ull) > 1ull << 32;
    }

    template <int I, int W>
    static ALWAYS_INLINE void fold(Columns<W>& columns, const Limbs<2 * N>& x) {
        if constexpr (I < FOLDED) {
            columns.stack_row(M::template inverse_of_words<FOLDED - I>(), x[I], true,
                              overflows(I + 1));
            fold<I + 1>(columns, x);
        }
    }

    // A sum of stacked rows over 2^(32 Steps), modulo p. Step i adds the multiple of p that clears
    // column i, so the result exceeds the plain quotient by less than p.
    template <int Steps, int W>
    static ALWAYS_INLINE Limbs<W - Steps> divide(Columns<W>& columns, int rows) {
        // Where p = 1 mod 2^32, the assembler would fold a visible -1 into the low half of each
        // product, and then no longer fuse the halves into one IMAD.WIDE.
        const u32 factor = opaque<M::NEGATED_INVERSE>;
        columns.stack_row(M::p(), columns.sums[0][0] * factor, true, overflows(rows + 1));
        UNROLL
        for (int i = 1; i < Steps; i++)
            columns.add_row(M::p(), 0, columns.join(i) * factor, i, true);
        return columns.template total<Steps>();
    }
};

}  // namespace limbwise
