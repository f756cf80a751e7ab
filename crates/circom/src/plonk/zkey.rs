//! The sections of a PLONK `.zkey`.
//!
//! Each polynomial is stored as n coefficients and then 4n values. Only the coefficients are read,
//! and the Lagrange polynomials of section 13 not at all, which skips five sixths of the file.

use std::io::{Read, Seek};

use ark_ec::AffineRepr;

use super::verification_key::{SELECTOR_NAMES, SIGMA_NAMES};
use super::{Addition, KeyParts, ProvingKey, VerificationKey};
use crate::container::{Container, Section};
use crate::stored::{Stored, point, point_size, word};
use crate::{Curve, Protocol, Result, check, zkey};

const ADDITIONS: u32 = 3;
const FIRST_WIRES: u32 = 4;
const FIRST_SELECTOR: u32 = 7;
const SIGMAS: u32 = 12;
const POWERS: u32 = 14;

struct Header<E: Curve> {
    verification_key: VerificationKey<E>,
    witness_len: usize,
    additions: usize,
    gates: usize,
}

impl<E: Curve> ProvingKey<E> {
    /// Reads a `.zkey`. [`KeyKind::of_zkey`](crate::KeyKind::of_zkey) tells which curve to ask for.
    pub fn read(reader: impl Read + Seek) -> Result<Self> {
        let mut file = Container::open(reader, b"zkey")?;
        let Header { verification_key, witness_len, additions, gates } = header::<E, _>(&mut file)?;
        let (rows, scalar) = (1 << verification_key.log_size, size_of::<E::ScalarField>());

        let additions = file.array(ADDITIONS, "the additions", additions, 8 + 2 * scalar)?;
        let wire_maps = (FIRST_WIRES..FIRST_SELECTOR)
            .map(|id| file.array(id, "a wire map", gates, 4))
            .collect::<Result<Vec<_>>>()?;
        let polynomials = (FIRST_SELECTOR..)
            .zip(SELECTOR_NAMES)
            .map(|(id, name)| file.array(id, name, 5 * rows, scalar))
            .collect::<Result<Vec<_>>>()?;
        let permutation = file.array(SIGMAS, "the permutation", 3 * 5 * rows, scalar)?;
        let g1 = point_size::<E::G1Config>();
        let powers = file.array(POWERS, "the powers of the secret", rows + 6, g1)?;

        let mut wires: [Vec<u32>; 3] = Default::default();
        for (wires, array) in wires.iter_mut().zip(wire_maps) {
            *wires = file.read(array, word)?;
        }
        let mut selectors: [Vec<_>; 5] = Default::default();
        for (selector, array) in selectors.iter_mut().zip(&polynomials) {
            *selector = coefficients(&mut file.enter(array)?, rows)?;
        }
        let mut sigmas: [Vec<_>; 3] = Default::default();
        let mut section = file.enter(&permutation)?;
        for sigma in &mut sigmas {
            *sigma = coefficients(&mut section, rows)?;
        }
        Self::new(KeyParts {
            verification_key,
            witness_len,
            additions: file.read(additions, addition)?,
            wires,
            selectors,
            sigmas,
            powers: file.read(powers, point)?,
        })
    }
}

fn header<E: Curve, R: Read + Seek>(file: &mut Container<R>) -> Result<Header<E>> {
    let ([signals, public_len, rows, additions, gates], mut header) =
        zkey::header::<E, _, _>(file, Protocol::Plonk)?;
    let log_size = check::log_rows(rows)?;
    let witness_len = zkey::plonk_witness_len(signals, additions)?;

    let mut scalar =
        |name| header.item(name, size_of::<E::ScalarField>(), Stored::from_montgomery_bytes);
    let coset_shifts = [scalar("k1")?, scalar("k2")?];
    let (mut selectors, mut sigmas) = ([E::G1Affine::zero(); 5], [E::G1Affine::zero(); 3]);
    let names = SELECTOR_NAMES.into_iter().chain(SIGMA_NAMES);
    for (commitment, name) in selectors.iter_mut().chain(&mut sigmas).zip(names) {
        *commitment = header.item(name, point_size::<E::G1Config>(), point)?;
    }
    let secret_g2 = header.item("X_2", point_size::<E::G2Config>(), point)?;

    let verification_key =
        VerificationKey { log_size, public_len, coset_shifts, selectors, sigmas, secret_g2 };
    verification_key.check()?;
    Ok(Header { verification_key, witness_len, additions, gates })
}

fn coefficients<F: Stored>(section: &mut Section<impl Read + Seek>, rows: usize) -> Result<Vec<F>> {
    let coefficients = section.items(rows, size_of::<F>(), F::from_montgomery_bytes)?;
    section.skip((4 * rows * size_of::<F>()) as u64)?;
    Ok(coefficients)
}

fn addition<F: Stored>(bytes: &[u8]) -> Option<Addition<F>> {
    let (left, right) = bytes[8..].split_at(size_of::<F>());
    Some(Addition {
        signals: [word(bytes)?, word(&bytes[4..])?],
        factors: [F::from_montgomery_bytes(left)?, F::from_montgomery_bytes(right)?],
    })
}
