// A base field and its extension, for kernels that are generic over Rust's `Extension` trait.
//
// `Field` is the extension and `Base` the base field. Beside the usual arithmetic, `Field` has:
//
// - `DEGREE`, `x[k]` for a coordinate, and `from_coordinates(f)`, which calls `f(k)` for each;
// - initialisation from a braced list of its coordinates;
// - `from(x)`, which lifts a `Base` and returns a `Field` unchanged;
// - `+`, `-` and `*` with a `Base` on either side;
// - `deferred_inverse()`, which returns an `Inverse<Field>`;
// - `WeightedSum`, a sum of `Field` weights times `Base` values with deferred reduction. It has
//   `add(weight, value)` and `reduce()`. A loop that is not unrolled calls `shrink()` before it
//   starts and at the end of each iteration.
#pragma once

#include "limbwise/deferred.cuh"
#include "limbwise/field.cuh"

namespace limbwise {

using Base = Prime;

// A column of `Field` values, stored as a matrix with one `Base` column for each coordinate. `T` is
// `Base` or `const Base`.
template <class T>
struct ExtensionColumn {
    Inlined<T*, LIMBWISE_MAX_DEGREE> columns;

    DEVICE Field operator[](u64 row) const {
        return Field::from_coordinates([&](int k) { return columns.first[k][row]; });
    }
    DEVICE void set(u64 row, Field value) const {
        UNROLL
        for (int k = 0; k < Field::DEGREE; k++) columns.first[k][row] = value[k];
    }
};

using ExtensionIn = ExtensionColumn<const Base>;
using ExtensionOut = ExtensionColumn<Base>;

}  // namespace limbwise
