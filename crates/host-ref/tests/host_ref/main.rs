//! The oracle against outside libraries: arkworks for the arithmetic, snarkjs for the protocol.

mod arithmetic;
mod plonk;
