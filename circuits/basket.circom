pragma circom 2.1.0;

include "circomlib/circuits/bitify.circom";
include "circomlib/circuits/comparators.circom";
include "circomlib/circuits/poseidon.circom";

// A shopper shows that a secret basket fits a public budget at public prices, and commits to it.
//
// The sums over bits and over items are long linear combinations. snarkjs turns those into
// additions that feed one another, which a prover must evaluate in order.
//
// circomlib's Poseidon has constants for BN254. On another curve this is a test circuit only.
template Basket(items, bits) {
    signal input price[items];
    signal input budget;
    signal input quantity[items];
    signal input salt;

    signal output commitment;
    signal output units;

    signal cost[items];
    var total = 0;
    var count = 0;
    var packed = 0;
    for (var i = 0; i < items; i++) {
        _ <== Num2Bits(bits)(price[i]);
        _ <== Num2Bits(bits)(quantity[i]);
        cost[i] <== price[i] * quantity[i];
        total += cost[i];
        count += quantity[i];
        packed += quantity[i] * 2 ** (bits * i);
    }

    // A comparison is sound only if both sides are known to fit its width.
    var totalBits = 2 * bits + nbits(items);
    _ <== Num2Bits(totalBits)(budget);
    signal affordable <== LessEqThan(totalBits)([total, budget]);
    affordable === 1;

    commitment <== Poseidon(2)([packed, salt]);
    units <== count;
}

component main {public [price, budget]} = Basket(5, 10);
