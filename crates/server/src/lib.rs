#![cfg_attr(not(doctest), doc = include_str!("../README.md"))]

mod catalog;
mod circuit;
mod error;
mod http;
mod job;
mod key_file;
mod limits;
mod metrics;
mod queue;
mod service;
mod threads;
mod worker;

pub use catalog::Catalog;
pub use error::{Error, Result};
pub use http::{Access, Listener};
pub use limbwise_engine as engine;
pub use limits::Limits;
pub use queue::Fleet;
pub use service::{Service, Shutdown};
pub use worker::Provers;
