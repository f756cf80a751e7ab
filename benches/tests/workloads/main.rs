//! Whole jobs of every crate, as the benchmarks define them.

mod checks;
mod faults;
mod jobs;
mod least_card;
