//! Seeded files of every kind, with the values that they hold. They are as small as their formats
//! allow, so that random damage often hits their structure. The keys and proofs belong to no real
//! circuit.

use std::path::PathBuf;
use std::{array, env, fs};

use ark_bls12_381::Bls12_381;
use ark_bn254::Bn254;
use ark_ec::AffineRepr;
use ark_ff::UniformRand;
use limbwise_circom::groth16::{Beacon, Ceremony, Contribution, Matrix, Name, Reduction};
use limbwise_circom::plonk::{Addition, Evaluations};
use limbwise_circom::ptau::Powers;
use limbwise_circom::{Curve, R1cs, Result, Witness, groth16, plonk, public_to_json};
use limbwise_fixtures::rng;
use rand::Rng;

pub(crate) struct Sample<E: Curve> {
    pub(crate) groth16: groth16::KeyParts<E>,
    pub(crate) plonk: plonk::KeyParts<E>,
    pub(crate) groth16_proof: groth16::Proof<E>,
    pub(crate) plonk_proof: plonk::Proof<E>,
    pub(crate) witness: Witness<E>,
    pub(crate) ceremony: Ceremony<E>,
    pub(crate) r1cs: R1cs<E>,
    pub(crate) powers: Powers<E>,
}

fn values<T: UniformRand>(rng: &mut impl Rng, len: usize) -> Vec<T> {
    (0..len).map(|_| T::rand(rng)).collect()
}

fn fixed<T: UniformRand, const N: usize>(rng: &mut impl Rng) -> [T; N] {
    array::from_fn(|_| T::rand(rng))
}

/// Real keys have many points at infinity.
fn bases<P: AffineRepr>(rng: &mut impl Rng, len: usize) -> Vec<P> {
    (0..len).map(|_| if rng.r#gen() { P::rand(rng) } else { P::zero() }).collect()
}

impl<E: Curve> Sample<E> {
    pub(crate) fn new(seed: u64) -> Self {
        let rng = &mut rng(seed);
        let public = rng.gen_range(0..3);
        let signals = public + rng.gen_range(1..4);
        let ([a, c, z], [b]) = (fixed(rng), fixed(rng));
        let [shifted_z] = fixed(rng);
        let evaluations = Evaluations { wires: fixed(rng), sigmas: fixed(rng), shifted_z };
        let (wires, quotient, openings) = (fixed(rng), fixed(rng), fixed(rng));
        Self {
            groth16: groth16_parts(rng, public, signals),
            plonk: plonk_parts(rng, public, signals),
            groth16_proof: groth16::Proof { a, b, c },
            plonk_proof: plonk::Proof { wires, z, quotient, evaluations, openings },
            witness: Witness::new(values(rng, signals)),
            ceremony: ceremony(rng),
            r1cs: R1cs::new(signals, public, matrices(rng, 3, signals)).unwrap(),
            powers: Powers {
                tau_g1: values(rng, 3),
                tau_g2: values(rng, 2),
                alpha_g1: bases(rng, 2),
                beta_g1: bases(rng, 2),
                beta_g2: UniformRand::rand(rng),
                ceremony: values(rng, 4),
            },
        }
    }

    pub(crate) fn groth16_zkey(&self) -> Vec<u8> {
        written(|file| {
            groth16::ProvingKey::new(self.groth16.clone())?.write_with(file, &self.ceremony)
        })
    }

    pub(crate) fn plonk_zkey(&self) -> Vec<u8> {
        written(|file| plonk::ProvingKey::new(self.plonk.clone())?.write_to(file))
    }

    pub(crate) fn wtns(&self) -> Vec<u8> {
        written(|file| self.witness.write_to(file))
    }

    /// The file's Lagrange bases are just its powers.
    pub(crate) fn prepared_ptau(&self) -> Vec<u8> {
        written(|file| self.powers.write_prepared(file, |_| Ok(()), |_| Ok(())))
    }

    fn files(&self, kind: &str) -> Vec<Vec<u8>> {
        match kind {
            "zkey" => vec![self.groth16_zkey(), self.plonk_zkey()],
            "wtns" => vec![self.wtns()],
            "r1cs" => vec![written(|file| self.r1cs.write_to(file))],
            "ptau" => vec![written(|file| self.powers.write_to(file)), self.prepared_ptau()],
            _ => vec![
                self.groth16.verification_key.to_json().into(),
                self.plonk.verification_key.to_json().into(),
                self.groth16_proof.to_json().into(),
                self.plonk_proof.to_json().into(),
                public_to_json(self.witness.values()).into(),
            ],
        }
    }
}

/// Returns the `zkey`, `wtns`, `r1cs`, `ptau` or `json` files of both curves. If `$LIMBWISE_CORPUS` is
/// set, copies go there as seeds for the fuzzers.
pub(crate) fn files(kind: &str) -> Vec<Vec<u8>> {
    let files = [Sample::<Bn254>::new(1).files(kind), Sample::<Bls12_381>::new(2).files(kind)];
    let files = files.concat();
    if let Some(corpus) = env::var_os("LIMBWISE_CORPUS") {
        let folder = PathBuf::from(corpus).join(kind);
        fs::create_dir_all(&folder).unwrap();
        for (index, file) in files.iter().enumerate() {
            fs::write(folder.join(format!("seed-{index}")), file).unwrap();
        }
    }
    files
}

fn matrices<F: UniformRand, const N: usize>(
    rng: &mut impl Rng,
    rows: usize,
    signals: usize,
) -> [Matrix<F>; N] {
    let mut row = |_| {
        let terms = 0..rng.gen_range(0..3);
        Vec::from_iter(terms.map(|_| (rng.gen_range(0..signals as u32), F::rand(rng))))
    };
    array::from_fn(|_| Matrix::from_rows((0..rows).map(&mut row)))
}

fn ceremony<E: Curve>(rng: &mut impl Rng) -> Ceremony<E> {
    let contribution = |is_beacon: bool| Contribution {
        delta_g1: UniformRand::rand(rng),
        pair_g1: fixed(rng),
        response_g2: UniformRand::rand(rng),
        transcript: fixed(rng),
        name: Name::new(&"é".repeat(rng.gen_range(0..3))).unwrap(),
        beacon: is_beacon.then(|| Beacon::new(&values(rng, 5), 10).unwrap()),
    };
    Ceremony { contributions: [false, true].map(contribution).into(), circuit_hash: fixed(rng) }
}

fn groth16_parts<E: Curve>(
    rng: &mut impl Rng,
    public: usize,
    signals: usize,
) -> groth16::KeyParts<E> {
    let rows = 1 << rng.gen_range(0..3);
    let matrices = matrices(rng, rows, signals);
    let ([alpha_g1, beta_g1, delta_g1], [beta_g2, gamma_g2, delta_g2]) = (fixed(rng), fixed(rng));
    let public_bases = bases(rng, public + 1);
    let verification_key =
        groth16::VerificationKey { alpha_g1, beta_g2, gamma_g2, delta_g2, public_bases };
    groth16::KeyParts {
        verification_key,
        beta_g1,
        delta_g1,
        matrices,
        reduction: Reduction::Snarkjs,
        a: bases(rng, signals),
        b_g1: bases(rng, signals),
        b_g2: bases(rng, signals),
        c: bases(rng, signals - public - 1),
        h: bases(rng, rows),
    }
}

fn plonk_parts<E: Curve>(rng: &mut impl Rng, public: usize, signals: usize) -> plonk::KeyParts<E> {
    const ROWS: usize = 8;
    let (gates, all) = (rng.gen_range(public..=ROWS), signals as u32 + rng.gen_range(0..3));
    let addition = |known| Addition {
        signals: array::from_fn(|_| rng.gen_range(0..known)),
        factors: fixed(rng),
    };
    plonk::KeyParts {
        additions: (signals as u32..all).map(addition).collect(),
        verification_key: plonk::VerificationKey {
            log_size: ROWS.ilog2(),
            public_len: public,
            coset_shifts: fixed(rng),
            selectors: array::from_fn(|_| bases(rng, 1)[0]),
            sigmas: fixed(rng),
            secret_g2: UniformRand::rand(rng),
        },
        witness_len: signals,
        wires: array::from_fn(|_| (0..gates).map(|_| rng.gen_range(0..all)).collect()),
        selectors: array::from_fn(|_| values(rng, ROWS)),
        sigmas: array::from_fn(|_| values(rng, ROWS)),
        powers: bases(rng, ROWS + 6),
    }
}

/// Returns the bytes that a writer produces.
pub(crate) fn written(write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Vec<u8> {
    let mut file = Vec::new();
    write(&mut file).unwrap();
    file
}
