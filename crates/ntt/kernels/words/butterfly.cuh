// The butterflies of a `WordField`, on loose values.
#pragma once

#include "limbwise/field.cuh"

namespace limbwise {

// `b` must be below p.
DEVICE void add_and_subtract(Field& a, Field& b) {
    const auto difference = Field::Form::sub(a.word, b.word);
    a = {Field::Form::add(a.word, b.word)}, b = {difference};
}

// The twiddle is prepared or tabled.
template <bool Split, class Factor>
DEVICE void butterfly(Field& a, Field& b, Factor twiddle) {
    b = {Split ? Field::Form::mul_prepared(b.word, twiddle) : Field::Form::reduce(b.word)};
    add_and_subtract(a, b);
    if (!Split) b = {Field::Form::mul_prepared(b.word, twiddle)};
}

}  // namespace limbwise
