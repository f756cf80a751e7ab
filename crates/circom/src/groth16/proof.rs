//! `proof.json`.

use serde::{Deserialize, Serialize};

use crate::json::{self, G1, G2};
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
pub(crate) struct File<'a> {
    #[serde(borrow)]
    pi_a: G1<'a>,
    pi_b: G2<'a>,
    pi_c: G1<'a>,
    protocol: Option<String>,
    curve: Option<String>,
}

impl File<'_> {
    /// How many points it has.
    pub(crate) const VALUES: usize = 3;
}

impl<E: Curve> Proof<E> {
    /// Reads a `proof.json`, and [checks](Self::check) it.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let text = json::proof::<E>(json, Protocol::Groth16)?;
        let file: File = text.parse()?;
        let proof = Self {
            a: file.pi_a.read("pi_a")?,
            b: file.pi_b.read("pi_b")?,
            c: file.pi_c.read("pi_c")?,
        };
        proof.check().map(|()| proof)
    }

    /// The proof as snarkjs writes it.
    pub fn to_json(&self) -> String {
        json::print(&File {
            pi_a: G1::new(&self.a),
            pi_b: G2::new(&self.b),
            pi_c: G1::new(&self.c),
            protocol: Some(Protocol::Groth16.snarkjs_name().to_owned()),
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
