// What the statements that `air/code.rs` generates can read, in one row of 2^log_size. Every number
// that may differ between proofs is a parameter, so the same text serves them all.
#pragma once

#include "limbwise/qm31.cuh"

namespace limbwise {

struct Cells {
    const M31* const* columns;
    const QM31* constants;
    u32 row, log_size;

    DEVICE M31 cell(u32 column) const { return load(columns[column] + row); }
    DEVICE M31 base_constant(u32 index) const { return constants[index][0]; }
    DEVICE QM31 constant(u32 index) const { return constants[index]; }
};

}  // namespace limbwise
