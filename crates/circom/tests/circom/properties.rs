//! Properties of every reader, tested on seeded files with seeded damage.

use std::io::Cursor;

use ark_bls12_381::Bls12_381;
use ark_bn254::Bn254;
use limbwise_circom::{
    Curve, KeySize, R1cs, Result, Witness, groth16, plonk, ptau, public_from_json, public_to_json,
};
use limbwise_fixtures::rng;
use rand::Rng;
use rand::seq::SliceRandom;
use serde_json::Value;

use crate::binary::sections;
use crate::json::value;
use crate::memory::with_bounded_memory;
use crate::readers;
use crate::samples::{Sample, files, written};

const CASES: usize = 200;

fn shuffled_sections(file: &[u8], rng: &mut impl Rng) -> Cursor<Vec<u8>> {
    let mut sections = sections(file);
    sections.shuffle(rng);
    let sections = sections.iter().flat_map(|(_, body)| &file[body.start - 12..body.end]);
    Cursor::new(file[..12].iter().chain(sections).copied().collect())
}

fn shuffled_fields(json: String, rng: &mut impl Rng) -> Vec<u8> {
    let Value::Object(fields) = value(json) else { panic!("keys and proofs are objects") };
    let mut fields = Vec::from_iter(fields.iter().map(|(name, field)| format!("{name:?}:{field}")));
    fields.shuffle(rng);
    format!("{{{}}}", fields.join(",")).into()
}

fn round_trips<E: Curve>(seed: u64) -> Result<()> {
    let (sample, rng) = (Sample::<E>::new(seed), &mut rng(seed));
    let key = groth16::ProvingKey::read(shuffled_sections(&sample.groth16_zkey(), rng))?;
    assert_eq!(*key.parts(), sample.groth16);
    let json = shuffled_fields(key.verification_key().to_json(), rng);
    assert_eq!(groth16::VerificationKey::from_json(&json)?, sample.groth16.verification_key);
    let json = shuffled_fields(sample.groth16_proof.to_json(), rng);
    assert_eq!(groth16::Proof::from_json(&json)?, sample.groth16_proof);

    let zkey = shuffled_sections(&sample.groth16_zkey(), rng);
    assert_eq!(groth16::Ceremony::read(zkey)?, sample.ceremony);
    let r1cs = shuffled_sections(&written(|file| sample.r1cs.write_to(file)), rng);
    assert_eq!(R1cs::read(r1cs)?, sample.r1cs);
    let mut ptau = ptau::Reader::<E, _>::open(shuffled_sections(&sample.prepared_ptau(), rng))?;
    assert_eq!(ptau.read_powers()?, sample.powers);
    assert_eq!(ptau.lagrange_g1(ptau::Series::Tau, 2)?[..3], sample.powers.tau_g1);
    assert_eq!(ptau.lagrange_g1(ptau::Series::Beta, 0)?, sample.powers.beta_g1[..1]);
    assert_eq!(ptau.lagrange_g2(1)?, sample.powers.tau_g2);

    let key = plonk::ProvingKey::read(shuffled_sections(&sample.plonk_zkey(), rng))?;
    assert_eq!(*key.parts(), sample.plonk);
    let json = shuffled_fields(key.verification_key().to_json(), rng);
    assert_eq!(plonk::VerificationKey::from_json(&json)?, sample.plonk.verification_key);
    let json = shuffled_fields(sample.plonk_proof.to_json(), rng);
    assert_eq!(plonk::Proof::from_json(&json)?, sample.plonk_proof);

    assert_eq!(Witness::read(shuffled_sections(&sample.wtns(), rng))?, sample.witness);
    let len = KeySize::of_zkey(shuffled_sections(&sample.plonk_zkey(), rng))?.witness_len;
    assert_eq!(KeySize::of_zkey(shuffled_sections(&sample.groth16_zkey(), rng))?.witness_len, len);
    assert_eq!(
        Witness::read_with_len(shuffled_sections(&sample.wtns(), rng), len)?,
        sample.witness
    );
    let public = key.public_signals(&sample.witness).unwrap();
    assert_eq!(public_from_json::<E::ScalarField>(public_to_json(public).as_bytes())?, public);
    Ok(())
}

#[test]
fn what_is_written_is_read_back_in_any_order() -> Result<()> {
    (0..8).try_for_each(round_trips::<Bn254>)?;
    round_trips::<Bls12_381>(0)
}

/// Makes one to three random edits. Half of them are near the start, where the counts are.
fn damaged(file: &[u8], tokens: &[&[u8]], rng: &mut impl Rng) -> Vec<u8> {
    let mut file = file.to_vec();
    for _ in 0..rng.gen_range(1..=3) {
        let reach = if rng.r#gen() { file.len() } else { file.len().min(160) };
        let (at, token) = (rng.gen_range(0..reach), *tokens.choose(rng).unwrap());
        let end = (at + token.len()).min(file.len());
        match rng.gen_range(0..8) {
            0 => drop(file.splice(at..at, token.iter().copied())),
            1 => drop(file.drain(at..end)),
            2 => file[at..].rotate_left(end - at),
            3 | 4 => file[at] ^= 1 << rng.gen_range(0..8),
            _ => drop(file.splice(at..end, token.iter().copied())),
        }
    }
    file
}

fn withstands_damage(kind: &str, read: fn(&[u8]) -> usize, tokens: &[&[u8]]) {
    let rng = &mut rng(0);
    for file in files(kind) {
        assert!(read(&file) > 0);
        let read = |file: &[u8]| with_bounded_memory(file.len(), || read(file));
        for _ in 0..CASES {
            // Every truncation must be refused, except for the loss of JSON's final newline.
            assert_eq!(read(&file[..rng.gen_range(0..file.len() - 1)]), 0);
        }
        let refused = (0..CASES).filter(|_| read(&damaged(&file, tokens, rng)) == 0).count();
        assert!(refused > CASES / 2, "only {refused} were refused");
    }
}

const WORDS: &[&[u8]] =
    &[&[0; 4], &[0xff; 4], &[1, 0, 0, 0], &[0, 0, 0, 1], &[0, 0, 0, 0x80], &[0xff; 8], &[0; 64]];

#[test]
fn zkey_readers_withstand_damage() {
    withstands_damage("zkey", readers::zkey, WORDS);
}

#[test]
fn wtns_readers_withstand_damage() {
    withstands_damage("wtns", readers::wtns, WORDS);
}

#[test]
fn r1cs_readers_withstand_damage() {
    withstands_damage("r1cs", readers::r1cs, WORDS);
}

#[test]
fn ptau_readers_withstand_damage() {
    withstands_damage("ptau", readers::ptau, WORDS);
}

#[test]
fn json_readers_withstand_damage() {
    let tokens = ["0", "4294967295", "e99", "-", "0x", "\"", ",", "[", "]", "\\ud800", "\u{feff}"];
    withstands_damage("json", readers::json, &tokens.map(str::as_bytes));
}
