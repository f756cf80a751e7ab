// FRI's folds. A step turns each pair of rows (a, b) into (a + b) + alpha (a - b) / t, where t is
// the pair's twiddle in a layer of the circle FFT: y in layer 0, which folds a circle into a line,
// and x in the others. A thread makes one of `rows` results, through up to four steps.
#include "limbwise/circle/twiddles.cuh"
#include "limbwise/qm31.cuh"

using namespace limbwise;

struct Folding {
    Coordinates<const M31> values;
    Twiddles inverses;
    u32 first_layer;
    QM31 alphas[MOST_STEPS];

    // A row of the values after `Steps` steps.
    template <u32 Steps>
    DEVICE QM31 row(u32 index) const {
        if constexpr (Steps == 0) {
            return values[index];
        } else {
            const QM31 a = row<Steps - 1>(2 * index), b = row<Steps - 1>(2 * index + 1);
            const u32 layer = first_layer + Steps - 1;
            return a + b + alphas[Steps - 1] * ((a - b) * inverses.at(layer, index << (layer + 1)));
        }
    }

    template <u32 Most = MOST_STEPS>
    DEVICE QM31 row_after(u32 steps, u32 index) const {
        if constexpr (Most > 1) {
            if (steps < Most) return row_after<Most - 1>(steps, index);
        }
        return row<Most>(index);
    }
};

// Each step squares alpha. To `accumulate`, it adds alpha^2 times what `folded` holds.
KERNEL(THREADS)
fold(Coordinates<M31> folded, Coordinates<const M31> values, const u32* table, u32 first_row,
     u32 first_layer, u32 steps, QM31 alpha, u32 accumulate, u32 rows) {
    const u32 row = thread_index();
    if (row >= rows) return;
    Folding folding = {values, {table, first_row}, first_layer, {alpha}};
    UNROLL
    for (u32 step = 1; step < MOST_STEPS; step++) {
        if (step < steps) folding.alphas[step] = folding.alphas[step - 1].square();
    }
    const QM31 result = folding.row_after(steps, row);
    folded.set(row, accumulate ? folded[row] * alpha.square() + result : result);
}
