//! The set-up of a circuit for PLONK, which needs no secret beyond the powers of tau.
//!
//! The protocol is from Gabizon, Williamson and Ciobotaru, "PLONK: Permutations over Lagrange-bases
//! for Oecumenical Noninteractive arguments of Knowledge" (2019, <https://eprint.iacr.org/2019/953>).

mod gates;

use std::array;
use std::io::{Read, Seek, Write};

use ark_ff::{AdditiveGroup, FftField};
use limbwise_circom::plonk::{KeyParts, ProvingKey, VerificationKey};
use limbwise_circom::ptau::Series;
use limbwise_circom::{Error as FileError, TestKey};
use limbwise_host_ref::plonk::permutation;

use self::gates::Gates;
use crate::curve::{Curve, Inputs, on_circuit};
use crate::error::InFile;
use crate::{Backend, Input, ReadSeek, Result, kernels, step};

/// The quotient needs a domain of at least this size.
const MIN_ROWS: usize = 8;
/// k1 and k2, as snarkjs chooses them.
const COSET_SHIFTS: [u8; 2] = [2, 3];

/// What a user wants to know of a new PLONK key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of gates, which decides the size of the key.
    pub gates: usize,
    /// Why the key is fit for tests only, if it evidently is.
    pub test_key: Option<TestKey>,
}

/// Makes a circuit's key, as `snarkjs plonk setup` does, with the same bytes.
///
/// # Errors
///
/// [`Error::BadInput`](crate::Error::BadInput) if a file is damaged, the circuit has custom gates,
/// or the powers of tau are too few, not prepared or on another curve. That is found before any
/// output is written. [`Error::Write`](crate::Error::Write) or
/// [`Error::Device`](crate::Error::Device) if the writer or the GPU fails.
pub fn setup(
    backend: &Backend,
    mut r1cs: impl Read + Seek,
    mut ptau: impl Read + Seek,
    mut zkey: impl Write,
) -> Result<Summary> {
    erased(backend, &mut r1cs, &mut ptau, &mut zkey)
}

fn erased(
    backend: &Backend,
    r1cs: &mut dyn ReadSeek,
    ptau: &mut dyn ReadSeek,
    zkey: &mut dyn Write,
) -> Result<Summary> {
    on_circuit!(r1cs, ptau, setup_on(backend, zkey))
}

fn setup_on<E: Curve>(
    Inputs { circuit, mut ptau }: Inputs<E>,
    backend: &Backend,
    zkey: &mut dyn Write,
) -> Result<Summary> {
    step!("turning the constraints into gates");
    let (witness_len, public_len) = (circuit.witness_len(), circuit.public_len());
    let gates = Gates::of(&circuit).in_file(Input::R1cs)?;
    drop(circuit);

    let rows = gates.len().next_power_of_two().max(MIN_ROWS);
    let log_size = rows.ilog2();
    let Some((root, extended_root)) =
        E::root_of_unity(log_size).zip(E::root_of_unity(log_size + 2))
    else {
        let expected = format_args!("at most 2^{}", E::ScalarField::TWO_ADICITY - 2);
        return Err(FileError::invalid("PLONK gates", expected, gates.len())).in_file(Input::R1cs);
    };
    step!("reading the powers of tau");
    ptau.check_prepared_for(log_size).in_file(Input::Ptau)?;
    let basis = ptau.lagrange_g1(Series::Tau, log_size).in_file(Input::Ptau)?;
    let powers = ptau.powers_g1(Series::Tau, 0..rows + 6).in_file(Input::Ptau)?;
    let secret_g2 = ptau.powers_g2(1..2).in_file(Input::Ptau)?[0];

    kernels::load(backend, &[kernels::msm::<E::G1Config>, kernels::ntt::<E::ScalarField>])?;
    step!("committing to the selectors and the permutation");
    let coset_shifts = COSET_SHIFTS.map(E::ScalarField::from);
    let Gates { additions, wires, mut selectors, .. } = gates;
    let mut sigmas = permutation(&wires, rows, root, coset_shifts);
    selectors.iter_mut().for_each(|values| values.resize(rows, E::ScalarField::ZERO));
    let lists = array::from_fn(|i| &selectors.get(i).unwrap_or_else(|| &sigmas[i - 5])[..]);
    let [qm, ql, qr, qo, qc, s1, s2, s3] = backend.msms(&basis, lists)?;
    let verification_key = VerificationKey {
        log_size,
        public_len,
        coset_shifts,
        selectors: [qm, ql, qr, qo, qc],
        sigmas: [s1, s2, s3],
        secret_g2,
    };

    step!("interpolating the polynomials");
    for values in selectors.iter_mut().chain(&mut sigmas) {
        backend.inverse_ntt(values, root)?;
    }
    let parts = KeyParts::<E> {
        verification_key,
        witness_len,
        additions,
        wires,
        selectors,
        sigmas,
        powers,
    };
    let key = ProvingKey::new(parts)?;

    step!("extending the polynomials, and writing the key");
    key.write_with(zkey, |coefficients| -> Result<_> {
        let mut values = coefficients.to_vec();
        values.resize(4 * rows, E::ScalarField::ZERO);
        backend.ntt(&mut values, extended_root)?;
        Ok(values)
    })?;
    Ok(Summary { gates: key.parts().wires[0].len(), test_key: key.check_contributions().err() })
}
