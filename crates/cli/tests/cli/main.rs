//! The command as a user runs it.

mod calldata;
mod fleet;
mod folder;
mod inputs;
mod kill;
mod limits;
mod prove;
mod prove_many;
mod saved;
mod serve;
mod setup;
mod streams;
mod test_keys;
mod verify;
