pragma circom 2.1.0;

include "circomlib/circuits/sha256/sha256.circom";

// The SHA-256 of a private message of 32 blocks, for the benchmarks of the set-up. It has just under
// 2^20 constraints. The last block also holds the padding, which takes at least 65 bits.
component main = Sha256(32 * 512 - 72);
