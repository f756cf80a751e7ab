//! Includes each page of the manual as a module's doc, so that its examples run as doctests.

#[cfg(test)]
mod clients;

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
