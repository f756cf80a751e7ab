//! The choice of device, and the errors that a device causes.

use std::sync::Arc;
use std::time::Duration;

use ark_bn254::Bn254;
use limbwise_engine::{
    DeviceChoice, Devices, Error, Precompute, Prover, ProvingKey, Shortage, Witness, self_test,
};
use limbwise_fixtures::{ArkworksCircuit, rng};
use limbwise_runtime::{Device, testing};

use crate::proving::CPU;

#[test]
fn auto_takes_a_gpu_or_says_why_it_takes_the_cpu() {
    match DeviceChoice::Auto.open(Some(1 << 20)).unwrap() {
        Devices::Gpus(gpus) => assert_eq!(gpus[0].free_memory().unwrap(), 1 << 20),
        Devices::Cpu { reason } => assert_eq!(reason, Some(Device::open(0).unwrap_err())),
    }
    assert!(matches!(DeviceChoice::Cpu.open(None), Ok(Devices::Cpu { reason: None })));
}

#[test]
fn a_gpu_that_is_asked_for_is_never_replaced_by_the_cpu() {
    let missing = DeviceChoice::Cuda(vec![99]).open(None);
    assert!(matches!(missing, Err(Error::DeviceUnavailable { ordinal: 99, .. })), "{missing:?}");
}

#[test]
fn only_auto_prefers_the_cpu_and_only_for_a_short_job() {
    let (short, long) = (Duration::from_millis(100), Duration::from_hours(10));
    assert!(DeviceChoice::Auto.prefers_cpu_for(short));
    assert!(!DeviceChoice::Auto.prefers_cpu_for(long));
    assert!(!DeviceChoice::Cuda(vec![0]).prefers_cpu_for(short));
}

#[test]
fn splitting_gives_each_gpu_alone_and_the_cpu_once() {
    let gpus = Devices::Gpus(vec![testing::device(); 3]).split();
    assert_eq!((gpus.len(), CPU.split().len()), (3, 1));
    assert!(gpus.iter().all(|devices| matches!(devices, Devices::Gpus(gpus) if gpus.len() == 1)));
}

#[test]
fn a_full_gpu_is_out_of_memory_and_the_prover_survives_it() {
    let circuit = ArkworksCircuit::<Bn254>::new(2);
    let key = ProvingKey::from(Arc::new(circuit.converted()));
    let (witness, gpu) = (Witness::from(Arc::new(circuit.witness)), testing::private_device());
    let load = |devices| Prover::new(&key, &devices, Precompute::None);
    let is_full = |error| matches!(error, Error::OutOfMemory(Shortage::Proving(_)));

    let prover = load(Devices::Gpus(vec![gpu.clone()])).unwrap();
    gpu.set_memory_limit(Some(0));
    assert!(is_full(load(Devices::Gpus(vec![gpu.clone()])).unwrap_err()));
    assert!(is_full(prover.prove(&witness).unwrap_err()));
    gpu.set_memory_limit(None);
    let seeded = |prover: Prover| prover.prove_reproducibly(&witness, &mut rng(1)).unwrap();
    assert_eq!(seeded(prover), seeded(load(CPU).unwrap()));
    assert!(matches!(load(Devices::Gpus(Vec::new())), Err(Error::Device(_))));
}

#[test]
#[ignore = "needs a GPU"]
fn a_healthy_gpu_passes_the_self_test() {
    self_test(&testing::gpu()).unwrap();
}

#[test]
fn a_fault_in_a_prover_is_a_lost_device() {
    let error = Error::from(limbwise_prover::Error::from(testing::fault()));
    assert!(matches!(error, Error::DeviceLost(_)), "{error:?}");
}
