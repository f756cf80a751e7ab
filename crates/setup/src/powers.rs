//! Powers of tau, the result of phase 1, which all circuits up to one size share.

use std::cell::Cell;
use std::io::{Read, Seek, Write};

use ark_ff::{Field, PrimeField};
use limbwise_circom::ptau::{self, Powers};
use limbwise_circom::{CurveId, Error as FileError};
use limbwise_host_ref::vector;

use crate::curve::{Curve, Ptau, on_curve};
use crate::error::InFile;
use crate::{Backend, Input, ReadSeek, Result, kernels, step};

/// A point of G2 takes about this many times the work of a point of G1.
const G2_COST: usize = 4;

/// Prepares a `.ptau` for phase 2, as `snarkjs powersoftau prepare phase2` does, with the same bytes.
///
/// This adds the Lagrange bases of every domain, by FFTs over the powers. The powers must fit in host
/// memory.
///
/// # Errors
///
/// [`Error::BadInput`](crate::Error::BadInput) if the file is damaged, or its power is above 27 on
/// BN254 or 31 on BLS12-381. That is found before any output is written.
/// [`Error::Write`](crate::Error::Write) or [`Error::Device`](crate::Error::Device) if the writer or
/// the GPU fails.
pub fn prepare(
    backend: &Backend,
    mut ptau: impl Read + Seek,
    mut prepared: impl Write,
) -> Result<()> {
    fn erased(backend: &Backend, ptau: &mut dyn ReadSeek, prepared: &mut dyn Write) -> Result<()> {
        let curve = ptau::curve_of(&mut *ptau).in_file(Input::Ptau)?;
        on_curve!(curve, prepare_on(backend, ptau, prepared))
    }
    erased(backend, &mut ptau, &mut prepared)
}

fn prepare_on<E: Curve>(
    backend: &Backend,
    ptau: &mut dyn ReadSeek,
    prepared: &mut dyn Write,
) -> Result<()> {
    step!("reading the powers of tau");
    let mut ptau = Ptau::<E>::open(ptau).in_file(Input::Ptau)?;
    let log_size = ptau.log_size();
    check_power::<E>(log_size)?;
    // There are three lists in G1, of which one is twice as long, and one in G2.
    let (total, done) = ((8 << log_size) - 3 + G2_COST * ((2 << log_size) - 1), Cell::new(0));
    let announce = |group: &str, len: usize, cost: usize| {
        let percent = 100 * done.replace(done.get() + cost * len) / total;
        step!("{percent}%, computing a Lagrange basis of 2^{} points in {group}", len.ilog2());
        E::root_of_unity(len.ilog2()).expect("the power has been checked")
    };
    let powers = ptau.read_powers().in_file(Input::Ptau)?;
    kernels::load(backend, &[kernels::points::<E::G1Config>, kernels::points::<E::G2Config>])?;
    powers.write_prepared(
        prepared,
        |powers| Ok(backend.inverse_fft(powers, announce("G1", powers.len(), 1))?),
        |powers| Ok(backend.inverse_fft(powers, announce("G2", powers.len(), G2_COST))?),
    )
}

fn check_power<E: Curve>(log_size: u32) -> Result<()> {
    let max = Powers::<E>::MAX_PREPARED_LOG_SIZE;
    if log_size <= max {
        return Ok(());
    }
    Err(FileError::invalid("power", format_args!("at most {max}"), log_size)).in_file(Input::Ptau)
}

/// Writes a `.ptau` for circuits of up to `2^log_size` rows, whose secrets τ, α and β are these
/// little-endian integers. It is **for tests only**: whoever knows the secrets can forge proofs under
/// every key that is made from it.
///
/// The file is not prepared, and has no record of a ceremony.
///
/// # Errors
///
/// The same as [`prepare`].
pub fn write_for_tests(
    backend: &Backend,
    curve: CurveId,
    log_size: u32,
    secrets: [&[u8]; 3],
    ptau: &mut dyn Write,
) -> Result<()> {
    on_curve!(curve, write_on(backend, log_size, secrets, ptau))
}

fn write_on<E: Curve>(
    backend: &Backend,
    log_size: u32,
    secrets: [&[u8]; 3],
    ptau: &mut dyn Write,
) -> Result<()> {
    check_power::<E>(log_size)?;
    let [tau, alpha, beta] = secrets.map(E::ScalarField::from_le_bytes_mod_order);
    let (rows, one) = (1 << log_size, E::ScalarField::ONE);
    let scalars = |first, len| vector::powers(first, tau, len);
    let powers = Powers::<E> {
        tau_g1: backend.multiples(&scalars(one, 2 * rows - 1))?,
        tau_g2: backend.multiples(&scalars(one, rows))?,
        alpha_g1: backend.multiples(&scalars(alpha, rows))?,
        beta_g1: backend.multiples(&scalars(beta, rows))?,
        beta_g2: backend.multiples(&[beta])?[0],
        ceremony: 0u32.to_le_bytes().to_vec(),
    };
    Ok(powers.write_to(ptau)?)
}
