// Montgomery's form, as arkworks keeps it in memory: x is held as x R mod p, with R = 2^(32 N).
#pragma once

#include "limbwise/modulus.cuh"
#include "limbwise/product.cuh"

namespace limbwise {

// A constant that the assembler cannot see. Where p = 1 mod 2^32 it would fold the factor -1 into
// the low half of each product, and then no longer fuse the halves into one IMAD.WIDE.
template <u32 Value>
__constant__ u32 opaque = Value;

template <class M>
struct Montgomery : M {
    using M::N;

    static DEVICE Limbs<N> one() { return M::template power_of_two<32 * N>(); }

    static DEVICE Limbs<2 * N> product(const Limbs<N>& a, const Limbs<N>& b) {
        return karatsuba_product(a, b);
    }

    // The multiple of p below which `reduce` wants its input.
    static DEVICE Limbs<2 * N> wide_bound() { return M::p().template window<2 * N>(-32 * N); }

    // x / R mod p. Row i adds the multiple of p that clears column i of the low half. That leaves
    // at most p in the high columns, and the high half of x is below p.
    static DEVICE Limbs<N> reduce(const Limbs<2 * N>& x) {
        Columns<2 * N> columns;
        columns.sums[0] = x.template window<N>().template window<2 * N>();
        UNROLL
        for (int i = 0; i < N; i++) {
            // The two sums meet in column i, and their carry enters the row at column i + 1.
            Chain chain;
            u32& column = columns.sums[i % 2][i];
            if (i > 0) column = chain.add(column, columns.sums[1 - i % 2][i]);
            const u32 multiple = column * opaque<M::NEGATED_INVERSE>;
            columns.add_row(M::p(), 0, multiple, i, true, chain);
        }
        const Limbs<N> high = x.template window<N>(32 * N);
        return add_mod<(M::SPARE_BITS > 0)>(columns.template total<N>(), high, M::p());
    }

    // From any integer below p, and back.
    static DEVICE Limbs<N> encode(const Limbs<N>& x) {
        return reduce(product(x, M::template power_of_two<64 * N>()));
    }
    static DEVICE Limbs<N> decode(const Limbs<N>& x) { return reduce(x.template window<2 * N>()); }
};

}  // namespace limbwise
