// The twiddles of a transform over a `WordField`, each prepared as a factor.
//
// Layer l pairs the rows that differ in bit l. Its twiddle is entry row / 2^(l + 1) of the root's
// powers in bit-reversed order, so one table of n / 2 entries serves every layer. In a round, a
// thread needs one entry for its highest layer, and for each layer below a run of twice as many.
#pragma once

#include "limbwise/field.cuh"

namespace limbwise {

constexpr u32 HELD = 1 << HELD_BITS;

using Tabled = Field::Form::Tabled;

template <class Factor, u32 N>
struct alignas(N * sizeof(Factor) < 16 ? N * sizeof(Factor) : 16) Run {
    Factor factors[N];
};

// A round's twiddles in the table, or in a binary heap of some of its entries.
template <class Factor>
struct Listed {
    const Factor* table;
    u32 index;

    // Those of the layer of a slot's bit.
    template <u32 Bit>
    DEVICE auto run() const {
        return reinterpret_cast<const Run<Factor, (HELD >> (Bit + 1))>*>(table)[index];
    }
};

// A size is at most 2^32, so the low word of a row is enough.
class Table {
    const Field* entries;
    u32 mask;

  public:
    DEVICE Table(const Field* entries, u32 log_size)
        : entries(entries), mask((1ull << log_size) - 1) {}

    DEVICE Field::Word entry(u32 row, u32 layer) const { return entries[index(row, layer)].word; }

    // For a round of the layers from `bit`.
    DEVICE Listed<Field::Word> round(u32 row, u32 bit) const {
        return {&entries->word, index(row, bit + HELD_BITS - 1)};
    }

    // In the binary heap of the layers of 2^log_rows rows, whose root is the highest.
    DEVICE Field::Word node(u32 node, u32 first_row, u32 log_rows) const {
        const u32 layer = log_rows - 32 + __clz(node | 1);
        return entry(first_row + (node << (layer + 1)) % (1 << log_rows), layer);
    }

  private:
    DEVICE u32 index(u32 row, u32 layer) const { return (row & mask) >> layer >> 1; }
};

// The twiddles of the lowest round, which are as many as the values, from a single entry. An entry
// is the product of those of its index's bits, and the square of the one at twice its index.
class Derived {
  public:
    // `first` is the twiddle of slot 0 in layer 0, and `leading` those of the round at row 0.
    DEVICE Derived(Field::Word first, Listed<Tabled> leading) : firsts{first}, leading(leading) {
        UNROLL
        for (u32 bit = 1; bit < HELD_BITS; bit++)
            firsts[bit] = Field::Form::mul_prepared(firsts[bit - 1], firsts[bit - 1]);
    }

    template <u32 Bit>
    DEVICE auto run() const {
        const auto leads = leading.run<Bit>();
        Run<Field::Word, (HELD >> (Bit + 1))> run = {firsts[Bit]};
        UNROLL
        for (u32 i = 1; i < HELD >> (Bit + 1); i++)
            run.factors[i] = Field::Form::mul_prepared(firsts[Bit], leads.factors[i]);
        return run;
    }

  private:
    Field::Word firsts[HELD_BITS];
    Listed<Tabled> leading;
};

}  // namespace limbwise
