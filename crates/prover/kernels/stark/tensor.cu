// A tensor product, with a thread for each of `len` entries. Each digit of an entry's index picks a
// factor from its own table, and the tables lie end to end.
#include "limbwise/qm31.cuh"

using namespace limbwise;

KERNEL(THREADS) tensor(QM31* entries, const QM31* tables, u32 digits, u32 len) {
    const u32 index = thread_index(), base = 1 << DIGIT_BITS;
    if (index >= len) return;
    QM31 product = tables[index % base];
    for (u32 digit = 1; digit < digits; digit++)
        product *= tables[digit * base + (index >> digit * DIGIT_BITS) % base];
    entries[index] = product;
}
