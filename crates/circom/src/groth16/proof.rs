//! `proof.json`.

use serde::{Deserialize, Serialize};

use crate::json::{self, G1, G2, read_point, write_g1, write_point};
use crate::{Curve, Protocol, Result, check};

/// A Groth16 proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof<E: Curve> {
    /// `pi_a`.
    pub a: E::G1Affine,
    /// `pi_b`.
    pub b: E::G2Affine,
    /// `pi_c`.
    pub c: E::G1Affine,
}

#[derive(Serialize, Deserialize)]
struct File {
    pi_a: G1,
    pi_b: G2,
    pi_c: G1,
    protocol: String,
    curve: Option<String>,
}

impl<E: Curve> Proof<E> {
    /// Reads a `proof.json`, and [checks](Self::check) it.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let file: File = json::proof::<E, _>(json, Protocol::Groth16)?;
        let proof = Self {
            a: read_point(&file.pi_a, "pi_a")?,
            b: read_point(file.pi_b.as_flattened(), "pi_b")?,
            c: read_point(&file.pi_c, "pi_c")?,
        };
        proof.check().map(|()| proof)
    }

    /// The proof as snarkjs writes it.
    pub fn to_json(&self) -> String {
        json::print(&File {
            pi_a: write_g1(&self.a),
            pi_b: write_point(&self.b),
            pi_c: write_g1(&self.c),
            protocol: Protocol::Groth16.snarkjs_name().to_owned(),
            curve: Some(E::ID.snarkjs_name().to_owned()),
        })
    }

    /// Refuses a point that is off its curve or outside the group of prime order.
    pub fn check(&self) -> Result<()> {
        check::point(&self.a, "pi_a")?;
        check::point(&self.b, "pi_b")?;
        check::point(&self.c, "pi_c")
    }
}
