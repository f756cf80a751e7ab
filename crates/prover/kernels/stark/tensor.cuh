// A tensor product. Each digit of an entry's index picks a factor from its own table, and the
// tables lie end to end.
#pragma once

#include "limbwise/qm31.cuh"

namespace limbwise {

struct Tensor {
    const QM31* tables;
    u32 digits;

    DEVICE QM31 operator[](u32 index) const {
        constexpr u32 BASE = 1 << DIGIT_BITS;
        QM31 product = load(tables + index % BASE);
        for (u32 digit = 1; digit < digits; digit++)
            product *= load(tables + digit * BASE + (index >> digit * DIGIT_BITS) % BASE);
        return product;
    }
};

}  // namespace limbwise
