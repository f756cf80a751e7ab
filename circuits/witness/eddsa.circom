pragma circom 2.1.0;

include "circomlib/circuits/eddsaposeidon.circom";

// Point arithmetic has a division at every step, and Poseidon has long tables of constants.
component main {public [M]} = EdDSAPoseidonVerifier();
