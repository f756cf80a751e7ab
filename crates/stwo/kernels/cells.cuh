// What the statements that `air/code.rs` generates can read, in one row of 2^log_size. Every number
// that may differ between proofs is a parameter, so the same text serves them all.
#pragma once

#include "limbwise/qm31.cuh"

namespace limbwise {

using ColumnTable = Inlined<const M31*, INLINED_COLUMNS>;
using WordTable = Inlined<M31, INLINED_WORDS>;

struct Cells {
    const ColumnTable& columns;
    const WordTable& constants;
    u32 row, log_size;

    DEVICE M31 cell(u32 column) const { return load(columns[column] + row); }
    DEVICE M31 base_constant(u32 word) const { return constants[word]; }
    DEVICE QM31 constant(u32 word) const {
        return QM31::from(constants[word], constants[word + 1], constants[word + 2],
                          constants[word + 3]);
    }
};

}  // namespace limbwise
