//! The readers of Groth16 files.

use std::collections::BTreeSet;
use std::fs;
use std::io::Cursor;

use ark_bls12_381::Bls12_381;
use ark_bn254::{Bn254, Fr};
use ark_ff::{BigInteger, PrimeField};
use limbwise_circom::Protocol::{Groth16, Plonk};
use limbwise_circom::groth16::{Matrix, Proof, ProvingKey, VerificationKey};
use limbwise_circom::{Curve, KeyKind, Result, plonk, public_from_json};
use limbwise_fixtures::{Circuit, CurveName, assert_refused, circuits, uniform};
use serde_json::json;

use crate::binary::{COUNTS, damage_is_refused, patched, sections};
use crate::json::{outside_the_subgroup, value, with};

/// The bytes of one entry of section 4.
const TERM: usize = 12 + 32;

fn example() -> Circuit {
    Circuit::example(Groth16, CurveName::Bn254)
}

fn key(bytes: &[u8]) -> Result<ProvingKey<Bn254>> {
    ProvingKey::read(Cursor::new(bytes))
}

fn agrees_with_snarkjs<E: Curve>(circuit: &Circuit) -> Result<()> {
    let (key, witness) = circuit.groth16::<E>();
    let (exported, proof) = (fs::read(circuit.verification_key())?, fs::read(circuit.proof())?);
    let kind = KeyKind::of_zkey(fs::File::open(circuit.zkey())?)?;
    assert_eq!((kind.protocol, kind.curve), (Groth16, E::ID));
    assert_eq!(KeyKind::of_verification_key(&exported)?, kind);
    assert_eq!(*key.verification_key(), VerificationKey::from_json(&exported)?);
    assert_eq!(value(key.verification_key().to_json()), value(exported));
    assert_eq!(value(Proof::<E>::from_json(&proof)?.to_json()), value(proof));
    assert_eq!(
        key.public_signals(&witness).unwrap(),
        public_from_json(&fs::read(circuit.public())?)?
    );
    Ok(())
}

#[test]
fn we_read_and_write_what_snarkjs_does() -> Result<()> {
    circuits(Groth16).iter().try_for_each(|circuit| match circuit.curve {
        CurveName::Bn254 => agrees_with_snarkjs::<Bn254>(circuit),
        CurveName::Bls12_381 => agrees_with_snarkjs::<Bls12_381>(circuit),
    })
}

#[test]
fn coefficients_come_in_any_order() -> Result<()> {
    let mut zkey = fs::read(example().zkey())?;
    let rows = |key: ProvingKey<Bn254>| {
        key.parts().matrices.each_ref().map(|matrix| {
            let terms: Vec<_> =
                matrix.signals().iter().copied().zip(matrix.factors().to_vec()).collect();
            let sorted = |row: &[usize]| BTreeSet::from_iter(terms[row[0]..row[1]].to_vec());
            matrix.starts().windows(2).map(sorted).collect::<Vec<_>>()
        })
    };
    let expected = rows(key(&zkey)?);
    let (_, terms) = sections(&zkey).into_iter().find(|section| section.0 == 4).unwrap();
    zkey[terms][4..].as_chunks_mut::<TERM>().0.reverse();
    assert!(rows(key(&zkey)?) == expected);
    Ok(())
}

/// The reader takes 4 MiB at a time, so these terms fill two batches and start a third.
#[test]
fn a_long_section_is_read_in_order_and_its_faults_are_numbered() -> Result<()> {
    let mut parts = key(&fs::read(example().zkey())?)?.into_parts();
    let (rows, signals) = (parts.h.len() as u32, parts.a.len() as u32);
    let factors = uniform::<Fr>(1, 7);
    parts.matrices = [150, 40].map(|len| {
        let term = |index: u32| (index % signals, factors[index as usize % factors.len()]);
        Matrix::from_rows((0..rows).map(|row| (row..row + len).map(term)))
    });
    let (long, mut zkey) = (ProvingKey::new(parts)?, Vec::new());
    long.write_to(&mut zkey)?;
    assert_eq!(key(&zkey)?, long);

    let damaged =
        |offset, bytes: &[u8]| key(&patched(&zkey, 4, 4 + 100_000 * TERM + offset, bytes));
    assert_refused(damaged(0, &[2]), "coefficient 100000: expected matrix 0 or 1");
    assert_refused(damaged(12, &[0xff; 32]), "entry 100000 of the coefficients is not below");
    Ok(())
}

#[test]
fn a_damaged_key_is_refused_with_the_cause() -> Result<()> {
    let zkey = fs::read(example().zkey())?;
    let (large, modulus) = (u32::MAX.to_le_bytes(), Fr::MODULUS.to_bytes_le());
    for (section, offset, bytes, cause) in [
        (2, COUNTS, &large[..], "section 5 (A): expected 274877906880 bytes, as the header claims"),
        (2, COUNTS, &[0; 4], "values in a witness: expected more than 8, got 0"),
        (2, COUNTS + 4, &large, "values in a witness"),
        (2, COUNTS + 8, &(1u32 << 27).to_le_bytes(), "section 9 (H): expected"),
        (2, COUNTS + 8, &(1u32 << 28).to_le_bytes(), "rows: expected at most 2^27"),
        (2, COUNTS + 8, &[0; 4], "a power of two"),
        (2, COUNTS + 12, &[0; 64], "vk_alpha_1: expected a secret multiple"),
        (2, COUNTS + 12 + 64, &[1], "beta in G1 is not on the curve"),
        (3, 64, &[1], "point 1 of IC is not on the curve"),
        (4, 0, &large, "section 4 (the coefficients): expected"),
        (4, 4 + TERM, &[2], "coefficient 1: expected matrix 0 or 1"),
        (4, 4 + TERM + 4, &large, "and a row below 1024"),
        (4, 4 + 8, &large, "row 0 of A: expected a signal below"),
        (4, 4 + 2 * TERM + 12, &modulus, "entry 2 of the coefficients is not below"),
        (5, 64, &[1; 8], "base 1 of A is not on the curve"),
        (7, 256, &[1; 8], "base 2 of B2 is not on the curve"),
        (9, 64, &[0xff; 32], "entry 1 of H is not below"),
    ] {
        assert_refused(key(&patched(&zkey, section, offset, bytes)), cause);
    }
    for len in (4..100).chain([zkey.len() / 2, zkey.len() - 1]) {
        assert_refused(key(&zkey[..len]), "truncated");
    }
    damage_is_refused(&zkey, 3, key);
    Ok(())
}

#[test]
fn the_other_protocols_files_are_named() -> Result<()> {
    let (ours, other) = (example(), Circuit::example(Plonk, CurveName::Bn254));
    let cause = "it is for PLONK, and Groth16 is expected";
    assert_refused(key(&fs::read(other.zkey())?), cause);
    assert_refused(Proof::<Bn254>::from_json(&fs::read(other.proof())?), cause);
    assert_refused(
        VerificationKey::<Bn254>::from_json(&fs::read(other.verification_key())?),
        cause,
    );
    assert_refused(
        plonk::ProvingKey::<Bn254>::read(fs::File::open(ours.zkey())?),
        "it is for Groth16",
    );
    assert_refused(ProvingKey::<Bls12_381>::read(fs::File::open(ours.zkey())?), "it is for BN254");
    Ok(())
}

#[test]
fn json_may_lack_what_a_verifier_does_not_need() -> Result<()> {
    let without = |json: &[u8], field| {
        let mut file = value(json);
        file.as_object_mut().unwrap().remove(field).unwrap();
        file.to_string().into_bytes()
    };
    let (key, proof) = (fs::read(example().verification_key())?, fs::read(example().proof())?);
    let read = VerificationKey::<Bn254>::from_json;
    assert_eq!(Proof::<Bn254>::from_json(&without(&proof, "curve"))?, Proof::from_json(&proof)?);
    assert_eq!(read(&without(&key, "vk_alphabeta_12"))?, read(&key)?);
    assert_refused(read(&without(&key, "curve")), "curve: expected a name");
    assert_refused(read(&with(&key, "nPublic", json!(3))), "IC: expected 4 points");
    assert_refused(read(&with(&key, "nPublic", json!(1 << 21))), "at most 1048576");
    let infinity = json!([["0", "0"], ["1", "0"], ["0", "0"]]);
    assert_refused(read(&with(&key, "vk_gamma_2", infinity)), "vk_gamma_2: expected a secret");

    let forged = Proof::<Bn254> { b: outside_the_subgroup(), ..Proof::from_json(&proof)? };
    assert_refused(forged.check(), "pi_b is not in the subgroup");
    assert_refused(
        Proof::<Bn254>::from_json(forged.to_json().as_bytes()),
        "pi_b is not in the subgroup",
    );
    Ok(())
}
