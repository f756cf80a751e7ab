//! The service as its clients see it, in this process.

mod access;
mod cards;
mod catalog;
mod connections;
mod description;
mod harness;
mod load;
mod requests;
