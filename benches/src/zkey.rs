//! Writes a key and a witness as snarkjs does, so that it can vouch for the synthetic circuit.

use std::io;
use std::path::Path;

use ark_ff::Field;
use limbwise_circom::plonk::{Addition, KeyParts, ProvingKey};
use limbwise_circom::{Curve, Witness};
use limbwise_fixtures::container::{self, canonical, modulus, montgomery, points, words};
use limbwise_host_ref::polynomial::{lagrange, values_on_coset};

const PLONK: u32 = 2;

/// Writes a `.zkey`.
pub fn write_key<E: Curve>(path: &Path, key: &ProvingKey<E>) -> io::Result<()> {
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
    container::write(path, b"zkey", 1, &(1..).zip(sections).collect::<Vec<_>>())
}

/// Writes a `.wtns`.
pub fn write_witness<E: Curve>(path: &Path, witness: &Witness<E>) -> io::Result<()> {
    let values = witness.values();
    let header = [modulus::<E::ScalarField>(), words([values.len() as u32])].concat();
    container::write(path, b"wtns", 2, &[(1, header), (2, canonical(values.iter().copied()))])
}
