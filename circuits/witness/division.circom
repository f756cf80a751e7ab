pragma circom 2.1.0;

include "circomlib/circuits/bitify.circom";
include "circomlib/circuits/comparators.circom";

// Divides integers of 30 bits, so that no product overflows even Goldilocks.
template Division() {
    signal input dividend;
    signal input divisor;
    log("dividing", dividend, "by", divisor);
    signal output quotient <-- dividend \ divisor;
    signal output remainder <-- dividend % divisor;
    signal output isExact <== IsZero()(remainder);

    _ <== Num2Bits(30)(divisor);
    _ <== Num2Bits(30)(quotient);
    _ <== Num2Bits(30)(remainder);
    signal isReduced <== LessThan(30)([remainder, divisor]);
    isReduced === 1;
    dividend === quotient * divisor + remainder;
}

component main = Division();
