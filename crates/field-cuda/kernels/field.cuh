// `Field`, the field that Rust chose for this program through `Element::headers`.
#pragma once

#if defined(LIMBWISE_WORD)
#include "limbwise/baby_bear.cuh"
#include "limbwise/goldilocks.cuh"
#include "limbwise/word_field.cuh"
namespace limbwise {
using Field = WordField<LIMBWISE_FORM, LIMBWISE_TWO_ADIC_ROOT>;
}
#elif defined(LIMBWISE_MODULUS)
#include "limbwise/prime_field.cuh"
namespace limbwise {
using Prime = PrimeField<LIMBWISE_FORM, Modulus<LIMBWISE_MODULUS>, LIMBWISE_TWO_ADIC_ROOT>;
}
#ifdef LIMBWISE_QUADRATIC
#include "limbwise/quadratic.cuh"
namespace limbwise {
using Field = Quadratic<Prime>;
}
#else
namespace limbwise {
using Field = Prime;
}
#endif
#else
#include "limbwise/qm31.cuh"
namespace limbwise {
using Field = LIMBWISE_MERSENNE;
}
#endif
