//! The command as a user runs it.

mod folder;
mod prove;
mod prove_many;
mod verify;
