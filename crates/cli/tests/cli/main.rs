//! The command as a user runs it.

mod calldata;
mod folder;
mod inputs;
mod kill;
mod limits;
mod prove;
mod prove_many;
mod saved;
mod setup;
mod streams;
mod test_keys;
mod verify;
