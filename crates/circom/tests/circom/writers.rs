//! The binary writers, against the files that snarkjs wrote. `properties.rs` reads back seeded keys.

use std::fs::{self, File};

use ark_bls12_381::{Bls12_381, Fr};
use ark_bn254::Bn254;
use limbwise_circom::Protocol::{Groth16, Plonk};
use limbwise_circom::container::FileField;
use limbwise_circom::groth16::{Ceremony, ProvingKey, Reduction};
use limbwise_circom::{Curve, Error};
use limbwise_fixtures::{Circuit, CurveName, assert_refused, circuits};

use crate::samples::{Sample, written};

fn rewrites_the_example<E: Curve>(curve: CurveName) {
    for circuit in circuits(Plonk).into_iter().filter(|circuit| circuit.curve == curve) {
        let (key, witness) = circuit.plonk::<E>();
        assert!(written(|file| key.write_to(file)) == fs::read(circuit.zkey()).unwrap());
        assert!(written(|file| witness.write_to(file)) == fs::read(circuit.witness()).unwrap());
    }
    let path = Circuit::example(Groth16, curve).zkey_after_snarkjs();
    let file = File::open(&path).unwrap();
    let (key, ceremony) = (ProvingKey::<E>::read(&file).unwrap(), Ceremony::read(&file).unwrap());
    assert!(written(|file| key.write_with(file, &ceremony)) == fs::read(path).unwrap());
}

#[test]
fn keys_and_witnesses_are_written_with_the_same_bytes_as_snarkjs_writes() {
    rewrites_the_example::<Bn254>(CurveName::Bn254);
    rewrites_the_example::<Bls12_381>(CurveName::Bls12_381);
}

#[test]
fn a_key_with_the_arkworks_reduction_is_not_written() {
    let mut parts = Sample::<Bn254>::new(0).groth16;
    parts.reduction = Reduction::Arkworks { c: parts.matrices[0].clone() };
    parts.h.pop();
    assert_refused(ProvingKey::new(parts).unwrap().write_to(Vec::new()), "that of snarkjs");
}

#[test]
fn a_writer_that_runs_out_of_room_is_an_io_error() {
    let result = Sample::<Bn254>::new(0).witness.write_to(&mut [0; 20][..]);
    assert!(matches!(result, Err(Error::Io(_))), "{result:?}");
}

#[test]
fn an_element_of_the_wrong_length_is_not_read() {
    assert_eq!(
        [31, 32, 33, 40].map(|len| Fr::from_canonical_bytes(&vec![0; len]).is_some()),
        [false, true, false, false]
    );
}
