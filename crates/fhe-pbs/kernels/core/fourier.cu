// The negacyclic FFT of polynomials with signed coefficients, and its inverse. Spectra are in
// natural order, and a thread block takes one polynomial.
//
// The passes run in shared memory, or in POINTS values of `scratch` if shared memory is too small.
#include "core/fft.cuh"
#include "core/torus.cuh"

using namespace limbwise;

using Word = WORD;

DEVICE Complex* working_array(Complex* scratch) {
    return scratch ? scratch + u64(blockIdx.x) * POINTS : shared_memory<Complex>();
}

KERNEL(THREADS)
fft_forward(Complex* spectra, const Word* polynomials, const Complex* roots, Complex* scratch) {
    const Word* polynomial = polynomials + u64(blockIdx.x) * SIZE;
    Complex *spectrum = spectra + u64(blockIdx.x) * POINTS, *array = working_array(scratch);

    begin_forward(array, threadIdx.x, [&](u32 j) { return double(to_signed(polynomial[j])); });
    run_passes<Direction::Forward, 1, 1>(array, roots);
    block_for_each<LEAVES>([&](u32 leaf) {
        Complex values[LEAF];
        Leaf(leaf, roots).end_forward(array, values);
        UNROLL
        for (u32 i = 0; i < LEAF; i++) spectrum[frequency(leaf * LEAF + i)] = values[i];
    });
}

// Transforms `spectra` back. If `factors` is not null, it first multiplies by them pointwise.
KERNEL(THREADS)
fft_inverse(Word* polynomials, const Complex* spectra, const Complex* factors, const Complex* roots,
            Complex* scratch) {
    constexpr double SCALE = (BITS<Word> == 32 ? 0x1p-32 : 0x1p-64) / POINTS;
    Word* polynomial = polynomials + u64(blockIdx.x) * SIZE;
    Complex* array = working_array(scratch);

    block_for_each<LEAVES>([&](u32 leaf) {
        Complex values[LEAF];
        UNROLL
        for (u32 i = 0; i < LEAF; i++) {
            const u64 index = u64(blockIdx.x) * POINTS + frequency(leaf * LEAF + i);
            values[i] = factors ? spectra[index] * factors[index] : spectra[index];
        }
        Leaf(leaf, roots).begin_backward(array, values);
    });
    run_passes<Direction::Backward, 1, 1>(array, roots);
    end_backward(array, threadIdx.x,
                 [&](u32 j, double value) { polynomial[j] = to_torus<Word>(value * SCALE); });
}
