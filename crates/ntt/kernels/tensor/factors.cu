// Fills the tables of `passes.cu`: the matrices of the twiddles, and the twists.
#include "limbwise/tensor/quarter.cuh"

using namespace limbwise;

// Mirrors `Powers` in `tensor/factors.rs`. Entry (row, column) of a table is the root to the power
// of the column times the row's bit reversal.
struct Powers {
    u32 row_bits, first_column, column_bits;

    DEVICE bool contains(u32 entry) const { return entry >> (row_bits + column_bits) == 0; }

    DEVICE u64 exponent(u32 entry) const {
        const u32 row = entry >> column_bits, column = first_column + entry - (row << column_bits);
        return (u64(__brev(row)) << row_bits >> 32) * column;
    }
};

// There is one thread for each word of each quarter of each matrix.
KERNEL(THREADS) fill_matrices(Matrix* matrices, Field root, Powers powers) {
    const u32 i = thread_index() / (QUARTERS * QUARTER_WORDS);
    const u32 word = thread_index() % (QUARTERS * QUARTER_WORDS);
    if (powers.contains(i))
        matrices[i].fill(root.pow(powers.exponent(i)), word % QUARTERS, word / QUARTERS);
}

KERNEL(THREADS) fill_elements(Field* elements, Field root, Powers powers) {
    if (const u32 i = thread_index(); powers.contains(i))
        elements[i] = root.pow(powers.exponent(i));
}
