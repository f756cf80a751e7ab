//! Files that snarkjs must make too, and keys that it must accept. `cargo xtask test` runs it on these
//! submissions after the tests.

use std::fs;

use ark_bls12_381::Bls12_381;
use ark_bn254::Bn254;
use ark_ec::AffineRepr;
use ark_ff::Field;
use limbwise_circom::groth16::Matrix;
use limbwise_circom::ptau::Powers;
use limbwise_circom::{Curve, CurveId, Protocol};
use limbwise_fixtures::layout::{FALSE, PTAU, R1CS, ZKEY};
use limbwise_fixtures::{Circuit, CurveName, submit_output, submit_verdict, uniform};
use limbwise_setup::Result;

use crate::circuits::{awkward_r1cs, r1cs, tiny, unprepared};
use crate::{BEACON_EXPONENT, BEACON_HASH, CPU, Inputs, beacon, contribute, prepare};

fn submit_setup(label: &str, protocol: &str, inputs: &Inputs, key: &[u8]) {
    let (label, command) =
        (format!("{protocol}-setup-{label}"), format!("{protocol} setup {R1CS} {PTAU}"));
    submit_output(&label, [&command, ""], &[(R1CS, &inputs.r1cs), (PTAU, &inputs.ptau)], key);
}

fn submit_both_setups(label: &str, inputs: &Inputs) -> Result<()> {
    submit_setup(label, "groth16", inputs, &inputs.groth16(CPU)?);
    submit_setup(label, "plonk", inputs, &inputs.plonk(CPU)?);
    Ok(())
}

fn submit_verification(label: &str, inputs: &Inputs, key: &[u8], text: &str) {
    let files = [(R1CS, &inputs.r1cs[..]), (PTAU, &inputs.ptau), (ZKEY, key)];
    submit_verdict(label, &format!("zkey verify {R1CS} {PTAU} {ZKEY}"), &files, text);
}

#[test]
fn the_example_gets_the_keys_of_snarkjs() -> Result<()> {
    let submit = |curve| submit_both_setups(&format!("{curve:?}"), &Inputs::example(curve));
    CurveName::ALL.into_iter().try_for_each(submit)
}

#[test]
fn awkward_circuits_get_the_keys_of_snarkjs() -> Result<()> {
    let ptau = Inputs::example(CurveName::Bn254).ptau;
    for (seed, constraints) in [(0, 1), (1, 100)] {
        let inputs = Inputs { r1cs: awkward_r1cs::<Bn254>(seed, constraints), ptau: ptau.clone() };
        submit_both_setups(&format!("awkward-{seed}"), &inputs)?;
    }
    Ok(())
}

#[test]
fn powers_are_prepared_as_snarkjs_prepares_them() -> Result<()> {
    for curve in [CurveId::Bn254, CurveId::Bls12_381] {
        let (ptau, command) =
            (unprepared(CPU, curve, 3)?, format!("powersoftau prepare phase2 {PTAU}"));
        submit_output(
            &format!("prepare-{curve}"),
            [&command, ""],
            &[(PTAU, &ptau)],
            &prepare(CPU, &ptau)?,
        );
    }
    Ok(())
}

/// The chain is ours, snarkjs', ours again, and a beacon.
#[test]
fn both_programs_accept_a_mixed_chain_and_show_the_same_hashes() -> Result<()> {
    for curve in CurveName::ALL {
        let inputs = Inputs::example(curve);
        let theirs =
            fs::read(Circuit::example(Protocol::Groth16, curve).zkey_after_snarkjs()).unwrap();
        let ours = contribute(CPU, &theirs, "")?;
        let last = beacon(CPU, &ours)?;
        let later = format!("{} {BEACON_EXPONENT} -n=Zoë", hex::encode(BEACON_HASH));
        let command = [&format!("zkey beacon {ZKEY}"), &later[..]];
        submit_output(&format!("beacon-{curve:?}"), command, &[(ZKEY, &ours)], &last);

        let summary = inputs.verify(CPU, &last)?;
        let names = summary.contributions.iter().map(|contribution| contribution.name.text());
        assert_eq!(Vec::from_iter(names), ["limbwise", "snarkjs", "", "Zoë"]);
        assert_eq!(summary.test_key, None);
        let text = format!("contribution #3: {}", hex::encode(summary.contributions[2].hash));
        submit_verification(&format!("chain-{curve:?}"), &inputs, &last, &text);
    }
    Ok(())
}

#[test]
fn snarkjs_rejects_the_key_of_another_circuit() -> Result<()> {
    let inputs = tiny::<Bn254>()?;
    let other = Inputs { r1cs: awkward_r1cs::<Bn254>(3, 4), ..inputs.clone() };
    submit_verification(&format!("{FALSE}other-circuit"), &inputs, &other.groth16(CPU)?, "INVALID");
    Ok(())
}

/// Submits a circuit of 2^15 rows. Real powers for it would take minutes to prepare, and neither
/// program checks them, so a few points repeat instead.
fn submit_long_hash<E: Curve>(power: u32) -> Result<()> {
    fn repeating<P: AffineRepr>(len: usize) -> Vec<P> {
        [vec![P::generator()], uniform(0, 6)].concat().into_iter().cycle().take(len).collect()
    }
    let rows = 1 << power;
    let powers = Powers::<E> {
        tau_g1: repeating(2 * rows - 1),
        tau_g2: repeating(rows),
        alpha_g1: repeating(rows),
        beta_g1: repeating(rows),
        beta_g2: AffineRepr::generator(),
        ceremony: vec![0; 4],
    };
    let mut ptau = Vec::new();
    powers.write_prepared::<limbwise_circom::Error>(&mut ptau, |_| Ok(()), |_| Ok(()))?;
    let sums = (0..1 << 14).map(|row| (row % 1000 == 0).then_some((1, Field::ONE)));
    let inputs =
        Inputs { r1cs: r1cs::<E>(2, 0, [(); 3].map(|()| Matrix::from_rows(sums.clone()))), ptau };
    submit_setup(
        &format!("long-hash-{}-{power}", E::ID),
        "groth16",
        &inputs,
        &inputs.groth16(CPU)?,
    );
    Ok(())
}

#[test]
fn a_long_circuit_has_the_hash_of_snarkjs() -> Result<()> {
    submit_long_hash::<Bn254>(16)
}

#[test]
fn a_long_circuit_that_fills_its_powers_has_the_hash_of_snarkjs() -> Result<()> {
    submit_long_hash::<Bn254>(15)?;
    submit_long_hash::<Bls12_381>(15)
}
