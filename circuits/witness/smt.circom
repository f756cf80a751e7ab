pragma circom 2.1.0;

include "circomlib/circuits/smt/smtverifier.circom";

// A proof that a key is in a sparse Merkle tree.
component main {public [root]} = SMTVerifier(8);
