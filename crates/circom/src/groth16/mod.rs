//! Groth16 keys and proofs, in the formats of snarkjs 0.7 and ark-groth16.
//!
//! The protocol is from Groth, "On the Size of Pairing-based Non-interactive Arguments" (2016,
//! <https://eprint.iacr.org/2016/260>).
//!
//! A circuit is a rank-1 constraint system (R1CS): row i requires `(A z)_i (B z)_i = (C z)_i` of
//! the witness z. After the constraints, the constant 1 and each public signal have a row of their
//! own in A.

#[cfg(feature = "ark-groth16")]
mod arkworks;
mod ceremony;
mod matrix;
mod proof;
mod proving_key;
mod terms;
mod verification_key;
mod zkey;

pub use ceremony::{Beacon, Ceremony, Contribution, Name};
pub use matrix::Matrix;
pub(crate) use proof::File as ProofFile;
pub use proof::Proof;
pub use proving_key::{KeyParts, ProvingKey, Reduction};
pub use verification_key::VerificationKey;
