//! Witnesses, public signals and proofs whose curve is known only at run time.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use ark_ff::PrimeField;
use limbwise_circom::{Curve, Error as FileError, public_to_json, wide_share};

use crate::Result;

/// The values of a circuit's signals, on any curve. `Debug` shows none of them.
///
/// [`KeyHeader::read_witness`](crate::KeyHeader::read_witness) reads one from a `.wtns`, and
/// [`KeyHeader::witness_from`](crate::KeyHeader::witness_from) takes one from a witness program.
#[derive(Clone, Debug)]
pub struct Witness(Arc<dyn AnyWitness>);

trait AnyWitness: Any + fmt::Debug + Send + Sync {
    fn wide_share(&self) -> f64;
}

impl<E: Curve> AnyWitness for limbwise_circom::Witness<E> {
    fn wide_share(&self) -> f64 {
        wide_share(self.values())
    }
}

/// The public signals of a witness, on any curve.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicSignals(pub(crate) JsonValue);

/// A proof of any protocol and curve.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof(pub(crate) JsonValue);

/// A value of any type, with the function that prints it as JSON.
#[derive(Clone)]
pub(crate) struct JsonValue(Arc<dyn Printable>);

trait Printable: Send + Sync {
    fn value(&self) -> &dyn Any;
    fn to_json(&self) -> String;
}

impl<T: Any + Send + Sync> Printable for (T, fn(&T) -> String) {
    fn value(&self) -> &dyn Any {
        &self.0
    }

    fn to_json(&self) -> String {
        self.1(&self.0)
    }
}

impl Witness {
    /// Estimates the share of the values that are neither 0 nor 1. A proof's time grows with it.
    pub fn wide_share(&self) -> f64 {
        self.0.wide_share()
    }

    pub(crate) fn typed<E: Curve>(&self) -> Result<&limbwise_circom::Witness<E>> {
        downcast(&*self.0, "witness")
    }
}

impl<E: Curve> From<Arc<limbwise_circom::Witness<E>>> for Witness {
    fn from(witness: Arc<limbwise_circom::Witness<E>>) -> Self {
        Self(witness)
    }
}

impl PublicSignals {
    pub(crate) fn new<F: PrimeField>(signals: Vec<F>) -> Self {
        Self(JsonValue::new(signals, |signals| public_to_json(signals)))
    }

    /// Returns the contents of `public.json`, as snarkjs writes them.
    pub fn to_json(&self) -> String {
        self.0.0.to_json()
    }
}

impl Proof {
    /// Returns the contents of `proof.json`, as snarkjs writes them.
    pub fn to_json(&self) -> String {
        self.0.0.to_json()
    }
}

impl JsonValue {
    pub(crate) fn new<T: Any + Send + Sync>(value: T, to_json: fn(&T) -> String) -> Self {
        Self(Arc::new((value, to_json)))
    }

    /// Returns the value if it has the type that a key expects. `what` names it in the error.
    pub(crate) fn typed<T: Any>(&self, what: &str) -> Result<&T> {
        downcast(self.0.value(), what)
    }
}

fn downcast<'a, T: Any>(value: &'a dyn Any, what: &str) -> Result<&'a T> {
    let mismatch = || FileError::invalid(what, "the protocol and curve of the key", "others");
    Ok(value.downcast_ref().ok_or_else(mismatch)?)
}

/// Each value has exactly one JSON text, so comparing the texts compares the values.
impl PartialEq for JsonValue {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_json() == other.0.to_json()
    }
}

impl Eq for JsonValue {}

impl fmt::Debug for JsonValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_json())
    }
}
