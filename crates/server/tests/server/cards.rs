//! Keys on GPUs, or on the emulator.

use std::fs::{self, File};
use std::thread;

use limbwise_fixtures::layout::{OTHER_ZKEY, ZKEY};
use limbwise_runtime::{Device, testing};
use limbwise_server::Error;
use limbwise_server::engine::{Devices, Precompute, Prover, ProvingKey, TestKeys};
use limbwise_services::factors::{self, assert_proved, input};
use limbwise_services::{Client, JSON, QueueServer};

use crate::harness::Site;

fn on(gpu: &Device, names: &[&str]) -> Site {
    let mut site = Site::new(names);
    site.devices = Devices::Gpus(vec![gpu.clone()]);
    site
}

/// Returns a device on which `keys` keys of the circuit have room, and no more.
fn with_room_for(keys: usize) -> Device {
    let gpu = testing::private_device();
    let key = ProvingKey::read(File::open(factors::file(ZKEY)).unwrap(), TestKeys::Refuse).unwrap();
    let (devices, precompute) = (Devices::Gpus(vec![gpu.clone()]), Precompute::AllWindows);
    let mut provers =
        Vec::from_iter((0..keys).map(|_| Prover::new(&key, &devices, precompute).unwrap()));
    let kept = gpu.counters().unwrap().memory_in_use / keys;
    provers.pop();
    let too_little = (0..32).rev().fold(0, |lacking, bit| {
        gpu.set_memory_limit(Some(lacking | 1 << bit));
        lacking | usize::from(!key.has_room_on(&devices, precompute, 64).unwrap()) << bit
    });
    // A key grows a little with its first proof.
    gpu.set_memory_limit(Some(too_little + kept * 3 / 4));
    gpu
}

fn prove(server: &Client, name: &str, index: usize) {
    assert_proved(
        ZKEY,
        [(index, &server.post(&format!("{name}/proofs"), JSON, input(index)).expect(200))],
    );
}

#[test]
fn the_least_recently_used_key_leaves_a_full_card() {
    let site = on(&with_room_for(2), &["a", "b", "c"]);
    let server = site.standalone();
    let resident = || {
        String::from_iter(
            ["a", "b", "c"].into_iter().filter(|name| server.metric("resident_keys", name) == 1.0),
        )
    };
    assert_eq!(resident(), "ab");
    for (name, then) in [("a", "ab"), ("c", "ac"), ("b", "bc"), ("c", "bc"), ("a", "ac")] {
        prove(&server, name, 0);
        assert_eq!(resident(), then);
    }

    // A new file under the name changes nothing, and one that is overwritten is not used.
    fs::copy(factors::file(OTHER_ZKEY), site.path("new")).unwrap();
    fs::rename(site.path("new"), site.path("b/circuit.zkey")).unwrap();
    prove(&server, "b", 1);
    fs::copy(factors::file(OTHER_ZKEY), site.path("c/circuit.zkey")).unwrap();
    server.post("c/proofs", JSON, input(0)).refuses(500, "was overwritten");
    assert_eq!(resident(), "ab");
}

#[test]
fn smoke_busy_keys_share_cards_that_hold_one_of_them() {
    let mut site = Site::new(&["a", "b"]);
    site.devices = Devices::Gpus(vec![with_room_for(1), with_room_for(1)]);
    let server = site.standalone();
    thread::scope(|scope| {
        for (index, name) in ["a", "b"].into_iter().cycle().take(8).enumerate() {
            let server = &server;
            scope.spawn(move || prove(server, name, index));
        }
    });
    assert_eq!(server.metric("resident_keys", "a") + server.metric("resident_keys", "b"), 2.0);
}

#[test]
fn a_worker_leaves_a_job_to_one_that_holds_its_key() {
    let (queue, holding, lacking) =
        (QueueServer::start(""), Site::new(&["b"]), on(&with_room_for(1), &["b"]));
    factors::install(&lacking.path("a"), &factors::file(OTHER_ZKEY), None);
    let (front, lacking, mut holding) =
        (holding.front(&queue), lacking.worker(&queue), holding.worker(&queue));
    (0..5).for_each(|index| prove(&front, "b", index));
    assert_eq!(lacking.metric("key_loads_total", "b"), 0.0);

    holding.shutdown.begin();
    holding.end().unwrap();
    prove(&front, "b", 5);
    assert_eq!(lacking.metric("key_loads_total", "b"), 1.0);
}

#[test]
fn a_batch_that_runs_out_of_memory_is_tried_again_and_harms_no_later_one() {
    let gpu = testing::private_device();
    let server = on(&gpu, &["a"]).standalone();
    let reloads = |failures: &u64| {
        testing::with_failing_allocations(&gpu, 0..*failures, || prove(&server, "a", 0));
        server.metric("key_loads_total", "a") == 2.0
    };
    // A brief shortage needs no new plan for the key's memory, and a longer one gets it.
    assert!((1..20).find(reloads).is_some_and(|failures| failures > 1));
    let hopeless = || server.post("a/proofs", JSON, input(0));
    testing::with_failing_allocations(&gpu, 0..u64::MAX, hopeless).0.refuses(500, "memory");
    prove(&server, "a", 1);
}

#[test]
fn a_lost_device_ends_a_server_and_sends_a_workers_job_to_another() {
    let (gpu, queue) = (testing::private_device(), QueueServer::start(""));
    let site = on(&gpu, &["a"]);
    let (mut server, mut worker, front) =
        (site.standalone(), site.worker(&queue), site.front(&queue));
    testing::lose(&gpu);
    server.post("a/proofs", JSON, input(0)).refuses(503, "exiting");
    assert!(matches!(server.end(), Err(Error::DeviceLost(_))));

    let id = front.submit("a", input(0));
    assert!(matches!(worker.end(), Err(Error::DeviceLost(_))));
    let _healthy = Site::new(&["a"]).worker(&queue);
    assert_proved(ZKEY, [(0, &front.result(&id))]);
}
