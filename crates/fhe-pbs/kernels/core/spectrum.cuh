// The spectrum of a real polynomial of SIZE = 2^LOG_SIZE coefficients modulo X^SIZE + 1: its values
// at POINTS = SIZE / 2 roots of X^SIZE + 1.
//
// Modulo the factor X^POINTS - i, coefficients j and j + POINTS fold into one complex number, and
// the other factor only gives the conjugates. Each layer of the FFT splits X^2m - w^2 into X^m - w
// and X^m + w. So the input needs no separate twist, and the output is in bit-reversed order.
//
// For the folding, see Klemsa, "Fast and Error-Free Negacyclic Integer Convolution using Extended
// Fourier Transform", 2021. For the factor tree, see Bernstein, "Multidigit Multiplication for
// Mathematicians", 2001.
#pragma once

#include "limbwise/cuda.cuh"

namespace limbwise {

constexpr u32 SIZE = 1 << LOG_SIZE, LOG_POINTS = LOG_SIZE - 1, POINTS = SIZE / 2;

// The layers run in passes of four. The remaining layers run on "leaves" of LEAF adjacent points.
constexpr u32 PASS_LAYERS = 4, PASSES = LOG_POINTS / PASS_LAYERS;
constexpr u32 LEAF_LAYERS = LOG_POINTS % PASS_LAYERS, LEAF = 1 << LEAF_LAYERS;
constexpr u32 LEAVES = POINTS / LEAF;

struct alignas(16) Complex {
    double re, im;
};

DEVICE Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
DEVICE Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
DEVICE Complex conjugate(Complex a) { return {a.re, -a.im}; }

// Every product states its rounding, so that no compiler may fuse it with an addition. IEEE 754
// then fixes each bit of an FFT.
DEVICE Complex operator*(Complex a, Complex b) {
    return {__fma_rn(a.re, b.re, -__dmul_rn(a.im, b.im)),
            __fma_rn(a.re, b.im, __dmul_rn(a.im, b.re))};
}

// Returns a * b + c.
DEVICE Complex multiply_add(Complex a, Complex b, Complex c) {
    return {__fma_rn(a.re, b.re, __fma_rn(-a.im, b.im, c.re)),
            __fma_rn(a.re, b.im, __fma_rn(a.im, b.re, c.im))};
}

DEVICE Complex load(const Complex* address) {
    const double2 parts = __ldg(reinterpret_cast<const double2*>(address));
    return {parts.x, parts.y};
}

// Position p of the FFT's output holds the value at exp(i pi (4 frequency(p) + 1) / SIZE).
DEVICE u32 frequency(u32 position) { return __brev(position) >> (32 - LOG_POINTS); }

// The index of a position in a key's spectrum. Threads with adjacent leaves get coalesced loads.
DEVICE u32 key_index(u32 position) { return position % LEAF * LEAVES + position / LEAF; }
DEVICE u32 key_position(u32 index) { return index % LEAVES * LEAF + index / LEAVES; }

// The value of X^power at a position. `unit_roots` has exp(i pi t / SIZE) at the bit reversal of t.
// Neighbouring positions need values of t that differ only in the top bits, so their loads fall in
// one short run of the table.
DEVICE Complex monomial_at(const Complex* unit_roots, u32 position, u32 power) {
    return load(unit_roots + (__brev((4 * frequency(position) + 1) * power) >> (31 - LOG_SIZE)));
}

}  // namespace limbwise
