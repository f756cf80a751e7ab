//! What a participant of a ceremony publishes and compares.

use limbwise_circom::TestKey;
use limbwise_circom::groth16::{self, Beacon, Ceremony, Name, ProvingKey};

use super::hash::Hasher;
use crate::curve::Curve;

/// The history of a Groth16 key, with the hashes that snarkjs shows.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The hash of the circuit's first key.
    pub circuit_hash: [u8; 64],
    /// The contributions, oldest first.
    pub contributions: Vec<Contribution>,
    /// Why anyone can forge proofs under the key, if that is evident.
    pub test_key: Option<TestKey>,
}

/// One contribution to a key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contribution {
    /// The hash by which a contributor recognises the contribution in a later key.
    pub hash: [u8; 64],
    /// The contributor's name. No hash covers it, so any later contributor can change it.
    pub name: Name,
    /// The public source of the secret, if this is a beacon.
    pub beacon: Option<Beacon>,
}

impl Summary {
    pub(super) fn of<E: Curve>(key: &ProvingKey<E>, ceremony: Ceremony<E>) -> Self {
        let summarise = |contribution: groth16::Contribution<E>| Contribution {
            hash: Hasher::default().contribution(&contribution).finish(),
            name: contribution.name,
            beacon: contribution.beacon,
        };
        Self {
            circuit_hash: ceremony.circuit_hash,
            contributions: ceremony.contributions.into_iter().map(summarise).collect(),
            test_key: key.verification_key().check_contributions().err(),
        }
    }
}
