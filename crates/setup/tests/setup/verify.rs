//! Keys that `verify` must reject, and the one change that it must allow.

use std::io::Cursor;

use ark_bls12_381::Bls12_381;
use ark_bn254::{Bn254, Fr, G1Affine};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{Field, Zero};
use limbwise_circom::groth16::{Ceremony, KeyParts, Matrix, ProvingKey};
use limbwise_circom::{Curve, TestKey, container};
use limbwise_fixtures::{assert_refused, rng};
use limbwise_runtime::testing;
use limbwise_setup::groth16::{Beacon, Rejection};
use limbwise_setup::{Backend, Error, Result};
use rand::Rng;

use crate::circuits::{awkward_r1cs, tiny};
use crate::{CPU, Inputs, beacon, contribute};

/// Returns a tiny circuit, and its key after a contribution and a beacon. Neither has a name.
fn ceremony<E: Curve>() -> Result<(Inputs, Vec<u8>)> {
    let inputs = tiny::<E>()?;
    let key = beacon(CPU, &contribute(CPU, &inputs.groth16(CPU)?, "")?)?;
    Ok((inputs, changed::<E>(&key, |_, record| record.contributions[1].name = Default::default())))
}

fn changed<E: Curve>(
    zkey: &[u8],
    change: impl FnOnce(&mut KeyParts<E>, &mut Ceremony<E>),
) -> Vec<u8> {
    let mut parts = ProvingKey::read(Cursor::new(zkey)).unwrap().into_parts();
    let (mut ceremony, mut file) = (Ceremony::read(Cursor::new(zkey)).unwrap(), Vec::new());
    change(&mut parts, &mut ceremony);
    ProvingKey::new(parts).unwrap().write_with(&mut file, &ceremony).unwrap();
    file
}

/// Moves a point to another of its group, so that the file stays well formed.
fn shift<P: AffineRepr>(point: &mut P) {
    *point = (*point + P::generator()).into_affine();
}

#[test]
fn a_change_to_any_part_is_rejected_by_name() -> Result<()> {
    type Change = fn(&mut KeyParts<Bn254>, &mut Ceremony<Bn254>);
    let changes: [(&str, Change); _] = [
        ("alpha", |key, _| shift(&mut key.verification_key.alpha_g1)),
        ("beta", |key, _| shift(&mut key.beta_g1)),
        ("beta", |key, _| shift(&mut key.verification_key.beta_g2)),
        ("gamma", |key, _| shift(&mut key.verification_key.gamma_g2)),
        ("delta", |key, _| shift(&mut key.delta_g1)),
        ("delta", |key, _| shift(&mut key.verification_key.delta_g2)),
        ("IC", |key, _| shift(&mut key.verification_key.public_bases[0])),
        ("coefficients", |key, _| key.matrices.swap(0, 1)),
        ("coefficients", |key, _| {
            key.h.extend_from_within(..);
            key.matrices = [(); 2].map(|()| Matrix::from_rows(key.h.iter().map(|_| [])));
        }),
        ("the A query", |key, _| shift(&mut key.a[8])),
        ("the B query in G1", |key, _| shift(&mut key.b_g1[1])),
        ("the B query in G2", |key, _| shift(&mut key.b_g2[2])),
        ("the L query", |key, _| shift(&mut key.c[0])),
        ("the L query", |key, _| key.c.swap(0, 1)),
        ("the H query", |key, _| shift(&mut key.h[0])),
        ("the H query", |key, _| shift(&mut key.h[7])),
        ("contribution 1 is false: its transcript", |_, record| record.circuit_hash[9] ^= 1),
        ("contribution 1 is false: its transcript", |_, record| record.contributions.reverse()),
        ("contribution 1 is false: its proof", |_, record| {
            shift(&mut record.contributions[0].response_g2)
        }),
        ("contribution 2 is false: it changes", |_, record| {
            shift(&mut record.contributions[1].delta_g1)
        }),
        ("contribution 1 is false: its secret", |_, record| {
            record.contributions[0].beacon = Beacon::new(b"no such beacon", 10).ok();
        }),
        ("delta", |_, record| drop(record.contributions.pop())),
    ];
    let (inputs, key) = ceremony::<Bn254>()?;
    inputs.verify(CPU, &key)?;
    for (cause, change) in changes {
        let verdict = inputs.verify(CPU, &changed(&key, change));
        assert!(matches!(verdict, Err(Error::Rejected(_))), "{cause}: {verdict:?}");
        assert_refused(verdict, cause);
    }
    Ok(())
}

#[test]
fn no_flipped_bit_goes_unnoticed() -> Result<()> {
    let ((inputs, key), mut rng) = (ceremony::<Bn254>()?, rng(0));
    // The format's version may be 0, 1 or 2. The last bytes have the beacon's exponent, and a larger
    // one would take too long to check.
    for _ in 0..60 {
        let (mut damaged, byte, bit) =
            (key.clone(), rng.gen_range(8..key.len() - 8), rng.gen_range(0..8));
        damaged[byte] ^= 1 << bit;
        assert!(inputs.verify(CPU, &damaged).is_err(), "bit {bit} of byte {byte}");
    }
    Ok(())
}

#[test]
fn another_encoding_of_the_same_key_is_rejected() -> Result<()> {
    let (inputs, key) = ceremony::<Bn254>()?;
    // The sections of a key with contributions are in order, and each has a header of 12 bytes.
    let (mut sections, mut rest) = (Vec::new(), &key[12..]);
    while let Some(header) = rest.split_off(..12) {
        let len = u64::from_le_bytes(header[4..].try_into().unwrap()) as usize;
        sections.push((u32::from(header[0]), rest.split_off(..len).unwrap().to_vec()));
    }
    type Change = fn(&mut Vec<u8>);
    let changes: [(usize, Change, &str); _] = [
        (1, |protocol| protocol.push(0), "the protocol"),
        (2, |header| header.push(0), "the header"),
        // The last term, of 44 bytes, is alone in its row.
        (4, |terms| terms[4..].rotate_right(44), "order of the coefficients"),
    ];
    for (id, change, cause) in changes {
        let (mut sections, mut file) = (sections.clone(), Vec::new());
        change(&mut sections[id - 1].1);
        container::write(&mut file, b"zkey", 1, &sections)?;
        let read = |zkey| ProvingKey::<Bn254>::read(Cursor::new(zkey));
        assert!(read(&file)? == read(&key)?, "{cause}");
        let verdict = inputs.verify(CPU, &file);
        assert!(matches!(verdict, Err(Error::Rejected(_))), "{cause}: {verdict:?}");
        assert_refused(verdict, cause);
    }
    Ok(())
}

#[test]
fn the_key_of_another_circuit_is_rejected() -> Result<()> {
    let (inputs, key) = ceremony::<Bn254>()?;
    let verdict = Inputs { r1cs: awkward_r1cs::<Bn254>(3, 4), ..inputs }.verify(CPU, &key);
    assert!(matches!(verdict, Err(Error::Rejected(Rejection::OtherCircuit))), "{verdict:?}");
    Ok(())
}

/// The circuit's hash does not cover the Lagrange basis that H is copied from.
#[test]
fn an_h_query_from_a_wrong_lagrange_basis_is_rejected() -> Result<()> {
    let mut inputs = tiny::<Bn254>()?;
    let h = ProvingKey::<Bn254>::read(Cursor::new(inputs.groth16(CPU)?))?.into_parts().h;
    let [first, second] = [0, 1].map(|index| container::points(&[h[index]]));
    let start = inputs.ptau.windows(first.len()).position(|bytes| bytes == first).unwrap();
    inputs.ptau[start..][..first.len()].copy_from_slice(&second);
    assert_refused(inputs.verify(CPU, &contribute(CPU, &inputs.groth16(CPU)?, "")?), "the H query");
    Ok(())
}

#[test]
fn a_first_key_passes_as_a_test_key() -> Result<()> {
    let inputs = tiny::<Bn254>()?;
    let summary = inputs.verify(CPU, &inputs.groth16(CPU)?)?;
    assert!(summary.contributions.is_empty());
    assert!(matches!(summary.test_key, Some(TestKey::Phase2 { .. })));
    Ok(())
}

/// `snarkjs zkey import bellman` leaves H off by ω^i times one point, which no proof can notice.
#[test]
fn an_h_query_that_has_been_through_bellman_passes() -> Result<()> {
    let ((inputs, key), root) = (ceremony::<Bn254>()?, Bn254::root_of_unity(3).unwrap());
    let offset = |(base, row): (&mut G1Affine, u64)| {
        *base = (*base + G1Affine::generator() * (Fr::from(7) * root.pow([row]))).into();
    };
    let key = changed::<Bn254>(&key, |key, _| key.h.iter_mut().zip(0..).for_each(offset));
    inputs.verify(CPU, &key).map(drop)
}

/// The pairing does not see a component of small order, so the ratio check alone would pass.
#[test]
fn a_base_outside_the_subgroup_is_rejected_and_gets_no_contribution() -> Result<()> {
    let (inputs, key) = ceremony::<Bls12_381>()?;
    let of_order_3 =
        ark_bls12_381::G1Affine::get_point_from_x_unchecked(Zero::zero(), true).unwrap();
    let in_c = changed::<Bls12_381>(&key, |key, _| key.c[1] = of_order_3);
    let in_h = changed::<Bls12_381>(&key, |key, _| key.h[3] = (key.h[3] + of_order_3).into());
    for backend in [CPU, &Backend::Gpu(testing::device())] {
        for (key, base) in [(&in_c, "base 1 of C"), (&in_h, "base 3 of H")] {
            assert_refused(inputs.verify(backend, key), &format!("{base} is not in the subgroup"));
            assert!(matches!(contribute(backend, key, ""), Err(Error::BadInput { .. })));
        }
    }
    Ok(())
}
