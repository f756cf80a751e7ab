//! `verification_key.json`.

use std::array;

use ark_ff::Field;
use rayon::prelude::*;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::json::{self, G1, G2, Number, read_point, write_g1, write_point};
use crate::{Curve, Error, Protocol, Result, check};

/// What a verifier knows of a circuit: each secret of the set-up times a group's generator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerificationKey<E: Curve> {
    /// α in G1.
    pub alpha_g1: E::G1Affine,
    /// β in G2.
    pub beta_g2: E::G2Affine,
    /// γ in G2.
    pub gamma_g2: E::G2Affine,
    /// δ in G2.
    pub delta_g2: E::G2Affine,
    /// `IC`: the bases of the constant 1 and of each public signal.
    pub public_bases: Vec<E::G1Affine>,
}

/// `Base` is a point, or nothing while they are only counted.
#[derive(Serialize, Deserialize)]
#[expect(non_snake_case, reason = "these are the names in the file")]
struct File<Base> {
    protocol: String,
    curve: String,
    nPublic: Number,
    vk_alpha_1: G1,
    vk_beta_2: G2,
    vk_gamma_2: G2,
    vk_delta_2: G2,
    /// snarkjs exports it, and verifies without it.
    #[serde(skip_deserializing)]
    vk_alphabeta_12: Option<[G2; 2]>,
    IC: Vec<Base>,
}

impl<E: Curve> VerificationKey<E> {
    /// Reads a `verification_key.json`, and [checks](Self::check) it.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        let counted: File<IgnoredAny> = json::key::<E, _>(json, Protocol::Groth16)?;
        let (public, bases) = (counted.nPublic.count("nPublic")? as usize, counted.IC.len());
        check::public_len(public)?;
        if bases != public + 1 {
            let expected = format_args!("{} points, one more than nPublic", public + 1);
            return Err(Error::invalid("IC", expected, bases));
        }

        let file: File<G1> = json::parse(json, json::KEY)?;
        let base = |(index, base): (usize, &G1)| read_point(base, &format!("point {index} of IC"));
        let key = Self {
            alpha_g1: read_point(&file.vk_alpha_1, "vk_alpha_1")?,
            beta_g2: read_point(file.vk_beta_2.as_flattened(), "vk_beta_2")?,
            gamma_g2: read_point(file.vk_gamma_2.as_flattened(), "vk_gamma_2")?,
            delta_g2: read_point(file.vk_delta_2.as_flattened(), "vk_delta_2")?,
            public_bases: file.IC.iter().enumerate().map(base).collect::<Result<_>>()?,
        };
        key.check().map(|()| key)
    }

    /// The key as snarkjs exports it.
    pub fn to_json(&self) -> String {
        // `E::pairing` would panic where points off their curves leave nothing to invert.
        let product = E::final_exponentiation(E::miller_loop(self.alpha_g1, self.beta_g2));
        json::print(&File {
            protocol: Protocol::Groth16.snarkjs_name().to_owned(),
            curve: E::ID.snarkjs_name().to_owned(),
            nPublic: Number::bare(self.public_len()),
            vk_alpha_1: write_g1(&self.alpha_g1),
            vk_beta_2: write_point(&self.beta_g2),
            vk_gamma_2: write_point(&self.gamma_g2),
            vk_delta_2: write_point(&self.delta_g2),
            vk_alphabeta_12: product.map(|product| write_target(product.0)),
            IC: self.public_bases.iter().map(write_g1).collect(),
        })
    }

    /// How many public signals the circuit has.
    pub fn public_len(&self) -> usize {
        self.public_bases.len().saturating_sub(1)
    }

    /// Refuses more than 2^20 public signals, points outside their groups, and a secret of zero.
    /// Whoever knows the secrets can forge proofs, which no check can rule out. Anyone can under a
    /// key of snarkjs that has had no contribution, whose `delta_g2` equals its `gamma_g2`.
    pub fn check(&self) -> Result<()> {
        check::public_len(self.public_len())?;
        check::secret(&self.alpha_g1, "vk_alpha_1")?;
        check::secret(&self.beta_g2, "vk_beta_2")?;
        check::secret(&self.gamma_g2, "vk_gamma_2")?;
        check::secret(&self.delta_g2, "vk_delta_2")?;
        if self.public_bases.is_empty() {
            return Err(Error::invalid("IC", "a point for the constant", "none"));
        }
        let fault = |(index, base)| check::point(base, &format!("point {index} of IC")).err();
        self.public_bases.par_iter().enumerate().find_map_first(fault).map_or(Ok(()), Err)
    }
}

fn write_target(element: impl Field) -> [G2; 2] {
    let mut parts = element.to_base_prime_field_elements().map(Number::quoted);
    let mut pair = |_| [(); 2].map(|()| parts.next().expect("the target field has degree 12"));
    array::from_fn(|_| array::from_fn(&mut pair))
}
