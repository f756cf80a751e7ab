//! Calls every reader of a kind of file, and checks the invariants of whatever it accepts. The fuzz
//! targets share this file. Each function returns the number of readers that accept.

use std::fmt::Debug;
use std::io::Cursor;

use ark_bls12_381::Bls12_381;
use ark_bn254::Bn254;
use limbwise_circom::Protocol::{Groth16, Plonk};
use limbwise_circom::{
    Curve, KeyKind, KeySize, R1cs, Result, Witness, curve_of_r1cs, groth16, plonk, ptau,
    public_from_json, public_to_json, solidity_calldata,
};

pub(crate) fn zkey(file: &[u8]) -> usize {
    zkey_on::<Bn254>(file) + zkey_on::<Bls12_381>(file)
}

pub(crate) fn wtns(file: &[u8]) -> usize {
    wtns_on::<Bn254>(file) + wtns_on::<Bls12_381>(file)
}

pub(crate) fn r1cs(file: &[u8]) -> usize {
    r1cs_on::<Bn254>(file) + r1cs_on::<Bls12_381>(file)
}

pub(crate) fn ptau(file: &[u8]) -> usize {
    ptau_on::<Bn254>(file) + ptau_on::<Bls12_381>(file)
}

pub(crate) fn json(file: &[u8]) -> usize {
    accepted(solidity_calldata(b"[]", file));
    json_on::<Bn254>(file) + json_on::<Bls12_381>(file)
}

fn zkey_on<E: Curve>(file: &[u8]) -> usize {
    let witness_len = accepted(KeySize::of_zkey(Cursor::new(file))).map(|size| size.witness_len);
    let kind = accepted(KeyKind::of_zkey(Cursor::new(file)));
    let kind = kind.map(|kind| (kind.protocol, kind.curve));
    accepted(groth16::ProvingKey::<E>::check_encoding(Cursor::new(file)));
    let ceremony = accepted(groth16::Ceremony::<E>::read(Cursor::new(file)));
    let exported = accepted(groth16::VerificationKey::from_zkey(Cursor::new(file)));
    let groth16 = accepted(groth16::ProvingKey::<E>::read(Cursor::new(file))).inspect(|key| {
        assert_eq!(exported.as_ref(), Some(key.verification_key()));
        assert_eq!(kind, Some((Groth16, E::ID)));
        assert_eq!(key.parts().h.len(), 1 << key.log_size());
        assert!(key.verification_key().public_len() < key.witness_len());
        assert_eq!(witness_len, Some(key.witness_len()));
    });
    let exported = accepted(plonk::VerificationKey::from_zkey(Cursor::new(file)));
    let plonk = accepted(plonk::ProvingKey::<E>::read(Cursor::new(file))).inspect(|key| {
        assert_eq!(exported.as_ref(), Some(key.verification_key()));
        assert_eq!(kind, Some((Plonk, E::ID)));
        assert!(key.parts().wires[0].len() <= 1 << key.log_size());
        assert!(key.verification_key().public_len() < key.witness_len());
        assert_eq!(witness_len, Some(key.witness_len()));
    });
    let groth16 = groth16.zip(ceremony).inspect(|(key, ceremony)| {
        let mut written = Cursor::new(Vec::new());
        key.write_with(&mut written, ceremony).unwrap();
        groth16::ProvingKey::<E>::check_encoding(&mut written).unwrap();
        assert_eq!(groth16::Ceremony::read(written).unwrap(), *ceremony);
    });
    groth16.iter().count() + plonk.iter().count()
}

fn r1cs_on<E: Curve>(file: &[u8]) -> usize {
    let curve = accepted(curve_of_r1cs(Cursor::new(file)));
    let Some(circuit) = accepted(R1cs::<E>::read(Cursor::new(file))) else { return 0 };
    assert_eq!(curve, Some(E::ID));
    assert!(circuit.public_len() < circuit.witness_len() && circuit.witness_len() < file.len());
    for matrix in circuit.matrices() {
        assert_eq!(
            matrix.transposed(circuit.witness_len()).signals().len(),
            matrix.signals().len()
        );
    }
    let mut written = Cursor::new(Vec::new());
    circuit.write_to(&mut written).unwrap();
    assert_eq!(R1cs::read(written).unwrap(), circuit);
    1
}

/// A file counts as accepted if all its parts can be read.
fn ptau_on<E: Curve>(file: &[u8]) -> usize {
    let curve = accepted(ptau::curve_of(Cursor::new(file)));
    let Some(mut ptau) = accepted(ptau::Reader::<E, _>::open(Cursor::new(file))) else { return 0 };
    assert_eq!(curve, Some(E::ID));
    let (power, mut is_whole) = (ptau.log_size(), true);
    if accepted(ptau.check_prepared_for(power)).is_some() {
        for log_size in 0..=power {
            let series = [ptau::Series::Tau, ptau::Series::Alpha, ptau::Series::Beta];
            let lens =
                series.map(|series| ptau.lagrange_g1(series, log_size).map(|basis| basis.len()));
            for len in lens.into_iter().chain([ptau.lagrange_g2(log_size).map(|basis| basis.len())])
            {
                is_whole &= accepted(len).inspect(|&len| assert_eq!(len, 1 << log_size)).is_some();
            }
        }
        is_whole &= accepted(ptau.lagrange_g1(ptau::Series::Tau, power + 1)).is_some();
    }
    accepted(ptau.bytes_after_tau_g1());
    assert!(ptau.powers_g2(usize::MAX / 2..usize::MAX).is_err());
    let powers =
        accepted(ptau.read_powers()).inspect(|powers| powers.write_to(Vec::new()).unwrap());
    usize::from(is_whole && powers.is_some())
}

fn wtns_on<E: Curve>(file: &[u8]) -> usize {
    let witness = accepted(Witness::<E>::read(Cursor::new(file)));
    // Given the right length, the stream reader must agree with the file reader.
    let len = witness.as_ref().map_or(3, |witness| witness.values().len());
    assert_eq!(accepted(Witness::read_with_len(file, len)), witness);
    witness.inspect(|witness| assert!(size_of_val(witness.values()) < file.len())).iter().count()
}

fn json_on<E: Curve>(file: &[u8]) -> usize {
    use groth16::VerificationKey as Groth16Key;
    use plonk::VerificationKey as PlonkKey;

    let kind = accepted(KeyKind::of_verification_key(file));
    let kind = kind.map(|kind| (kind.protocol, kind.curve));
    let groth16 = round_trips(file, Groth16Key::<E>::from_json, Groth16Key::to_json);
    assert!(groth16 == 0 || kind == Some((Groth16, E::ID)));
    let plonk = round_trips(file, PlonkKey::<E>::from_json, PlonkKey::to_json);
    assert!(plonk == 0 || kind == Some((Plonk, E::ID)));
    groth16
        + plonk
        + round_trips(file, groth16::Proof::<E>::from_json, groth16::Proof::to_json)
        + round_trips(file, plonk::Proof::<E>::from_json, plonk::Proof::to_json)
        + round_trips(file, public_from_json::<E::ScalarField>, |signals| public_to_json(signals))
}

fn round_trips<T: Debug + PartialEq>(
    file: &[u8],
    read: fn(&[u8]) -> Result<T>,
    write: fn(&T) -> String,
) -> usize {
    let Some(value) = accepted(read(file)) else { return 0 };
    assert_eq!(read(write(&value).as_bytes()).unwrap(), value);
    1
}

/// Checks that an error message stays short, however long the file is.
fn accepted<T>(read: Result<T>) -> Option<T> {
    read.inspect_err(|error| assert!(error.to_string().len() < 2000, "{error}")).ok()
}
