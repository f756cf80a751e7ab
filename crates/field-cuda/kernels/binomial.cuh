// The extension field Base[X] / (X^D - W) over a one-word prime field.
//
// Inversion multiplies the Frobenius conjugates: Bailey and Paar, "Efficient arithmetic in finite
// field extensions with application in elliptic curve cryptography" (2001).
#pragma once

#include "limbwise/deferred.cuh"
#include "limbwise/derived.cuh"

namespace limbwise {

// The runtime aligns an element to the largest power of two that divides its size, up to 16 bytes.
template <u64 SIZE>
constexpr u64 ALIGNMENT_OF_SIZE = SIZE % 16 ? SIZE & -SIZE : 16;

// `W` and `FROBENIUS_ROOT`, which is X^p / X, are the words of base-field elements.
template <class BaseField, int D, auto W, auto FROBENIUS_ROOT>
struct alignas(ALIGNMENT_OF_SIZE<D * sizeof(BaseField)>) Binomial {
    using Base = BaseField;
    using F = Binomial;
    static constexpr int DEGREE = D;

    Base coefficients[D];

    template <class Coordinate>
    static DEVICE F from_coordinates(Coordinate coordinate) {
        F element;
        UNROLL
        for (int k = 0; k < D; k++) element.coefficients[k] = coordinate(k);
        return element;
    }
    static DEVICE F from(Base constant) { return {{constant}}; }
    static DEVICE F from(F same) { return same; }
    static DEVICE F one() { return from(Base::one()); }

    template <class Generator>
    static DEVICE F draw(Generator& generator) {
        return from_coordinates([&](int) { return Base::draw(generator); });
    }

    // The coefficient of X^k.
    DEVICE Base operator[](int k) const { return coefficients[k]; }

    friend DEVICE F operator+(F a, F b) {
        return from_coordinates([&](int k) { return a[k] + b[k]; });
    }
    friend DEVICE F operator-(F a, F b) {
        return from_coordinates([&](int k) { return a[k] - b[k]; });
    }
    friend DEVICE F operator*(F a, F b) {
        return from_coordinates([&](int k) { return coefficient_of_product(a, b, k); });
    }
    friend DEVICE bool operator==(F a, F b) {
        bool equal = true;
        UNROLL
        for (int k = 0; k < D; k++) equal &= a[k] == b[k];
        return equal;
    }

    friend DEVICE F operator+(F a, Base b) { return a + from(b); }
    friend DEVICE F operator-(F a, Base b) { return a - from(b); }
    friend DEVICE F operator*(F a, Base b) {
        return from_coordinates([&](int k) { return a[k] * b; });
    }
    friend DEVICE F operator+(Base a, F b) { return b + a; }
    friend DEVICE F operator-(Base a, F b) { return from(a) - b; }
    friend DEVICE F operator*(Base a, F b) { return b * a; }

    DEVICE Inverse<F> deferred_inverse() const {
        F conjugates = frobenius();
        NO_UNROLL
        for (int i = 2; i < D; i++) conjugates = (conjugates * *this).frobenius();
        return {conjugates, coefficient_of_product(conjugates, *this, 0)};
    }
    // The inverse of zero is zero.
    DEVICE F inverse() const { return deferred_inverse().finish(); }

    // A sum of extension weights times base values.
    struct WeightedSum {
        typename Base::Form::Sum parts[D];

        DEVICE WeightedSum& add(F weight, Base value) {
            UNROLL
            for (int k = 0; k < D; k++) parts[k].add(weight[k].word, value.word);
            return *this;
        }
        DEVICE void shrink() {
            UNROLL
            for (auto& part : parts) part.shrink();
        }
        DEVICE F reduce() const {
            return from_coordinates([&](int k) { return Base{parts[k].result()}; });
        }
    };

    LIMBWISE_DERIVED_ARITHMETIC(F)

  private:
    // Schoolbook multiplication, in which X^D wraps around to W.
    static DEVICE Base coefficient_of_product(F a, F b, int k) {
        Base direct = a[0] * b[k], wrapped = {};
        UNROLL
        for (int i = 1; i < D; i++) (i <= k ? direct : wrapped) += a[i] * b[(k - i + D) % D];
        return k == D - 1 ? direct : direct + wrapped * Base{W};
    }

    // The element to the power p.
    DEVICE F frobenius() const {
        F image = *this;
        Base scale = {FROBENIUS_ROOT};
        UNROLL
        for (int k = 1; k < D; k++) image.coefficients[k] *= scale, scale *= Base{FROBENIUS_ROOT};
        return image;
    }
};

}  // namespace limbwise
