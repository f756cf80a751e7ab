// CUDA's built-in types and intrinsics, for a host C++ compiler. Each CUDA thread is a fibre, and a
// whole launch runs on one OS thread. So atomics are plain updates, and static shared memory is
// thread-local storage.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#define LIMBWISE_EMULATOR
#define __device__
#define __host__
#define __global__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static thread_local

struct alignas(8) uint2 {
    unsigned x, y;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};
struct alignas(16) double2 {
    double x, y;
};

namespace emulator {

struct Index {
    unsigned x;
};

// Mirrors `Thread` in `emulator/block.rs`.
struct Thread {
    Index index, block, block_size, grid_size;
    void* shared;
    void* const* arguments;
    void* fibre;
    void (*suspend)(void* fibre, bool whole_block);
};

struct Running : Thread {
    // The number of warp shuffles that this thread has executed.
    unsigned exchanges;
};

static thread_local Running thread;

// Suspends this fibre at a block or warp barrier. Other fibres overwrite `thread` meanwhile.
inline void wait(bool whole_block) {
    const Running self = thread;
    self.suspend(self.fibre, whole_block);
    thread = self;
}

// Implements a warp shuffle: publishes this lane's word, waits for the warp, and returns the word
// that `read` selects from those of all 32 lanes.
template <class T, class Read>
T exchange(T word, Read read) {
    // The table is double-buffered, as a lane may publish again before another lane has read.
    static thread_local T tables[2][1024];
    const unsigned index = thread.index.x;
    T* const words = tables[thread.exchanges++ % 2];
    words[index] = word;
    wait(false);
    return read(words + index / 32 * 32, index % 32);
}

template <class T>
T unaligned(const void* bytes) {
    std::remove_const_t<T> value;
    std::memcpy(&value, bytes, sizeof(T));
    return value;
}

template <class... P, std::size_t... I>
void call(void (*kernel)(P...), std::index_sequence<I...>) {
    kernel(unaligned<P>(thread.arguments[I])...);
}

template <class... P>
void run(void (*kernel)(P...), const Thread* self) {
    thread = {*self, 0};
    call(kernel, std::index_sequence_for<P...>());
}

// Lists the size of each kernel parameter, followed by a zero.
template <class... P>
const std::size_t* sizes(void (*)(P...)) {
    static const std::size_t list[] = {sizeof(P)..., 0};
    return list;
}

}  // namespace emulator

// Exports the two symbols through which Rust runs a kernel and checks its parameter sizes.
#define EMULATE(kernel)                                                                         \
    extern "C" void run_##kernel(const emulator::Thread* self) { emulator::run(kernel, self); } \
    extern "C" const std::size_t* sizes_##kernel() { return emulator::sizes(kernel); }

#define threadIdx emulator::thread.index
#define blockIdx emulator::thread.block
#define blockDim emulator::thread.block_size
#define gridDim emulator::thread.grid_size

inline void __syncthreads() { emulator::wait(true); }
inline void __syncwarp() { emulator::wait(false); }

// Warp shuffles ignore the mask: all 32 lanes must take part.
template <class T>
T __shfl_sync(unsigned, T word, unsigned from) {
    return emulator::exchange(word, [=](T* words, unsigned) { return words[from % 32]; });
}
template <class T>
T __shfl_up_sync(unsigned, T word, unsigned by) {
    return emulator::exchange(
        word, [=](T* words, unsigned lane) { return words[lane < by ? lane : lane - by]; });
}
template <class T>
T __shfl_xor_sync(unsigned, T word, unsigned bits) {
    return emulator::exchange(word, [=](T* words, unsigned lane) { return words[lane ^ bits]; });
}

inline unsigned atomicAdd(unsigned* to, unsigned word) { return std::exchange(*to, *to + word); }
inline unsigned long long atomicAdd(unsigned long long* to, unsigned long long word) {
    return std::exchange(*to, *to + word);
}
inline unsigned atomicInc(unsigned* to, unsigned limit) {
    return std::exchange(*to, *to < limit ? *to + 1 : 0);
}
inline unsigned atomicMin(unsigned* to, unsigned word) {
    return std::exchange(*to, word < *to ? word : *to);
}

template <class T>
T min(T a, T b) {
    return b < a ? b : a;
}
template <class T>
T max(T a, T b) {
    return a < b ? b : a;
}

template <class T>
T __ldg(const T* address) {
    return *address;
}

inline unsigned __ldcg(const unsigned* address) { return *address; }
inline void __stcg(unsigned* address, unsigned word) { *address = word; }

inline int __clz(unsigned word) { return word ? __builtin_clz(word) : 32; }
inline int __popc(unsigned word) { return __builtin_popcount(word); }
inline int __clzll(unsigned long long word) { return word ? __builtin_clzll(word) : 64; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return (static_cast<unsigned long long>(high) << 32 | low) >> shift % 32;
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return (static_cast<unsigned long long>(high) << 32 | low) << shift % 32 >> 32;
}
inline unsigned long long __brevll(unsigned long long word) {
    unsigned long long reversed = 0;
    for (int bit = 0; bit < 64; bit++) reversed = reversed << 1 | (word >> bit & 1);
    return reversed;
}
inline unsigned __brev(unsigned word) { return __brevll(word) >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return static_cast<unsigned __int128>(a) * b >> 64;
}
inline long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }

inline double __dmul_rn(double a, double b) { return a * b; }
inline double __fma_rn(double a, double b, double c) { return __builtin_fma(a, b, c); }
inline long long __double2ll_rn(double real) { return __builtin_llrint(real); }
inline int __double2loint(double real) { return emulator::unaligned<int>(&real); }
inline int __double2hiint(double real) { return emulator::unaligned<long long>(&real) >> 32; }
inline double __hiloint2double(int high, int low) {
    const int words[] = {low, high};
    return emulator::unaligned<double>(words);
}
