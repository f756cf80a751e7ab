// A kernel that fails. The emulator cannot run it.
#include "limbwise/cuda.cuh"

KERNEL(32) fail() { __trap(); }
