// Applies every operation of `Field` to pairs of operands, in the order that `scalar.rs` expects.
#include "limbwise/field.cuh"

using namespace limbwise;

DEVICE Field number(u32 value) { return Field::one().mul_small(value); }

KERNEL(64) apply_all(Field* results, const Field* operands, const u32* words, u64 pairs) {
    const u64 i = thread_index();
    if (i >= pairs) return;
    const Field a = operands[2 * i], b = operands[2 * i + 1];
    const u32 word = words[i];
    Field* out = results + i * OPERATIONS;

    *out++ = a + b;
    *out++ = a - b;
    *out++ = -a;
    *out++ = a.doubled();
    *out++ = a.halved();
    *out++ = a * b;
    *out++ = a.square();
    *out++ = (a.wide_mul(b) + a.wide_square() + b.wide_square()).reduce();
    *out++ = (a.wide_square() - a.wide_mul(b) - b.wide_square()).reduce();
    *out++ = a.mul_small(word);
    *out++ = number(256);
    *out++ = Field::from_integer(a.to_integer());
    *out++ = number((a == b) | (a != b) << 1 | (a < b) << 2 | a.is_zero() << 3 | a.is_odd() << 4);
    *out++ = number(a.to_integer().digit(word % (8 * sizeof(Field)), 1 + i % 31));
    *out++ = Field::root_of_unity(i % (Field::Modulus::TWO_ADICITY + 1));
    *out++ = Field::inverse_size(i % 40);

    const bool slow_ones_too = i % SLOW_STRIDE == 0;
    *out++ = slow_ones_too ? a.pow(u64(word) * word) : a;
    *out++ = slow_ones_too ? a.pow(b.to_integer()) : a;
    *out++ = a.inverse();
}
