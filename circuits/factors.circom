pragma circom 2.1.0;

// A prover shows that they know two factors of a number, neither of which is 1.
//
// The circuit is so small that a test can prove it a thousand times. It has no range checks, so it is
// a test circuit only.
template Factors() {
    signal input a;
    signal input b;
    signal output product;

    assert(a != 1 && b != 1);
    product <== a * b;
}

component main = Factors();
