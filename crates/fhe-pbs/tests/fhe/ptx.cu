#include "core/ptx.cuh"

using namespace limbwise;

// Each warp multiplies its own matrices twice, so that the second MMA starts from non-zero sums.
KERNEL(64) run_both(int (*ptx)[4], int (*portable)[4], const uint4* a, const uint2* b) {
    const u64 i = thread_index();
    int sums[2][4] = {};
    for (u32 round = 0; round < 2; round++) {
        mma_int8<Bytes::Signed>(sums[0], a[i], b[i]);
        portable_mma_int8<Bytes::Signed>(sums[1], a[i], b[i]);
    }
    for (u32 j = 0; j < 4; j++) ptx[i][j] = sums[0][j], portable[i][j] = sums[1][j];
}

KERNEL(64)
run_both_real(double (*ptx)[4], double (*portable)[4], const double (*a)[4], const double2* b) {
    const u64 i = thread_index();
    double sums[2][4] = {};
    for (u32 round = 0; round < 2; round++) {
        mma_f64(sums[0], a[i], b[i]);
        portable_mma_f64(sums[1], a[i], b[i]);
    }
    for (u32 j = 0; j < 4; j++) ptx[i][j] = sums[0][j], portable[i][j] = sums[1][j];
}
