//! `proof.json`.

use serde::{Deserialize, Serialize};

use crate::json::{self, G1, Number, read_point, write_g1};
use crate::{Curve, Protocol, Result, check};

const POINT_NAMES: [&str; 9] = ["A", "B", "C", "Z", "T1", "T2", "T3", "Wxi", "Wxiw"];

/// A PLONK proof.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof<E: Curve> {
    /// The commitments to a, b and c.
    pub wires: [E::G1Affine; 3],
    /// The commitment to the permutation's grand product.
    pub z: E::G1Affine,
    /// The commitments to the three parts of the quotient.
    pub quotient: [E::G1Affine; 3],
    /// The values that are opened.
    pub evaluations: Evaluations<E::ScalarField>,
    /// The opening proofs at ξ and at ξω.
    pub openings: [E::G1Affine; 2],
}

/// The values that a proof opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Evaluations<F> {
    /// a, b and c at ξ.
    pub wires: [F; 3],
    /// The first two permutation polynomials at ξ.
    pub sigmas: [F; 2],
    /// The grand product at ξω.
    pub shifted_z: F,
}

#[derive(Serialize, Deserialize)]
#[expect(non_snake_case, reason = "these are the names in the file")]
struct File {
    A: G1,
    B: G1,
    C: G1,
    Z: G1,
    T1: G1,
    T2: G1,
    T3: G1,
    Wxi: G1,
    Wxiw: G1,
    eval_a: Number,
    eval_b: Number,
    eval_c: Number,
    eval_s1: Number,
    eval_s2: Number,
    eval_zw: Number,
    protocol: String,
    curve: Option<String>,
}

impl<E: Curve> Proof<E> {
    /// Reads a `proof.json`, and [checks](Self::check) it.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let file: File = json::proof::<E, _>(json, Protocol::Plonk)?;
        let g1 = |point: G1, name| read_point(&point, name);
        let proof = Self {
            wires: [g1(file.A, "A")?, g1(file.B, "B")?, g1(file.C, "C")?],
            z: g1(file.Z, "Z")?,
            quotient: [g1(file.T1, "T1")?, g1(file.T2, "T2")?, g1(file.T3, "T3")?],
            openings: [g1(file.Wxi, "Wxi")?, g1(file.Wxiw, "Wxiw")?],
            evaluations: Evaluations {
                wires: [
                    file.eval_a.element("eval_a")?,
                    file.eval_b.element("eval_b")?,
                    file.eval_c.element("eval_c")?,
                ],
                sigmas: [file.eval_s1.element("eval_s1")?, file.eval_s2.element("eval_s2")?],
                shifted_z: file.eval_zw.element("eval_zw")?,
            },
        };
        proof.check().map(|()| proof)
    }

    /// The proof as snarkjs writes it.
    pub fn to_json(&self) -> String {
        let Evaluations { wires, sigmas, shifted_z } = self.evaluations;
        json::print(&File {
            A: write_g1(&self.wires[0]),
            B: write_g1(&self.wires[1]),
            C: write_g1(&self.wires[2]),
            Z: write_g1(&self.z),
            T1: write_g1(&self.quotient[0]),
            T2: write_g1(&self.quotient[1]),
            T3: write_g1(&self.quotient[2]),
            Wxi: write_g1(&self.openings[0]),
            Wxiw: write_g1(&self.openings[1]),
            eval_a: Number::quoted(wires[0]),
            eval_b: Number::quoted(wires[1]),
            eval_c: Number::quoted(wires[2]),
            eval_s1: Number::quoted(sigmas[0]),
            eval_s2: Number::quoted(sigmas[1]),
            eval_zw: Number::quoted(shifted_z),
            protocol: Protocol::Plonk.snarkjs_name().to_owned(),
            curve: Some(E::ID.snarkjs_name().to_owned()),
        })
    }

    /// Refuses a point that is off the curve or outside the group of prime order.
    pub fn check(&self) -> Result<()> {
        let points = self.wires.iter().chain([&self.z]).chain(&self.quotient).chain(&self.openings);
        points.zip(POINT_NAMES).try_for_each(|(point, name)| check::point(point, name))
    }
}
