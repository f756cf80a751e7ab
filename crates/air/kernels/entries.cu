// Evaluates some of an AIR's lookup entries, and matches lookups with the rows of tables. Each
// thread takes one row of the trace.
//
// `codegen.rs` generates `STATEMENTS`, which calls the methods of `Row`. A first pass inserts the
// tables' denominators into a hash table with linear probing. A second pass finds the denominator
// of every other entry there, and adds its numerator to a tally.
#include "cells.cuh"
#include "tally.cuh"

using namespace limbwise;

// Rust's `Slot`. Zero bytes are an empty slot.
struct alignas(16) Slot {
    u64 tag;
    // The complement of the first table cell that has this denominator.
    u32 complement;
};

// Two independent hashes of a denominator. One chooses the first slot, and the other is the tag, so
// a probe mistakes another denominator for its own with a probability of 2^-63.
struct Key {
    u64 slot = 0, tag = 0;

    DEVICE Key(Field denominator, u64 slots) {
        UNROLL
        for (int k = 0; k < Field::DEGREE; k++) {
            const u64 word = representation(denominator[k]);
            slot = mix(slot + word), tag = mix(~tag ^ word);
        }
        slot = __umul64hi(slot, slots), tag |= 1;
    }

    DEVICE void advance(u64 slots) { slot = slot + 1 == slots ? 0 : slot + 1; }

    // The output function of Steele, Lea and Flood's SplitMix64.
    static DEVICE u64 mix(u64 x) {
        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9, x = (x ^ x >> 27) * 0x94d049bb133111eb;
        return x ^ x >> 31;
    }
};

// Takes the slot if it is empty or has this tag. The least cell of all claims remains.
DEVICE bool claim(Slot& slot, u64 tag, u32 cell) {
#ifdef LIMBWISE_EMULATOR
    if (slot.tag && slot.tag != tag) return false;
    slot = {tag, max(slot.complement, ~cell)};
#else
    if (const u64 found = atomicCAS(&slot.tag, 0, tag); found && found != tag) return false;
    atomicMax(&slot.complement, ~cell);
#endif
    return true;
}

OUTLINED void outlined_insert(Slot* index, u64 slots, Field denominator, u32 cell) {
    Key key(denominator, slots);
    while (!claim(index[key.slot], key.tag, cell)) key.advance(slots);
}

OUTLINED void outlined_count(const Slot* index, u64 slots, Tally* tallies, Field denominator,
                             Base numerator) {
    if (numerator.is_zero()) return;
    Key key(denominator, slots);
    Slot found = load(index + key.slot);
    while (found.tag && found.tag != key.tag) key.advance(slots), found = load(index + key.slot);
    if (found.tag) add_to_tally(tallies, ~found.complement, numerator);
}

struct Row : Cells {
    Slot* index;
    u64 slots;
    Tally* tallies;
    const u32* first_cells;

    template <class Numerator, class Denominator>
    DEVICE void take(Numerator numerator, Denominator denominator) {
        const u32 first_cell = load(first_cells++);
        if (!tallies && first_cell != NOT_A_TABLE) {
            outlined_insert(index, slots, Field::from(denominator), first_cell + row);
        } else if (tallies && first_cell == NOT_A_TABLE) {
            outlined_count(index, slots, tallies, Field::from(denominator),
                           Field::from(numerator)[0]);
        }
    }
};

// `tallies` is null in the first pass. For each entry, `first_cells` has the position of its
// table's first row among the tallies, or `NOT_A_TABLE`. `index` always keeps an empty slot.
KERNEL(THREADS)
match_entries(Slot* index, u64 slots, Tally* tallies, const u32* first_cells,
              const __grid_constant__ ColumnTable columns,
              const __grid_constant__ ConstantTable constants, u32 log_size) {
    const u32 row = thread_index();
    if (row >> log_size) return;
    Row r = {{columns, constants, row, log_size, 0}, index, slots, tallies, first_cells};
    STATEMENTS
}
