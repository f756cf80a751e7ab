//! The benchmarks must time real work, and their checks must be able to fail.

use std::fs::File;

use anyhow::Result;
use ark_bls12_381::Bls12_381;
use ark_bn254::{Bn254, Fr};
use limbwise_airs::{Coefficients, Fibonacci, benchmark_config};
use limbwise_benches::workloads::fhe::Set;
use limbwise_benches::workloads::msm::Input;
use limbwise_benches::workloads::stark::{Settings, Start};
use limbwise_benches::workloads::time;
use limbwise_benches::{circuit, rows, zkey};
use limbwise_circom::plonk::ProvingKey;
use limbwise_circom::{Witness, public_to_json};
use limbwise_fhe_pbs::Signedness::{Signed, Unsigned};
use limbwise_field_cuda::Canonical;
use limbwise_fixtures::{rng, submit_key_and_proof};
use limbwise_host_ref::plonk as host;
use limbwise_msm::Tuning;
use limbwise_ntt::Tiling;
use limbwise_prover::plonk::Prover;
use limbwise_prover::{Curve, Precompute};
use limbwise_runtime::testing;
use stwo::core::pcs::PcsConfig;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleChannel;

#[test]
fn each_check_passes_after_a_run_and_not_before() -> Result<()> {
    let gpu = testing::device();
    let msm = |input| rows::msm::<Bn254>(5, input, Precompute::None, Tuning::DEFAULT);
    let mut builds =
        vec![rows::ntt::<Bn254>(5, Tiling::DEFAULT), rows::plonk::<Bn254>(3, Precompute::None)];
    builds.extend([rows::baby_bear_ntt(5), rows::goldilocks_ntt(5)]);
    builds.extend([rows::products::<Fr>(5000), rows::products::<Canonical<Fr>>(5000)]);
    builds.extend([Input::Uniform, Input::Bits, Input::EqualScalars, Input::EqualBases].map(msm));
    builds.extend([rows::circle_fft(5, 3), rows::blake2s(5, 3)]);
    builds.push(rows::bootstraps(Set::Toy, 3));
    builds.extend([Signed, Unsigned].map(|signedness| rows::shifts(Set::Toy, signedness, 1)));
    builds.extend([Start::OnDevice, Start::OnHost].map(|start| {
        let air = Fibonacci { log_size: 5, columns: 4 };
        let config = PcsConfig { pow_bits: 2, ..benchmark_config() };
        rows::stark::<Blake2sMerkleChannel>(Settings {
            air,
            config,
            start,
            coefficients: Coefficients::Stored,
        })
    }));
    for (index, build) in builds.iter().enumerate() {
        let mut workload = build(&gpu)?;
        workload.reset()?;
        assert!(!workload.check()?, "workload {index}");
        time(&gpu, &mut *workload)?;
        assert!(workload.check()?, "workload {index}");
    }
    Ok(())
}

fn submit_synthetic<E: Curve>(label: &str) -> Result<()> {
    let (key, witness) = circuit::synthetic::<E>(6)?;
    assert_eq!((key.parts().wires[0].len(), key.parts().additions.len()), (64, 16));
    let proof = Prover::new(&testing::device(), &key, Precompute::None)?.prove(&witness)?;
    let (exported, public) =
        (key.verification_key().to_json(), public_to_json(key.public_signals(&witness)?));
    submit_key_and_proof(label, &exported, &public, &proof.to_json(), |key_path, witness_path| {
        zkey::write_key(key_path, &key).unwrap();
        zkey::write_witness(witness_path, &witness).unwrap();
        assert_eq!(ProvingKey::read(File::open(key_path).unwrap()).unwrap(), key);
        assert_eq!(Witness::read(File::open(witness_path).unwrap()).unwrap(), witness);
    });
    Ok(())
}

#[test]
fn the_synthetic_key_and_its_proof_go_to_snarkjs() -> Result<()> {
    submit_synthetic::<Bn254>("synthetic-bn254")?;
    submit_synthetic::<Bls12_381>("synthetic-bls12-381")
}

#[test]
#[ignore = "needs a GPU"]
fn large_proofs_equal_the_hosts_from_several_threads() -> Result<()> {
    let (key, witness) = circuit::synthetic::<Bn254>(16)?;
    let prover = Prover::new(&testing::device(), &key, Precompute::AllWindows)?;
    let expected = host::prove_with_rng(&key, &witness, &mut rng(0))?;
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                assert_eq!(prover.prove_with_rng(&witness, &mut rng(0)).unwrap(), expected)
            });
        }
    });
    Ok(())
}
