//! Writes keys and witnesses as snarkjs does, so that it can vouch for the synthetic circuits.

use std::io;
use std::path::Path;

use ark_ff::Field;
use limbwise_circom::plonk::{Addition, KeyParts, ProvingKey};
use limbwise_circom::{Curve, Witness, groth16};
use limbwise_fixtures::container::{self, canonical, modulus, montgomery, points, words};
use limbwise_host_ref::polynomial::{lagrange, values_on_coset};

const GROTH16: u32 = 1;
const PLONK: u32 = 2;

/// With an empty record of its ceremony.
pub(super) fn write_groth16<E: Curve>(path: &Path, key: &groth16::ProvingKey<E>) -> io::Result<()> {
    let (parts, public) = (key.parts(), key.verification_key());
    let header = [
        modulus::<E::BaseField>(),
        modulus::<E::ScalarField>(),
        words([key.witness_len(), public.public_len(), parts.h.len()].map(|count| count as u32)),
        points(&[public.alpha_g1, parts.beta_g1]),
        points(&[public.beta_g2, public.gamma_g2]),
        points(&[parts.delta_g1]),
        points(&[public.delta_g2]),
    ];

    // A factor is stored times R², and snarkjs goes row by row.
    let (size, radix) = (size_of::<E::ScalarField>(), container::radix::<E::ScalarField>());
    let factors = parts
        .matrices
        .each_ref()
        .map(|matrix| montgomery(matrix.factors().iter().map(|x| radix * x)));
    let mut terms = words([key.matrices().map(|matrix| matrix.signals().len() as u32).sum()]);
    for (row, which) in (0..parts.h.len()).flat_map(|row| [(row, 0), (row, 1)]) {
        let matrix = &parts.matrices[which];
        for term in matrix.starts()[row]..matrix.starts()[row + 1] {
            terms.extend(words([which as u32, row as u32, matrix.signals()[term]]));
            terms.extend(&factors[which][term * size..][..size]);
        }
    }
    let sections = vec![
        words([GROTH16]),
        header.concat(),
        points(&public.public_bases),
        terms,
        points(&parts.a),
        points(&parts.b_g1),
        points(&parts.b_g2),
        points(&parts.c),
        points(&parts.h),
        vec![0; 68],
    ];
    write_sections(path, sections)
}

pub(super) fn write_plonk<E: Curve>(path: &Path, key: &ProvingKey<E>) -> io::Result<()> {
    let KeyParts {
        verification_key: public,
        witness_len,
        additions,
        wires,
        selectors,
        sigmas,
        powers,
    } = key.parts();
    let log_size = public.log_size;
    let counts = [
        witness_len + additions.len(),
        public.public_len,
        1 << log_size,
        additions.len(),
        wires[0].len(),
    ];
    let header = [
        modulus::<E::BaseField>(),
        modulus::<E::ScalarField>(),
        words(counts.map(|count| count as u32)),
        montgomery(public.coset_shifts),
        points(&public.selectors),
        points(&public.sigmas),
        points(&[public.secret_g2]),
    ];
    let addition = |&Addition { signals, factors }| [words(signals), montgomery(factors)].concat();
    let big_root = E::root_of_unity(log_size + 2).expect("a checked key has room for 4n points");
    let polynomial = |terms: &Vec<_>| {
        montgomery(terms.iter().copied().chain(values_on_coset(
            terms,
            log_size + 2,
            big_root,
            Field::ONE,
        )))
    };
    let public_row = |row| polynomial(&lagrange(log_size, public.root(), row));

    let mut sections =
        vec![words([PLONK]), header.concat(), additions.iter().flat_map(addition).collect()];
    sections.extend(wires.iter().map(|wires| words(wires.iter().copied())));
    sections.extend(selectors.iter().map(polynomial));
    sections.push(sigmas.iter().flat_map(polynomial).collect());
    sections.push((0..public.public_len.max(1)).flat_map(public_row).collect());
    sections.push(points(powers));
    write_sections(path, sections)
}

fn write_sections(path: &Path, sections: Vec<Vec<u8>>) -> io::Result<()> {
    container::write(path, b"zkey", 1, &(1..).zip(sections).collect::<Vec<_>>())
}

/// Writes a `.wtns`.
pub fn write_witness<E: Curve>(path: &Path, witness: &Witness<E>) -> io::Result<()> {
    let values = witness.values();
    let header = [modulus::<E::ScalarField>(), words([values.len() as u32])].concat();
    container::write(path, b"wtns", 2, &[(1, header), (2, canonical(values.iter().copied()))])
}
