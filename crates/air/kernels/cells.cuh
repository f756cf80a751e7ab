// The inputs that the statements from `codegen.rs` can read at one row. Every number that may
// differ between proofs is a launch parameter, so one compiled kernel serves all proofs of an AIR.
#pragma once

#include "limbwise/extension.cuh"
#include "row_order.cuh"

namespace limbwise {

using ColumnTable = Inlined<const Base*, INLINED_COLUMNS>;
using ConstantTable = Inlined<Base, INLINED_CONSTANT_BYTES / sizeof(Base)>;

struct Cells {
    const ColumnTable& columns;
    const ConstantTable& constants;
    // The domain has 2^log_size rows, which is 2^log_blowup times the trace's height.
    u32 row, log_size, log_blowup;

    DEVICE u32 natural_index() const { return row_order::index_of(row, log_size); }

    DEVICE Base cell(u32 column) const { return load(columns[column] + row); }
    // The offset counts rows of the trace, and wraps around.
    DEVICE Base cell(u32 column, u32 offset) const {
        return cell_at(column, natural_index() + (offset << log_blowup), log_size);
    }
    DEVICE Base periodic(u32 column, u32 log_period) const {
        return cell_at(column, natural_index(), log_period + log_blowup);
    }
    DEVICE Base cell_at(u32 column, u32 index, u32 log_len) const {
        return load(columns[column] + row_order::row_of(index, log_len));
    }

    DEVICE Base base_constant(u32 start) const { return constants[start]; }

    // The recursion only lists the indices `K`. NVRTC would take a tenth longer to compile a
    // program if these reads were in a lambda or a loop.
    template <u32... K>
    DEVICE Field constant(u32 start) const {
        if constexpr (sizeof...(K) == Field::DEGREE) {
            return from_coordinates(constants[start + K]...);
        } else {
            return constant<K..., sizeof...(K)>(start);
        }
    }

    template <class... Values>
    static DEVICE Field from_coordinates(Values... values) {
        return {values...};
    }
};

}  // namespace limbwise
