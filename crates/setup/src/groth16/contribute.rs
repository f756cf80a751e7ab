//! Multiplies a key's δ by a new secret.

use std::io::Write;

use ark_ff::Field;
use limbwise_circom::KeyKind;
use limbwise_circom::groth16::{Beacon, Ceremony, Contribution, KeyParts, Name, ProvingKey};
use limbwise_host_ref::points;
use rand::RngCore;
use rand::rngs::OsRng;

use super::hash::Hasher;
use super::sampling::Sampler;
use super::{Summary, wipe};
use crate::curve::{Curve, on_curve};
use crate::error::InFile;
use crate::{Backend, Error, Input, ReadSeek, Result, gpu, kernels, step};

/// Progress is announced after this many bases, which still fill a GPU several times over.
const BASES_PER_STEP: usize = 1 << 18;

/// Where a contribution's secret comes from.
pub(super) enum Source<'a> {
    Random { entropy: &'a [u8] },
    Beacon(Beacon),
}

impl Source<'_> {
    fn sampler(&self) -> Result<Sampler> {
        match self {
            Self::Beacon(beacon) => Ok(Sampler::of_beacon(beacon)),
            Self::Random { entropy } => {
                let mut random = [0; 64];
                OsRng.try_fill_bytes(&mut random).map_err(|error| Error::System(error.into()))?;
                Ok(Sampler::new(&Hasher::default().bytes(&random).bytes(entropy).finish()))
            }
        }
    }

    fn into_beacon(self) -> Option<Beacon> {
        match self {
            Self::Beacon(beacon) => Some(beacon),
            Self::Random { .. } => None,
        }
    }
}

pub(super) fn run(
    backend: &Backend,
    old: &mut dyn ReadSeek,
    new: &mut dyn Write,
    name: Name,
    source: Source,
) -> Result<Summary> {
    let curve = KeyKind::of_zkey(&mut *old).in_file(Input::Zkey)?.curve;
    on_curve!(curve, run_on(backend, old, new, name, source))
}

fn run_on<E: Curve>(
    backend: &Backend,
    old: &mut dyn ReadSeek,
    new: &mut dyn Write,
    name: Name,
    source: Source,
) -> Result<Summary> {
    let (key, mut ceremony) = read_key::<E>(backend, old)?;
    let mut parts = key.into_parts();
    // The kernels are loaded first, so that NVRTC does not run while the secret is in memory.
    kernels::load(backend, &[kernels::points::<E::G1Config>])?;
    step!("drawing the secret");
    let apply = || apply(backend, &mut parts, &ceremony, name, source);
    ceremony.contributions.push(wipe::on_wiped_stacks(apply)?);

    step!("writing the key");
    let key = ProvingKey::new(parts)?;
    key.write_with(new, &ceremony)?;
    Ok(Summary::of(&key, ceremony))
}

/// Reads a key for a ceremony. Unlike a prover, a ceremony needs the L and H queries in the subgroup:
/// a multiple of a point of small order would reveal a part of a contributor's secret.
pub(super) fn read_key<E: Curve>(
    backend: &Backend,
    zkey: &mut dyn ReadSeek,
) -> Result<(ProvingKey<E>, Ceremony<E>)> {
    step!("reading the key");
    let ceremony = Ceremony::read(&mut *zkey).in_file(Input::Zkey)?;
    let key = ProvingKey::<E>::read(zkey).in_file(Input::Zkey)?;
    // The GPU's subgroup check gives only a verdict. If that is no, the CPU finds the bad base.
    let KeyParts { c, h, .. } = key.parts();
    let accepted = match backend {
        Backend::Cpu => false,
        Backend::Gpu(gpu) => gpu::in_subgroup(gpu, c)? && gpu::in_subgroup(gpu, h)?,
    };
    if !accepted {
        key.check_delta_bases().in_file(Input::Zkey)?;
    }
    Ok((key, ceremony))
}

/// Only this function sees the secret.
fn apply<E: Curve>(
    backend: &Backend,
    key: &mut KeyParts<E>,
    ceremony: &Ceremony<E>,
    name: Name,
    source: Source,
) -> Result<Contribution<E>> {
    let (secret, pair_g1) = source.sampler()?.secret_and_pair::<E>();
    let history = Hasher::default().bytes(&ceremony.circuit_hash);
    let history = ceremony.contributions.iter().fold(history, Hasher::contribution);
    let transcript = history.points(&pair_g1).finish();

    let mut in_g1 = [key.delta_g1];
    let mut in_g2 = [key.verification_key.delta_g2, Sampler::new(&transcript).point()];
    points::scale(&mut in_g1, &secret);
    points::scale(&mut in_g2, &secret);
    let ([delta_g1], [delta_g2, response_g2]) = (in_g1, in_g2);
    (key.delta_g1, key.verification_key.delta_g2) = (delta_g1, delta_g2);

    // A secret of zero makes δ infinity, which the new key's check refuses.
    let inverse = secret.inverse().unwrap_or_default();
    let (total, mut done) = (key.c.len() + key.h.len(), 0);
    for bases in key.c.chunks_mut(BASES_PER_STEP).chain(key.h.chunks_mut(BASES_PER_STEP)) {
        step!("applying the secret: {done} of {total} bases");
        backend.scale(bases, &inverse)?;
        done += bases.len();
    }
    let beacon = source.into_beacon();
    Ok(Contribution { delta_g1, pair_g1, response_g2, transcript, name, beacon })
}
