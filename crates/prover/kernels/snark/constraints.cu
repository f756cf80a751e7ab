// Evaluates PLONK's constraints on the domain or on one coset, for a batch of `count` proofs. There
// are `len` threads, one for each point of each proof. The proofs' polynomials are interleaved, and
// the key's have one value for each point.
#include "limbwise/field.cuh"

using namespace limbwise;

struct Position {
    u64 element, point;
    u32 proof;

    DEVICE explicit Position(u32 count)
        : element(thread_index()), point(element / count), proof(element - point * count) {}
};

// The first `OWN` of the columns belong to the proofs, and the others to the key.
template <int OWN, int N>
struct Table {
    const Field* columns[N];

    DEVICE Field operator()(int column, const Position& position) const {
        return columns[column][column < OWN ? position.element : position.point];
    }
};

// The order of the columns matches the lists of names in `constraints.rs`.
struct GateColumns : Table<4, 9> {
    enum { A, B, C, PUBLIC, QM, QL, QR, QO, QC };
};
struct CopyColumns : Table<3, 7> {
    enum { A, B, C, SIGMA_A, SIGMA_B, SIGMA_C, X };
};
struct ProductColumns : Table<2, 3> {
    enum { Z, NEXT_Z, FIRST_ROW };
};
struct Challenges {
    // `betas` is beta times the coset shift of each wire's labels: 1, k1 and k2.
    Field betas[3], gamma;
};

// Evaluates the gate constraint, which is zero where the gate holds.
DEVICE Field gate(const GateColumns& in, const Position& at) {
    const Field b = in(in.B, at);
    const auto products = in(in.A, at).wide_mul(in(in.QM, at) * b + in(in.QL, at)) +
                          b.wide_mul(in(in.QR, at)) + in(in.C, at).wide_mul(in(in.QO, at));
    return products.reduce() + in(in.QC, at) - in(in.PUBLIC, at);
}

// One row's factor in the grand product. The numerator has the wires with their own labels, and the
// denominator has them with the permuted labels.
struct Ratio {
    Field own, permuted;

    DEVICE Ratio(const CopyColumns& in, const Position& at, const Challenges* all) {
        const Challenges& challenges = all[at.proof];
        UNROLL
        for (int i = 0; i < 3; i++) {
            const Field wire = in(in.A + i, at) + Field(challenges.gamma);
            const Field own_factor = wire + Field(challenges.betas[i]) * in(in.X, at);
            const Field permuted_factor =
                wire + Field(challenges.betas[0]) * in(in.SIGMA_A + i, at);
            own = i ? own * own_factor : own_factor;
            permuted = i ? permuted * permuted_factor : permuted_factor;
        }
    }
};

// Lowers each of `firsts` to the first row whose gate fails in that proof. The caller initialises
// them to the largest u32.
KERNEL(THREADS) find_failing_gates(u32* firsts, GateColumns gates, u32 count, u64 len) {
    const Position at(count);
    if (at.element < len && !gate(gates, at).is_zero()) atomicMin(firsts + at.proof, u32(at.point));
}

KERNEL(THREADS)
copy_ratios(Field* numerators, Field* denominators, CopyColumns copies,
            const Challenges* challenges, u32 count, u64 len) {
    const Position at(count);
    if (at.element >= len) return;
    const Ratio ratio(copies, at, challenges);
    numerators[at.element] = ratio.own, denominators[at.element] = ratio.permuted;
}

// Combines all constraints by powers of alpha, and divides by the vanishing polynomial X^n - 1,
// which is constant on a coset.
KERNEL(THREADS)
quotient(Field* values, GateColumns gates, CopyColumns copies, ProductColumns product,
         const Challenges* challenges, const Field* alphas, Field inverse_vanishing, u32 count,
         u64 len) {
    const Position at(count);
    if (at.element >= len) return;
    const Ratio ratio(copies, at, challenges);
    const Field alpha = alphas[at.proof];
    const Field here = product(product.Z, at), next = product(product.NEXT_Z, at);
    const Field start = (here - Field::one()) * product(product.FIRST_ROW, at);
    const auto step = here.wide_mul(ratio.own) - next.wide_mul(ratio.permuted);
    const Field permutation = (step + alpha.wide_mul(start)).reduce();
    values[at.element] = (gate(gates, at) + alpha * permutation) * inverse_vanishing;
}
