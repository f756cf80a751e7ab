// Cairo's memory, and the columns that stwo-cairo's components make of a value or an instruction.
#pragma once

#include "limbwise/m31.cuh"

namespace limbwise {

constexpr u32 LIMB_BITS = 9, FELT_LIMBS = 28;

// A value of the memory, which the AIR sees as limbs of 9 bits.
struct alignas(16) Felt {
    u32 words[8];

    DEVICE u32 bits(u32 first, u32 count) const {
        const u32 word = first / 32, next = word < 7 ? words[word + 1] : 0;
        return __funnelshift_r(words[word], next, first % 32) & ((1u << count) - 1);
    }
    DEVICE u32 limb(u32 index) const { return bits(LIMB_BITS * index, LIMB_BITS); }
};

struct alignas(16) SmallValue {
    u32 words[4];

    DEVICE Felt widened() const { return {{words[0], words[1], words[2], words[3]}}; }
};

// A read outside a table gives zero. The lookups of such a trace do not balance.
struct Memory {
    // The ids start at address 1.
    const u32* ids;
    const Felt* big_values;
    const SmallValue* small_values;
    u32 id_count, big_count, small_count;

    DEVICE u32 id(u32 address) const {
        return address - 1 < id_count ? load(ids + address - 1) : 0;
    }

    DEVICE Felt value(u32 id) const {
        if (id < small_count) return load(small_values + id).widened();
        return id - FIRST_BIG_ID < big_count ? load(big_values + (id - FIRST_BIG_ID)) : Felt{};
    }
};

// Writes one row of a column-major matrix, from left to right.
struct Row {
    u32* trace;
    u32 row, log_size, width, column = 0;

    DEVICE void put(u32 value) {
        if (column < width) trace[(u64(column) << log_size) + row] = value;
        column++;
    }
    DEVICE void put_signed(int value) { put(value < 0 ? value + M31::P : value); }

    template <u32 Count>
    DEVICE void put_limbs(Felt value) {
        UNROLL
        for (u32 i = 0; i < Count; i++) put(value.limb(i));
    }
};

// An instruction has three offsets of 16 bits, which are biased by 2^15, and then its flags.
// Goldberg, Papini and Riabzev, "Cairo: a Turing-complete STARK-friendly CPU architecture" (2021).
struct Instruction {
    enum Operand { DST, OP0, OP1 };
    enum Flag { DST_FP, OP0_FP, OP1_IMMEDIATE, OP1_FP, AP_PLUS_ONE = 11 };

    Felt word;

    DEVICE u32 biased_offset(Operand operand) const { return word.bits(16 * operand, 16); }
    DEVICE int offset(Operand operand) const { return int(biased_offset(operand)) - (1 << 15); }
    DEVICE u32 flag(Flag flag) const { return word.bits(48 + flag, 1); }
};

}  // namespace limbwise
