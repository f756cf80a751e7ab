// The two matrix-vector products of the DEEP method, for any extension field: out-of-domain
// evaluation, which weights the rows of each column, and a linear combination of the columns.
#include "stark/tensor.cuh"
#include "stark/totals.cuh"

using namespace limbwise;

// Evaluates columns of coefficients in a tensor basis. A block works on one column, and each thread
// sums up to `THREAD_ROWS` coefficients, `THREADS` rows apart so that loads are coalesced. A basis
// element is the product of the element of the thread's first row and the element of the offset
// from that row, so the basis is never stored in global memory.
KERNEL(THREADS)
tensor_inner_products(Total* totals, const Base* const* columns, const Field* tables, u32 digits,
                      u32 rows) {
    __shared__ Field step_weights[THREAD_ROWS];
    const Tensor basis = {tables, digits};
    const u32 steps = min(max(rows / THREADS, 1u), u32(THREAD_ROWS)),
              blocks = max(rows / THREADS / THREAD_ROWS, 1u), column = blockIdx.x / blocks,
              row = blockIdx.x % blocks * THREADS * THREAD_ROWS + threadIdx.x;
    if (threadIdx.x < steps) step_weights[threadIdx.x] = basis[threadIdx.x * THREADS];
    __syncthreads();

    Field term = {};
    if (row < rows) {
        const Base* first = columns[column] + row;
        Field::WeightedSum sum;
        add_all(
            sum, steps, [&](u64 step) { return step_weights[step]; },
            [&](u64 step) { return load(first + step * THREADS); });
        term = sum.reduce() * basis[row];
    }
    totals[column].add(term);
}

// Computes the inner product of each of `count` columns with stored weights. A block works on a
// tile of `BLOCK_ROWS` by `BLOCK_COLUMNS`, so each load of a weight serves several columns.
// Consecutive blocks work on the same rows, and so find the weights in the cache.
KERNEL(THREADS)
inner_products(Total* totals, const Base* const* columns, const Field* weights, u32 count,
               u32 rows) {
    const u32 groups = (count + BLOCK_COLUMNS - 1) / BLOCK_COLUMNS;
    const u32 first_column = blockIdx.x % groups * BLOCK_COLUMNS,
              first_row = blockIdx.x / groups * BLOCK_ROWS;
    const u32 end = min(rows, first_row + BLOCK_ROWS);
    const Base* tile[BLOCK_COLUMNS];
    UNROLL
    for (u32 c = 0; c < BLOCK_COLUMNS; c++) tile[c] = columns[min(first_column + c, count - 1)];

    Field::WeightedSum sums[BLOCK_COLUMNS];
    UNROLL
    for (auto& sum : sums) sum.shrink();
    for (u32 row = first_row + threadIdx.x; row < end;) {
        UNROLL
        for (u32 i = 0; i < 4; i++, row += blockDim.x) {
            // Past the end, a thread reads the last row with a weight of zero. A branch here would
            // keep the loads from being issued together.
            const Field weight = select(row < end, weights[min(row, end - 1)], Field::zero());
            UNROLL
            for (u32 c = 0; c < BLOCK_COLUMNS; c++)
                sums[c].add(weight, load(tile[c] + min(row, end - 1)));
        }
        UNROLL
        for (auto& sum : sums) sum.shrink();
    }
    UNROLL
    for (u32 c = 0; c < BLOCK_COLUMNS; c++) {
        if (first_column + c < count) totals[first_column + c].add(sums[c].reduce());
    }
}

// Writes `constant` plus the weighted sum of each slice of `slice` of the `count` columns. There is
// one thread for each of the `rows` of each slice, and `sums` has the slices' results one after
// another.
KERNEL(THREADS)
combine_columns(ExtensionOut sums, const Base* const* columns, const Field* weights, u64 count,
                u64 slice, Field constant, u32 rows) {
    const u32 index = thread_index(), row = index % rows;
    const u64 first = index / rows * slice;
    if (index >= rows && first >= count) return;
    Field::WeightedSum sum;
    add_all(
        sum, min(slice, count - first), [&](u64 column) { return load(weights + first + column); },
        [&](u64 column) { return load(load(columns + first + column) + row); });
    sums.set(index, sum.reduce() + constant);
}
