pragma circom 2.1.0;

include "circomlib/circuits/bitify.circom";
include "circomlib/circuits/sha256/sha256.circom";

// Nearly every signal is a bit, and the witness is long enough to be read in several batches.
template Sha256Block() {
    signal input message;
    signal output digest[256] <== Sha256(248)(Num2Bits(248)(message));
}

component main = Sha256Block();
