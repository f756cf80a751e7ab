// `Field`, the field that Rust chose for this program through `Element::headers`.
#pragma once

#ifdef LIMBWISE_MODULUS
#include "limbwise/prime_field.cuh"
namespace limbwise {
using Field = PrimeField<LIMBWISE_FORM, Modulus<LIMBWISE_MODULUS>, LIMBWISE_TWO_ADIC_ROOT>;
}
#else
#include "limbwise/qm31.cuh"
namespace limbwise {
using Field = LIMBWISE_MERSENNE;
}
#endif
