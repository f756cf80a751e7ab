//! Draws scalars and points from a seed, exactly as snarkjs does. A verifier repeats the draws of each
//! beacon and each hash to G2.

use ark_ec::CurveGroup;
use ark_ec::scalar_mul::double_and_add_affine;
use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
use ark_ff::Field;
use limbwise_circom::container::FileField;
use limbwise_circom::groth16::Beacon;
use limbwise_host_ref::points;
use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha20Rng;
use sha2::{Digest, Sha256};

use crate::curve::Curve;

/// The 64-bit limbs of the largest prime field.
const MAX_LIMBS: usize = 6;

/// A seeded ChaCha20. Neither it nor a value that it draws is ever on the heap, which could not be
/// wiped.
pub(super) struct Sampler(ChaCha20Rng);

impl Sampler {
    /// The key is the first 32 bytes of a hash, as big-endian words.
    pub(super) fn new(hash: &[u8]) -> Self {
        Self(ChaCha20Rng::from_seed(std::array::from_fn(|index| hash[index ^ 3])))
    }

    pub(super) fn of_beacon(beacon: &Beacon) -> Self {
        let rounds = 1..1u64 << beacon.log_iterations();
        Self::new(&rounds.fold(Sha256::digest(beacon.hash()), |hash, _| Sha256::digest(hash)))
    }

    /// Draws a contribution's secret x, and then the points s and x times s of G1.
    pub(super) fn secret_and_pair<E: Curve>(&mut self) -> (E::ScalarField, [E::G1Affine; 2]) {
        let secret = self.element();
        let mut pair = [self.point(); 2];
        points::scale(&mut pair[1..], &secret);
        (secret, pair)
    }

    /// Draws x and the sign of y until they are on the curve, and then clears the cofactor.
    pub(super) fn point<C>(&mut self) -> Affine<C>
    where
        C: SWCurveConfig<BaseField: Field<BasePrimeField: FileField>>,
    {
        loop {
            let parts = (0..C::BaseField::extension_degree()).map(|_| self.element());
            let x = C::BaseField::from_base_prime_field_elems(parts).expect("one for each degree");
            if let Some(point) =
                Affine::<C>::get_point_from_x_unchecked(x, self.0.next_u32() % 2 == 1)
            {
                return double_and_add_affine(&point, C::COFACTOR).into_affine();
            }
        }
    }

    /// Draws the Montgomery form by rejection. Each limb gets its high word first.
    fn element<F: FileField>(&mut self) -> F {
        let mut limbs = [[0; 8]; MAX_LIMBS];
        let limbs = &mut limbs[..size_of::<F>() / 8];
        let spare_bits = 64 * limbs.len() as u32 - F::MODULUS_BIT_SIZE;
        loop {
            limbs.fill_with(|| self.0.next_u64().rotate_left(32).to_le_bytes());
            limbs[limbs.len() - 1][7] &= u8::MAX >> spare_bits;
            if let Some(element) = F::from_montgomery_bytes(limbs.as_flattened()) {
                return element;
            }
        }
    }
}
