//! Reads and writes a PLONK `.zkey`.
//!
//! The file stores each polynomial as n coefficients and then 4n evaluations. The reader takes only
//! the coefficients, and ignores the Lagrange polynomials of section 13, so it skips five sixths of
//! the file.

use std::io::{Read, Seek, Write};
use std::iter::successors;

use ark_ec::AffineRepr;
use ark_ff::Field;
use ark_poly::EvaluationDomain;

use super::verification_key::{SELECTOR_NAMES, SIGMA_NAMES};
use super::{Addition, KeyParts, ProvingKey, VerificationKey};
use crate::container::{
    Container, FileField, Section, Writer, counts, montgomery, point, point_size, points, word,
    words,
};
use crate::curve::domain;
use crate::{Curve, Error, Protocol, Result, check, zkey};

const ADDITIONS: u32 = 3;
const FIRST_WIRES: u32 = 4;
const FIRST_SELECTOR: u32 = 7;
const SIGMAS: u32 = 12;
const LAGRANGE: u32 = 13;
const POWERS: u32 = 14;

struct Header<E: Curve> {
    verification_key: VerificationKey<E>,
    witness_len: usize,
    additions: usize,
    gates: usize,
}

impl<E: Curve> ProvingKey<E> {
    /// Reads a `.zkey`. [`KeyKind::of_zkey`](crate::KeyKind::of_zkey) tells which curve to ask for.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the reader fails, and [`Error::OutOfMemory`] if the key does not fit in
    /// host memory. Every other variant of [`Error`] names a fault in the file.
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

    /// Writes a `.zkey` with the same bytes as snarkjs.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the writer fails.
    pub fn write_to(&self, writer: impl Write) -> Result<()> {
        let extended = domain::<E>(self.log_size() + 2);
        self.write_with(writer, |coefficients| Ok(extended.fft(coefficients)))
    }

    /// The same as [`Self::write_to`], with the caller's own NTT. `extend` must evaluate n
    /// coefficients at the 4n powers of [`Curve::root_of_unity`]. Each polynomial is written before
    /// the next is evaluated.
    ///
    /// # Errors
    ///
    /// Those of `extend`, [`Error::Invalid`] if it returns another number of values, and
    /// [`Error::Io`] if the writer fails.
    pub fn write_with<X: From<Error>>(
        &self,
        writer: impl Write,
        mut extend: impl FnMut(&[E::ScalarField]) -> Result<Vec<E::ScalarField>, X>,
    ) -> Result<(), X> {
        let KeyParts { additions, wires, selectors, sigmas, powers, .. } = self.parts();
        let (public, rows) = (self.verification_key(), 1 << self.log_size());
        let (scalar, public_rows) = (size_of::<E::ScalarField>(), public.public_len.max(1));
        let mut file = Writer::new(writer, b"zkey", 1, 14)?;

        let encode = |sum: &Addition<_>| [words(sum.signals), montgomery(sum.factors)].concat();
        file.begin(ADDITIONS, additions.len() * (8 + 2 * scalar))?;
        file.items(additions.len(), |range| additions[range].iter().flat_map(encode).collect())?;
        for (id, wires) in (FIRST_WIRES..).zip(wires) {
            file.section(id, &words(wires.iter().copied()))?;
        }

        let mut evaluate = |coefficients: &[_]| {
            let values = extend(coefficients)?;
            check::lengths([("evaluations", 4 * rows, values.len())].into_iter())?;
            Ok::<_, X>(values)
        };
        let sections = (FIRST_SELECTOR..).zip(selectors.chunks(1)).chain([(SIGMAS, &sigmas[..])]);
        for (id, polynomials) in sections {
            file.begin(id, polynomials.len() * 5 * rows * scalar)?;
            for coefficients in polynomials {
                file.elements(coefficients)?;
                file.elements(&evaluate(coefficients)?)?;
            }
        }

        // Lagrange polynomial i is L_0(X / ω^i). Its coefficients are the powers of 1 / ω^i over n,
        // and its evaluations are those of L_0, rotated.
        let domain = domain::<E>(self.log_size());
        let first = evaluate(&vec![domain.size_inv; rows])?;
        file.begin(LAGRANGE, public_rows * 5 * rows * scalar)?;
        for row in 0..public_rows {
            let ratio = domain.group_gen_inv.pow([row as u64]);
            file.items(rows, |range| {
                let start = domain.size_inv * ratio.pow([range.start as u64]);
                montgomery(successors(Some(start), |term| Some(ratio * term)).take(range.len()))
            })?;
            let (head, tail) = first.split_at(4 * (rows - row));
            [tail, head].into_iter().try_for_each(|values| file.elements(values))?;
        }
        file.points_section(POWERS, powers)?;

        let signals = self.witness_len() + additions.len();
        let header = [
            counts([signals, public.public_len, rows, additions.len(), wires[0].len()])?,
            montgomery(public.coset_shifts),
            points(&public.selectors),
            points(&public.sigmas),
            points(&[public.secret_g2]),
        ];
        zkey::write_header::<E>(&mut file, Protocol::Plonk, &header)?;
        Ok(file.finish()?)
    }
}

impl<E: Curve> VerificationKey<E> {
    /// Reads the verification key of a `.zkey`, and skips the rest of the file.
    ///
    /// # Errors
    ///
    /// The same as [`ProvingKey::read`].
    pub fn from_zkey(reader: impl Read + Seek) -> Result<Self> {
        Ok(header(&mut Container::open(reader, b"zkey")?)?.verification_key)
    }
}

fn header<E: Curve, R: Read + Seek>(file: &mut Container<R>) -> Result<Header<E>> {
    let ([signals, public_len, rows, additions, gates], mut header) =
        zkey::header::<E, _, _>(file, Protocol::Plonk)?;
    let log_size = check::log_rows(rows)?;
    let witness_len = zkey::plonk_witness_len(signals, additions)?;

    let mut scalar =
        |name| header.item(name, size_of::<E::ScalarField>(), FileField::from_montgomery_bytes);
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

fn coefficients<F: FileField>(
    section: &mut Section<impl Read + Seek>,
    rows: usize,
) -> Result<Vec<F>> {
    let coefficients = section.items(rows, size_of::<F>(), F::from_montgomery_bytes)?;
    section.skip((4 * rows * size_of::<F>()) as u64)?;
    Ok(coefficients)
}

fn addition<F: FileField>(bytes: &[u8]) -> Option<Addition<F>> {
    let (left, right) = bytes[8..].split_at(size_of::<F>());
    Some(Addition {
        signals: [word(bytes)?, word(&bytes[4..])?],
        factors: [F::from_montgomery_bytes(left)?, F::from_montgomery_bytes(right)?],
    })
}
