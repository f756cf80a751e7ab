//! Zero knowledge by re-randomising the proof with r = s = 0, which needs no MSM over B in G1.

use std::fmt;

use ark_ec::CurveGroup;
use ark_ff::{AdditiveGroup, Field, UniformRand, Zero};
use limbwise_circom::Curve;
use limbwise_circom::groth16::Proof;
use rand::{CryptoRng, RngCore};

use super::PreparedKey;
use crate::glv;

/// The secret scalars t ≠ 0 and u that hide the witness in one proof. Whoever knows them, or sees
/// two proofs that share them, may learn about the witness.
pub struct Blinding<E: Curve> {
    t: E::ScalarField,
    u: E::ScalarField,
}

impl<E: Curve> Blinding<E> {
    /// Draws t and then u, in the order of ark-groth16's `rerandomize_proof`.
    pub fn draw(rng: &mut (impl RngCore + CryptoRng)) -> Self {
        loop {
            let [t, u] = [(); 2].map(|()| E::ScalarField::rand(rng));
            if !t.is_zero() {
                return Self { t, u };
            }
        }
    }
}

impl<E: Curve> fmt::Debug for Blinding<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Blinding").finish_non_exhaustive()
    }
}

/// The results of a proof's MSMs, without α and β. They are not blinded, so whoever sees them can
/// test a guess of the witness.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sums<E: Curve> {
    /// The sum over the A query.
    pub a: E::G1,
    /// The sum over the B query in G2.
    pub b: E::G2,
    /// The sum over the C and H queries together.
    pub c: E::G1,
}

impl<E: Curve> fmt::Debug for Sums<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sums").finish_non_exhaustive()
    }
}

impl<E: Curve> PreparedKey<E> {
    /// Makes a zero-knowledge proof from the results of its MSMs, on the calling thread.
    ///
    /// With `A = α + a` and `B = β + b`, the proof is `A / t`, `t B + t u δ` and `c + u A`. It is
    /// distributed as one with uniform r and s. See Baghery, Kohlweiss, Siim and Volkhov, "Another
    /// Look at Extraction and Randomization of Groth's zk-SNARK" (2020,
    /// <https://eprint.iacr.org/2020/811>).
    pub fn blind(&self, sums: Sums<E>, blinding: &Blinding<E>) -> Proof<E> {
        let Blinding { t, u } = *blinding;
        let (mut a, mut b) = (sums.a + self.alpha_g1, sums.b + self.beta_g2);
        // Scaling would leave such an A at infinity and C bare. Both pairs have the pairing 1.
        if a.is_zero() {
            (a, b) = (self.delta_g1.into(), E::G2::ZERO);
        }
        let inverse = t.inverse().expect("t is drawn until it is not zero");
        let in_g1 = [glv::joint([(a, inverse)]), glv::joint([(a, u)]) + sums.c];
        let in_g1 = E::G1::normalize_batch(&in_g1);
        let b = glv::joint([(b, t), (self.delta_g2.into(), t * u)]);
        Proof { a: in_g1[0], b: b.into_affine(), c: in_g1[1] }
    }
}
