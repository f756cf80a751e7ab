//! A configuration's kernels and tables on one device.

use std::sync::Arc;

use ark_ff::FftField;
use limbwise_air::{Constraints, LogupLayout, Lookups, RowOrder};
use limbwise_field_cuda::{Matrix, Transposer, Vectors};
use limbwise_merkle::{Gather, Grinder, Merkle, grind_variant, tree_variant};
use limbwise_ntt::{Batch, Ntt};
use limbwise_prover::stark::{Cosets, TwoAdicFri, two_adic_programs};
use limbwise_runtime::Device;
use parking_lot::Mutex;

use crate::hashes::{Native, NativeChallenge};
use crate::plans::Plans;
use crate::{Config, Hashes, Privacy, Result, Transparent};

/// A [`Config`] on a device. It keeps its kernels and twiddles from one proof to the next, and threads
/// may share it.
#[derive(Debug)]
pub struct Prover<H: Hashes, P = Transparent> {
    pub(crate) config: Config<H, P>,
    /// Commitments carry its address, because under other hashes they would give an invalid proof.
    pub(crate) identity: Arc<()>,
    pub(crate) device: Device,
    /// A second stream, whose uploads overlap the kernels of the first.
    pub(crate) bus: Device,
    pub(crate) constraints: Constraints<NativeChallenge<H>>,
    pub(crate) cosets: Cosets<NativeChallenge<H>>,
    pub(crate) gather: Gather,
    pub(crate) grinder: Grinder<H::Work>,
    pub(crate) lookups: Lookups<NativeChallenge<H>>,
    pub(crate) merkle: Merkle<H::Hasher>,
    pub(crate) plans: Plans<Native<H>>,
    pub(crate) transposer: Transposer<Native<H>>,
    /// Only hiding proofs need these.
    pub(crate) vectors: Option<Vectors<Native<H>>>,
    /// The folds of the largest layer so far, with its log size.
    folds: Mutex<Option<(u32, TwoAdicFri<NativeChallenge<H>>)>>,
}

impl<H: Hashes, P: Privacy<H>> Prover<H, P> {
    /// Compiles the kernels that do not depend on an AIR, or finds them in the cache.
    ///
    /// # Errors
    ///
    /// [`Error::Runtime`](crate::Error::Runtime) if there is no compiler, or if a parameter is out of
    /// range. The message then names the parameter.
    pub fn new(device: &Device, config: &Config<H, P>) -> Result<Self> {
        config.check()?;
        let (hasher, work) = (config.hashes.hasher(), config.hashes.work());
        let is_hiding = Config::<H, P>::IS_HIDING;
        let mut programs = Ntt::<Native<H>>::programs(device, 8, Batch::Rows, 1);
        programs.extend([tree_variant("", &hasher)?, grind_variant("", &work)]);
        programs.extend(two_adic_programs::<NativeChallenge<H>>(""));
        programs.push(Transposer::<Native<H>>::program());
        programs.extend(Vectors::<Native<H>>::programs().into_iter().filter(|_| is_hiding));
        device.load_all(&programs)?;
        Ok(Self {
            config: config.clone(),
            identity: Arc::default(),
            device: device.clone(),
            bus: device.new_stream()?,
            constraints: Constraints::new(device, RowOrder::BIT_REVERSED),
            cosets: Cosets::new(device)?,
            gather: Gather::new(device)?,
            grinder: Grinder::new(device, work)?,
            lookups: Lookups::new(device, RowOrder::BIT_REVERSED, LogupLayout::Accumulator),
            merkle: Merkle::with_hasher(device, hasher)?,
            plans: Plans::new(device),
            transposer: Transposer::new(device)?,
            vectors: is_hiding.then(|| Vectors::new(device)).transpose()?,
            folds: None.into(),
        })
    }

    /// The configuration.
    pub fn config(&self) -> &Config<H, P> {
        &self.config
    }

    /// The device, on whose stream the proofs run.
    pub fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn log_blowup(&self) -> u32 {
        self.config.fri.log_blowup as u32
    }

    /// Returns the log height at which a trace is committed. Masks double its rows.
    pub(crate) fn log_extended(&self, log_height: u32) -> u32 {
        log_height + u32::from(Config::<H, P>::IS_HIDING) + self.log_blowup()
    }

    /// Extends columns on the coset of `shift` to the coset on which they are committed.
    pub(crate) fn extend(
        &self,
        values: &Matrix<Native<H>>,
        shift: Native<H>,
    ) -> Result<Matrix<Native<H>>> {
        Ok(self.plans.extend(values, shift, FftField::GENERATOR, self.log_blowup())?)
    }

    /// Returns folds for layers of up to `2^log_size` rows.
    pub(crate) fn folds(&self, log_size: u32) -> Result<TwoAdicFri<NativeChallenge<H>>> {
        let mut largest = self.folds.lock();
        match &*largest {
            Some((size, folds)) if *size >= log_size => Ok(folds.clone()),
            _ => Ok(largest.insert((log_size, TwoAdicFri::new(&self.device, log_size)?)).1.clone()),
        }
    }
}
