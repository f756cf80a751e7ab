//! Batch verification, in which each proof must get the verdict that it would get alone.

use ark_bls12_381::Bls12_381;
use ark_bn254::{Bn254, Fr};
use ark_ec::short_weierstrass::{Affine, SWCurveConfig};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::Field;
use limbwise_circom::Protocol::{Groth16, Plonk};
use limbwise_circom::{Curve, Error};
use limbwise_fixtures::{Circuit, CurveName, assert_refused, rng};
use limbwise_host_ref::{Rejection, groth16, plonk};
use rand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    False,
    OffCurve,
    OutsideSubgroup,
    PublicLen,
}

type Verdicts = Vec<Result<(), Rejection>>;

fn faults(verdicts: Verdicts) -> Vec<Option<Fault>> {
    let fault = |rejection| match rejection {
        Rejection::Pairing => Fault::False,
        Rejection::Malformed(Error::NotOnCurve { .. }) => Fault::OffCurve,
        Rejection::Malformed(Error::NotInSubgroup { .. }) => Fault::OutsideSubgroup,
        Rejection::PublicSignals { .. } => Fault::PublicLen,
        other => panic!("{other}"),
    };
    verdicts.into_iter().map(|verdict| verdict.err().map(fault)).collect()
}

/// Returns a point of the curve that is outside the subgroup, if the cofactor is not 1.
fn outside_subgroup<C: SWCurveConfig>() -> Option<Affine<C>> {
    let points = (1..20u8).filter_map(|x| Affine::get_point_from_x_unchecked(x.into(), true));
    points.into_iter().find(|point| !point.is_in_correct_subgroup_assuming_on_curve())
}

fn moved<G: AffineRepr>(point: G, steps: i8) -> G {
    (point + G::generator() * G::ScalarField::from(steps)).into_affine()
}

/// Verifies the empty batch, the good proofs, all the cases, and seeded mixtures of them.
fn each_fails_alone<F: Field, P>(
    public: &[F],
    proofs: &[(P, Option<Fault>)],
    verify: impl Fn(&[(&[F], &P)]) -> Verdicts,
) {
    let other: Vec<F> = public.iter().map(|signal| *signal + F::ONE).collect();
    let mut cases: Vec<_> = proofs.iter().map(|(proof, fault)| ((public, proof), *fault)).collect();
    cases.push(((&other, &proofs[0].0), Some(Fault::False)));
    cases.push(((&public[1..], &proofs[0].0), Some(Fault::PublicLen)));

    let only = |fault| cases.iter().filter(|case| case.1 == fault).copied().collect::<Vec<_>>();
    let mut batches = vec![Vec::new(), only(None), only(Some(Fault::False)), cases.clone()];
    batches.push(only(Some(Fault::OffCurve)));
    let mut rng = rng(1);
    for len in [3, 9] {
        let mut pick = |among| cases[rng.gen_range(0..among)];
        batches.push((0..len).map(|index| pick([2, cases.len()][index % 2])).collect());
    }
    for batch in batches {
        let (batch, expected): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        assert_eq!(faults(verify(&batch)), expected);
    }
}

fn groth16_batches<E: Curve>(curve: CurveName) {
    use limbwise_circom::groth16::Proof;
    let (key, witness) = Circuit::example(Groth16, curve).groth16::<E>();
    let [good, other] =
        [1, 2].map(|seed| groth16::prove_with_rng(&key, &witness, &mut rng(seed)).unwrap());
    let off_curve = Affine::new_unchecked(good.c.x, good.c.y + E::BaseField::ONE);
    let proofs = [
        (good.clone(), None),
        (other, None),
        // The errors of these two would cancel under equal weights.
        (Proof { c: moved(good.c, 1), ..good }, Some(Fault::False)),
        (Proof { c: moved(good.c, -1), ..good }, Some(Fault::False)),
        (Proof { a: Affine::identity(), b: Affine::identity(), ..good }, Some(Fault::False)),
        (Proof { c: off_curve, ..good }, Some(Fault::OffCurve)),
        (Proof { b: outside_subgroup().unwrap(), ..good }, Some(Fault::OutsideSubgroup)),
    ];
    let public = key.public_signals(&witness).unwrap();
    let verify = |batch: &[(&[_], &_)]| groth16::verify_batch(key.verification_key(), batch);
    each_fails_alone(public, &proofs, |batch| verify(batch).unwrap());

    let cancelling = [(public, &proofs[2].0), (public, &proofs[3].0)];
    let verdicts =
        groth16::verify_batch_allowing_test_key(key.verification_key(), &cancelling).unwrap();
    assert_eq!(faults(verdicts), [Some(Fault::False); 2]);
}

#[test]
fn a_bad_groth16_proof_fails_alone() {
    groth16_batches::<Bn254>(CurveName::Bn254);
    groth16_batches::<Bls12_381>(CurveName::Bls12_381);
}

fn plonk_batches<E: Curve>(curve: CurveName) {
    use limbwise_circom::plonk::Proof;
    let circuit = Circuit::example(Plonk, curve);
    let (key, witness) = circuit.plonk::<E>();
    let good = Proof::<E>::from_json(&std::fs::read(circuit.proof()).unwrap()).unwrap();
    let opened_at = |point| Proof { openings: [point, good.openings[1]], ..good.clone() };
    let off_curve = Affine::new_unchecked(good.z.x, good.z.y + E::BaseField::ONE);
    let mut proofs = vec![
        (good.clone(), None),
        (plonk::prove_with_rng(&key, &witness, &mut rng(1)).unwrap(), None),
        // The first opening changes only the challenge u, which multiplies the valid second one.
        // So the errors of these two would cancel under equal weights.
        (opened_at(moved(good.openings[0], 1)), Some(Fault::False)),
        (opened_at(moved(good.openings[0], -1)), Some(Fault::False)),
        (opened_at(off_curve), Some(Fault::OffCurve)),
    ];
    proofs.extend(outside_subgroup().map(|point| (opened_at(point), Some(Fault::OutsideSubgroup))));
    let public = key.public_signals(&witness).unwrap();
    let verify = |batch: &[(&[_], &_)]| plonk::verify_batch(key.verification_key(), batch).unwrap();
    each_fails_alone(public, &proofs, verify);

    let cancelling = [(public, &proofs[2].0), (public, &proofs[3].0)];
    assert_eq!(faults(verify(&cancelling)), [Some(Fault::False); 2]);
}

#[test]
fn a_bad_plonk_proof_fails_alone() {
    plonk_batches::<Bn254>(CurveName::Bn254);
    plonk_batches::<Bls12_381>(CurveName::Bls12_381);
}

#[test]
fn a_bad_key_fails_the_whole_batch() {
    let key = Circuit::without_contribution(Groth16).groth16::<Bn254>().0;
    let mut key = key.verification_key().clone();
    assert!(matches!(groth16::verify_batch(&key, &[]), Err(Rejection::TestKey(_))));
    assert!(groth16::verify_batch_allowing_test_key(&key, &[]).unwrap().is_empty());
    key.public_bases.clear();
    assert_refused(groth16::verify_batch_allowing_test_key(&key, &[]), "a point for the constant");

    let key = Circuit::without_contribution(Plonk).plonk::<Bn254>().0;
    let mut key = key.verification_key().clone();
    assert!(matches!(plonk::verify_batch(&key, &[]), Err(Rejection::TestKey(_))));
    assert!(plonk::verify_batch_allowing_test_key(&key, &[]).unwrap().is_empty());
    key.coset_shifts = [Fr::ONE; 2];
    assert_refused(plonk::verify_batch_allowing_test_key(&key, &[]), "two further cosets");
}
