// Turns the tallies of a table's rows into its column of multiplicities.
#include "tally.cuh"

using namespace limbwise;

// If the table's numerator is the negated column, the column grows by the lookups' numerators.
// Otherwise it shrinks by them.
KERNEL(THREADS)
balance(Base* column, const Base* initial, const Tally* tallies, u32 is_negated, u32 log_size) {
    const u32 row = thread_index();
    if (row >> log_size) return;
    const Base looked_up = reduce(tallies[row]);
    column[row] = is_negated ? initial[row] + looked_up : initial[row] - looked_up;
}
