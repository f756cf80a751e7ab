//! A key on a device.

use std::fmt;

use limbwise_circom::plonk::{Proof, ProvingKey, VerificationKey};
use limbwise_circom::{Witness, WitnessError};
use limbwise_msm::Msm;
use limbwise_runtime::Device;
use rand::rngs::OsRng;
use rand::{CryptoRng, RngCore};

use super::names::{FIRST_ROW, SELECTORS, SIGMAS, X, cosets};
use super::signals::Wiring;
use super::{constraints, rounds};
use crate::{Curve, Error, Form, PolynomialStore, Precompute};

/// A proving key, resident on a device, that proves any number of witnesses.
pub struct Prover<E: Curve> {
    pub(super) verification_key: VerificationKey<E>,
    witness_len: usize,
    /// The circuit's polynomials, in every form that a proof reads.
    pub(super) fixed: PolynomialStore<E::ScalarField>,
    pub(super) wiring: Wiring<E::ScalarField>,
    pub(super) constraints: constraints::Kernels<E::ScalarField>,
    pub(super) powers: Msm<E::G1Config>,
}

impl<E: Curve> Prover<E> {
    /// Copies a key to a device, after which the host's copy may be dropped. Precomputation makes
    /// each proof faster, at the cost of memory and of time here.
    pub fn new(
        device: &Device,
        key: &ProvingKey<E>,
        precompute: Precompute,
    ) -> Result<Self, Error> {
        let _span = tracing::info_span!("load").entered();
        let parts = key.parts();
        let log_size = parts.verification_key.log_size;
        let mut fixed = PolynomialStore::with_root(device, log_size, E::two_adic_root())?;

        let polynomials = parts.selectors.iter().chain(&parts.sigmas);
        for (name, coefficients) in SELECTORS.into_iter().chain(SIGMAS).zip(polynomials) {
            fixed.set(name, Form::Coefficients, coefficients)?;
            for form in [Form::Values].into_iter().chain(cosets()) {
                fixed.convert(name, Form::Coefficients, form)?;
            }
        }
        fixed.set_x(X, Form::Values)?;
        for coset in cosets() {
            fixed.set_x(X, coset)?;
            fixed.set_lagrange(FIRST_ROW, coset, 0)?;
        }

        Ok(Self {
            verification_key: parts.verification_key.clone(),
            witness_len: parts.witness_len,
            fixed,
            wiring: Wiring::new(device, key)?,
            constraints: constraints::Kernels::load(
                device,
                &constraints::program::<E::ScalarField>(),
            )?,
            powers: Msm::new(device, &parts.powers, precompute)?,
        })
    }

    /// A zero-knowledge proof, blinded from the operating system's generator.
    pub fn prove(&self, witness: &Witness<E>) -> Result<Proof<E>, Error> {
        self.prove_with_rng(witness, &mut OsRng)
    }

    /// As [`Self::prove`], with eleven blinders from `rng`. Whoever knows them may learn the
    /// witness.
    pub fn prove_with_rng(
        &self,
        witness: &Witness<E>,
        rng: &mut (impl RngCore + CryptoRng),
    ) -> Result<Proof<E>, Error> {
        let (expected, got) = (self.witness_len, witness.values().len());
        if got != expected {
            return Err(WitnessError::Length { expected, got }.into());
        }
        let _span = tracing::info_span!("plonk", rows = self.fixed.size()).entered();
        rounds::prove(self, witness.values(), rng)
    }
}

impl<E: Curve> fmt::Debug for Prover<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prover").field("rows", &self.fixed.size()).finish_non_exhaustive()
    }
}
