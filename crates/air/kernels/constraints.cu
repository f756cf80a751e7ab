// Evaluates some of an AIR's constraints, and adds their weighted sum, divided by the trace's
// vanishing polynomial, to `sums`. Each thread takes one row of the quotient domain.
//
// `codegen.rs` generates `STATEMENTS`, which calls the methods of `Row`.
#include "cells.cuh"

using namespace limbwise;

using InverseTable = Inlined<Base, INLINED_INVERSE_BYTES / sizeof(Base)>;

struct Row : Cells {
    // Base-field constraints have a sum of their own, because its reductions can be deferred.
    Field::WeightedSum base_sum = {};
    Field extension_sum = {};

    // `weight` is the position of the constraint's weight in the constant table.
    DEVICE void take(u32 weight, Base value) { base_sum.add(constant(weight), value); }
    DEVICE void take(u32 weight, Field value) { extension_sum += constant(weight) * value; }
};

// The vanishing polynomial is periodic in the natural index, with the period `inverse_mask + 1`.
// Asking for one resident block lets ptxas spend registers on loads in flight, which a wide AIR
// needs.
KERNEL(THREADS, 1)
add_quotients(const __grid_constant__ ExtensionOut sums,
              const __grid_constant__ InverseTable vanishing_inverses,
              const __grid_constant__ ColumnTable columns,
              const __grid_constant__ ConstantTable constants, u32 log_size, u32 log_blowup,
              u32 inverse_mask) {
    const u32 row = thread_index();
    if (row >> log_size) return;
    Row r = {{columns, constants, row, log_size, log_blowup}};
    // Reading the inverse after the statements takes wide Fibonacci from 32 registers to 34, which
    // lowers its occupancy.
    const Base inverse = vanishing_inverses[r.natural_index() & inverse_mask];
    STATEMENTS
    sums.set(row, sums[row] + (r.base_sum.reduce() + r.extension_sum) * inverse);
}
