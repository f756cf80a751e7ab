// A scalar as a sign and a magnitude. Here `Field` is the scalar field.
#pragma once

#include "limbwise/field.cuh"

namespace limbwise {

// A scalar above r / 2 is negated, so -1 is as cheap as 1. That also clears the top bit of the
// magnitude, even if r has no spare bit.
struct SignedScalar {
    Field::Integer magnitude;
    bool negative;

    static DEVICE SignedScalar of(const Field& value) {
        const Field::Integer scalar = value.to_integer();
        Field::Integer opposite = Field::Modulus::p();
        subtract_from(opposite, scalar);
        const bool negative = opposite < scalar;
        return {select(negative, opposite, scalar), negative};
    }
};

}  // namespace limbwise
