//! Zero knowledge by re-randomising the proof with r = s = 0, which needs no MSM over B in G1.

use std::fmt;

use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{AdditiveGroup, Field, UniformRand, Zero};
use limbwise_circom::Curve;
use limbwise_circom::groth16::Proof;
use rand::{CryptoRng, RngCore};

use super::{PreparedKey, Sums};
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

/// A proof whose A and B are final, and whose C is still at infinity.
pub(super) struct Blinded<E: Curve> {
    pub(super) proof: Proof<E>,
    /// What the blinding adds to the sum over C and H.
    pub(super) addend: E::G1,
}

impl<E: Curve> PreparedKey<E> {
    /// With `A = α + a` and `B = β + b`, the proof is `A / t`, `t B + t u δ` and `c + u A`. It is
    /// distributed as one with uniform r and s. See Baghery, Kohlweiss, Siim and Volkhov, "Another
    /// Look at Extraction and Randomization of Groth's zk-SNARK" (2020,
    /// <https://eprint.iacr.org/2020/811>).
    pub(super) fn blind(&self, sums: &Sums<E>) -> Blinded<E> {
        let Blinding { t, u } = *sums.blinding;
        let (mut a, mut b) = (sums.a + self.alpha_g1, sums.b + self.beta_g2);
        // Scaling would leave such an A at infinity and C bare. Both pairs have the pairing 1.
        if a.is_zero() {
            (a, b) = (self.delta_g1.into(), E::G2::ZERO);
        }
        let inverse = t.inverse().expect("t is drawn until it is not zero");
        let in_g1 = || (glv::joint([(a, inverse)]).into_affine(), glv::joint([(a, u)]));
        let in_g2 = || glv::joint([(b, t), (self.delta_g2.into(), t * u)]).into_affine();
        let (b, (a, addend)) = rayon::join(in_g2, in_g1);
        Blinded { proof: Proof { a, b, c: E::G1Affine::zero() }, addend }
    }
}
