//! Which existing files the set-up commands may replace.

use std::fs::File;

use limbwise_circom::{KeyKind, Protocol};
use limbwise_engine::{TestKeys, VerificationKey};

use crate::replace::{Replaceable, starts_with};

pub(super) const ANY_KEY: Replaceable = Replaceable::by_header(
    |file| starts_with(file, *b"zkey"),
    "it holds something other than a key; check the order of the arguments, or remove it",
);
/// A set-up can make its own keys again, but nobody can repeat a contribution.
pub(super) const REPRODUCIBLE_KEY: Replaceable = Replaceable::by_header(
    |file| starts_with(file, *b"zkey") && !is_result_of_a_ceremony(file),
    "it holds a key with contributions, or something other than a key; check the arguments, or \
     remove it",
);
pub(super) const ANY_POWERS: Replaceable = Replaceable::by_header(
    |file| starts_with(file, *b"ptau"),
    "it holds something other than powers of tau; check the arguments, or remove it",
);
pub(super) const ANY_VERIFICATION_KEY: Replaceable = Replaceable::by_contents(
    &|json| VerificationKey::from_json(json).is_ok(),
    "it holds something other than a verification key; check the arguments, or remove it",
);

fn is_result_of_a_ceremony(zkey: &File) -> bool {
    let is_sound = |key: VerificationKey| key.check_contributions(TestKeys::Refuse).is_ok();
    KeyKind::of_zkey(zkey).is_ok_and(|kind| kind.protocol == Protocol::Groth16)
        && VerificationKey::from_zkey(zkey).is_ok_and(is_sound)
}
