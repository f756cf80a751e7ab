//! The parameters of a proof system, from which both provers and the verifier are made.

use std::fmt;

use limbwise_field_cuda::MAX_LOG_ROWS;
use limbwise_runtime::{Error, Result};
use p3_commit::UnivariateStarkPcs;
use p3_field::{Field, TwoAdicField};
use p3_fri::FriParameters;
use p3_uni_stark::StarkConfig;

use crate::field::degree;
use crate::hashes::Challenge;
use crate::{Hashes, Hiding, Privacy, Transparent};

/// Each query adds at least a bit of security, so no proof needs more.
const MAX_QUERIES: usize = 1 << 12;

/// Plonky3's own configuration for a [`Config`]. Proofs have this type parameter.
pub type StockConfig<H, P = Transparent> =
    StarkConfig<<P as Privacy<H>>::Pcs, Challenge<H>, <H as Hashes>::Challenger>;

/// The parameters of a proof system. It needs no GPU.
///
/// Plonky3's configuration keeps its parameters private. So this type takes them, and gives both the
/// [`Prover`](crate::Prover) and the [`stock`](Self::stock) configuration.
///
/// # Examples
///
/// ```
/// use limbwise_plonky3::{Config, Keccak};
/// use p3_fri::FriParameters;
/// use p3_goldilocks::Goldilocks;
///
/// let plain = Config::new(Keccak::<Goldilocks>::default(), FriParameters::new_benchmark_zk(()));
/// let config = Config { cap_height: 3, ood_proof_of_work_bits: 8, ..plain }.hiding();
/// let for_the_verifier = config.stock();
/// ```
#[derive(Clone)]
pub struct Config<H: Hashes, P = Transparent> {
    /// The field and the hashes.
    pub hashes: H,
    /// The parameters of FRI. Its trees are those of `hashes`.
    pub fri: FriParameters<()>,
    /// A commitment is the layer of `2^cap_height` nodes of its tree. The default is 0, the root.
    pub cap_height: usize,
    /// The bits of work before the challenges of the lookups. The default is 0.
    pub lookup_proof_of_work_bits: usize,
    /// The bits of work before the out-of-domain point. The default is 0.
    pub ood_proof_of_work_bits: usize,
    /// The challenger that each proof starts from. By default it has observed nothing.
    pub challenger: H::Challenger,
    /// [`Transparent`] or [`Hiding`].
    pub privacy: P,
}

impl<H: Hashes> Config<H> {
    /// Configures proofs that are not hiding, with the defaults of Plonky3's `StarkConfig`.
    pub fn new(hashes: H, fri: FriParameters<()>) -> Self {
        Self {
            challenger: hashes.challenger(),
            hashes,
            fri,
            cap_height: 0,
            lookup_proof_of_work_bits: 0,
            ood_proof_of_work_bits: 0,
            privacy: Transparent,
        }
    }

    /// Makes the proofs hiding, with four elements of salt and four random codewords.
    pub fn hiding(self) -> Config<H, Hiding>
    where
        Hiding: Privacy<H>,
    {
        self.with_privacy(Hiding { random_codewords: 4 })
    }

    /// Like [`Self::hiding`], with a choice of those numbers.
    pub fn with_privacy<P: Privacy<H>>(self, privacy: P) -> Config<H, P> {
        Config {
            hashes: self.hashes,
            fri: self.fri,
            cap_height: self.cap_height,
            lookup_proof_of_work_bits: self.lookup_proof_of_work_bits,
            ood_proof_of_work_bits: self.ood_proof_of_work_bits,
            challenger: self.challenger,
            privacy,
        }
    }
}

impl<H: Hashes, P: Privacy<H>> Config<H, P> {
    pub(crate) const IS_HIDING: bool = P::Pcs::ZK;
    /// The log size of the largest domain.
    pub(crate) const MAX_LOG_SIZE: usize = match H::Val::TWO_ADICITY {
        two_adicity if two_adicity < MAX_LOG_ROWS as usize => two_adicity,
        _ => MAX_LOG_ROWS as usize,
    };

    /// Returns Plonky3's own configuration, for its verifiers and its provers.
    ///
    /// # Panics
    ///
    /// If the proofs are hiding, and the operating system has no randomness.
    pub fn stock(&self) -> StockConfig<H, P> {
        let pcs = self.privacy.pcs(&self.hashes, &self.fri, self.cap_height);
        StarkConfig::new(pcs, self.challenger.clone())
            .with_lookup_proof_of_work_bits(self.lookup_proof_of_work_bits)
            .with_ood_proof_of_work_bits(self.ood_proof_of_work_bits)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (fri, max_log) = (&self.fri, Self::MAX_LOG_SIZE);
        Error::check_range("log_blowup", 1..=max_log, fri.log_blowup)?;
        Error::check_range("log_final_poly_len", 0..=max_log, fri.log_final_poly_len)?;
        Error::check_range("max_log_arity", 1..=usize::MAX, fri.max_log_arity)?;
        Error::check_range("num_queries", 1..=MAX_QUERIES, fri.num_queries)?;
        let work = 0..=(H::Val::bits() - 1).min(u32::BITS as usize);
        for (name, bits) in [
            ("lookup_proof_of_work_bits", self.lookup_proof_of_work_bits),
            ("ood_proof_of_work_bits", self.ood_proof_of_work_bits),
            ("batch_proof_of_work_bits", fri.batch_proof_of_work_bits),
            ("commit_proof_of_work_bits", fri.commit_proof_of_work_bits),
            ("query_proof_of_work_bits", fri.query_proof_of_work_bits),
        ] {
            Error::check_range(name, work.clone(), bits)?;
        }
        if Self::IS_HIDING {
            let codewords = degree::<H::Val>()..=usize::from(u16::MAX);
            Error::check_range("random_codewords", codewords, self.privacy.random_codewords())?;
            Error::check_range("elements of salt", 1..=usize::from(u16::MAX), P::SALT)?;
        }
        Ok(())
    }

    /// Checks the height of a trace that is opened at a number of points, and returns its logarithm.
    pub(crate) fn log_height(&self, height: usize, points: usize) -> Result<u32> {
        let log_height = limbwise_field_cuda::log_len("height of a trace", height)?;
        let log_masked = log_height as usize + usize::from(Self::IS_HIDING);
        let log_extended = log_masked + self.fri.log_blowup;
        Error::check_range(
            "log height of an extended trace",
            0..=Self::MAX_LOG_SIZE,
            log_extended,
        )?;
        let log_final_len = self.fri.log_final_poly_len;
        if log_final_len > 0 && log_masked <= log_final_len {
            let expected = format_args!("more than the final polynomial's 2^{log_final_len}");
            return Err(Error::invalid("height of a trace", expected, height));
        }
        // Plonky3 wants twice as many masks in a column as the proof reveals values of it.
        let masks = 2 * (degree::<H::Val>() * points + self.fri.num_queries);
        if Self::IS_HIDING && height < masks {
            let expected = format_args!("at least {masks}, to mask the queries");
            return Err(Error::invalid("height of a hidden trace", expected, height));
        }
        Ok(log_height)
    }
}

impl<H: Hashes, P: fmt::Debug> fmt::Debug for Config<H, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("hashes", &self.hashes)
            .field("fri", &self.fri)
            .field("cap_height", &self.cap_height)
            .field("lookup_proof_of_work_bits", &self.lookup_proof_of_work_bits)
            .field("ood_proof_of_work_bits", &self.ood_proof_of_work_bits)
            .field("privacy", &self.privacy)
            .finish_non_exhaustive()
    }
}
