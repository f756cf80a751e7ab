//! Bad input names its file and its cause. `written` checks that there is no output.

use std::io::Cursor;

use ark_bls12_381::Bls12_381;
use ark_bn254::{Bn254, Fr};
use limbwise_circom::groth16::Matrix;
use limbwise_circom::{CurveId, container};
use limbwise_fixtures::assert_refused;
use limbwise_setup::groth16::{self, Beacon, Name};
use limbwise_setup::{Error, Input, Result};

use crate::circuits::{awkward_r1cs, r1cs, tiny, unprepared};
use crate::{CPU, Inputs, contribute, prepare};

#[track_caller]
fn assert_bad<T>(result: Result<T>, input: Input, cause: &str) {
    let Err(Error::BadInput { file, source, .. }) = result else {
        panic!("not refused for {cause:?}")
    };
    assert_eq!(file, input, "{source}");
    assert_refused(Err::<(), _>(source), cause);
}

/// Appends a section that holds one count.
fn with_section(file: &[u8], id: u32, count: u32) -> Vec<u8> {
    let mut file = [file, &container::words([id, 4, 0, count])].concat();
    file[8] += 1;
    file
}

#[test]
fn every_command_on_a_circuit_names_the_fault() -> Result<()> {
    let good = tiny::<Bn254>()?;
    let key = good.groth16(CPU)?;
    let with_r1cs = |r1cs: &[u8]| (Input::R1cs, Inputs { r1cs: r1cs.to_vec(), ..good.clone() });
    let with_ptau = |ptau: &[u8]| (Input::Ptau, Inputs { ptau: ptau.to_vec(), ..good.clone() });
    let mut off_curve = good.ptau.clone();
    // This is the second power of tau in G1, after the file's header and the first power.
    off_curve[80 + 64] ^= 1;
    let cases = [
        (with_ptau(&prepare(CPU, &unprepared(CPU, CurveId::Bn254, 2)?)?), "has them for 2^2"),
        (with_ptau(&unprepared(CPU, CurveId::Bn254, 5)?), "not prepared"),
        (with_ptau(&tiny::<Bls12_381>()?.ptau), "it is for BLS12-381, and BN254 is expected"),
        (with_ptau(&good.ptau[..good.ptau.len() - 1]), "truncated"),
        (with_ptau(&off_curve), "entry 1 of the powers of tau in G1 is not on the curve"),
        (with_ptau(&good.r1cs), "but this is a constraint system"),
        (with_r1cs(&with_section(&good.r1cs, 5, 1)), "custom gates"),
        (with_r1cs(&good.r1cs[..good.r1cs.len() - 1]), "truncated"),
        (with_r1cs(&good.ptau), "but this is a powers-of-tau file"),
    ];
    for ((input, inputs), cause) in cases {
        assert_bad(inputs.groth16(CPU), input, cause);
        assert_bad(inputs.plonk(CPU), input, cause);
        assert_bad(inputs.verify(CPU, &key), input, cause);
    }
    assert_bad(prepare(CPU, &off_curve), Input::Ptau, "not on the curve");
    assert_bad(prepare(CPU, &good.ptau[..5000]), Input::Ptau, "truncated");
    Ok(())
}

#[test]
fn the_first_coefficient_past_the_modulus_is_named() -> Result<()> {
    let factors = [1, 77, 77].map(Fr::from);
    let matrices = [(); 3].map(|()| Matrix::from_rows(factors.map(|factor| [(1, factor)])));
    let (mut file, marked) = (r1cs::<Bn254>(2, 0, matrices), container::canonical([factors[1]]));
    while let Some(start) = file.windows(32).position(|bytes| bytes == marked) {
        file[start..][..32].fill(u8::MAX);
    }
    let inputs = Inputs { r1cs: file, ..tiny::<Bn254>()? };
    assert_bad(inputs.groth16(CPU), Input::R1cs, "constraint 1 is not below the modulus");
    Ok(())
}

/// circom writes both lists for a circuit with `pragma custom_templates` that uses none.
#[test]
fn empty_lists_of_custom_gates_change_nothing() -> Result<()> {
    let good = tiny::<Bn254>()?;
    let r1cs = with_section(&with_section(&good.r1cs, 4, 0), 5, 0);
    assert!(good.plonk(CPU)? == Inputs { r1cs, ..good }.plonk(CPU)?);
    Ok(())
}

#[test]
fn powers_that_a_circuit_does_not_need_are_not_read() -> Result<()> {
    let good = tiny::<Bn254>()?;
    let mut damaged = good.clone();
    *damaged.ptau.last_mut().unwrap() = u8::MAX;
    assert!(damaged.groth16(CPU)? == good.groth16(CPU)?);
    damaged.r1cs = awkward_r1cs::<Bn254>(0, 20);
    assert_bad(damaged.groth16(CPU), Input::Ptau, "entry 62 of the Lagrange bases times beta");
    Ok(())
}

#[test]
fn only_a_whole_groth16_key_takes_a_contribution() -> Result<()> {
    let inputs = tiny::<Bn254>()?;
    assert_bad(contribute(CPU, &inputs.plonk(CPU)?, ""), Input::Zkey, "it is for PLONK");
    assert_bad(contribute(CPU, &inputs.groth16(CPU)?[..999], ""), Input::Zkey, "truncated");
    let other_curve = tiny::<Bls12_381>()?.groth16(CPU)?;
    assert_bad(inputs.verify(CPU, &other_curve), Input::Zkey, "it is for BLS12-381");
    Ok(())
}

#[test]
fn powers_that_could_not_be_prepared_are_refused() {
    assert_bad(unprepared(CPU, CurveId::Bn254, 28), Input::Ptau, "at most 27, got 28");
    assert_bad(unprepared(CPU, CurveId::Bls12_381, 32), Input::Ptau, "at most 31, got 32");
}

#[test]
fn names_and_beacons_have_limits() {
    assert!(Name::new(&"a".repeat(255)).is_ok() && Beacon::new(&[0; 255], 63).is_ok());
    assert_refused(Name::new(&"é".repeat(128)), "at most 255, got 256");
    for (len, exponent) in [(0, 10), (256, 10), (1, 9), (1, 64)] {
        assert_refused(Beacon::new(&vec![0; len], exponent), "beacon");
    }
}

#[test]
fn a_full_disk_is_an_error_of_the_output() -> Result<()> {
    let Inputs { r1cs, ptau } = tiny::<Bn254>()?;
    let result = groth16::setup(CPU, Cursor::new(r1cs), Cursor::new(ptau), &mut [0; 900][..]);
    assert!(matches!(result, Err(Error::Write(_))), "{result:?}");
    Ok(())
}
