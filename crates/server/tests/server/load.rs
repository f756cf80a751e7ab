//! Full queues, busy keys, and the shutdown.

use std::thread;

use limbwise_fixtures::layout::{OTHER_ZKEY, ZKEY};
use limbwise_fixtures::{Circuit, CurveName};
use limbwise_server::engine::circom::Protocol::Groth16;
use limbwise_services::factors::{self, assert_proved, input, witness};
use limbwise_services::gate::{Gate, HELD};
use limbwise_services::{JSON, QueueServer, WTNS, eventually};

use crate::harness::Site;

#[test]
fn a_full_circuit_gets_429_and_takes_nothing_from_another() {
    let (mut site, queue) = (Site::new(&[]), QueueServer::start(""));
    let gate = Gate::install_in(&site.path("busy"));
    factors::install(&site.path("quiet"), &factors::file(OTHER_ZKEY), None);
    site.limits.jobs = 20;
    let (_worker, servers) = (site.worker(&queue), [site.standalone(), site.front(&queue)]);
    let held = servers.each_ref().map(|server| {
        let held = Vec::from_iter(
            (HELD..HELD + 20).map(|index| (index, server.submit("busy", input(index)))),
        );
        for route in ["busy/jobs", "busy/proofs"] {
            let answer = server.post(route, JSON, input(0));
            answer.refuses(429, "full");
            assert_eq!(answer.headers["retry-after"], "1");
        }
        assert_eq!(server.metric("unfinished_jobs", "busy"), 20.0);
        assert_proved(
            OTHER_ZKEY,
            [(0, &server.post("quiet/proofs", WTNS, witness(0)).expect(200))],
        );
        held
    });
    gate.open();
    for (server, held) in servers.iter().zip(held) {
        let results = Vec::from_iter(held.iter().map(|(index, id)| (*index, server.result(id))));
        assert_proved(ZKEY, results.iter().map(|(index, result)| (*index, result)));
        server.post("busy/proofs", JSON, input(0)).expect(200);
    }
}

#[test]
fn a_backlog_is_proved_in_batches_and_another_key_gets_its_turn_at_once() {
    const BACKLOG: usize = 400;
    let (site, queue) = (Site::new(&["quiet"]), QueueServer::start(""));
    let basket = Circuit::example(Groth16, CurveName::Bn254);
    factors::install(&site.path("busy"), &basket.zkey(), None);
    let (front, body) = (site.front(&queue), std::fs::read(basket.witness()).unwrap());
    (0..BACKLOG).for_each(|_| _ = front.post("busy/jobs", WTNS, &body).expect(202));
    let last = front.submit("quiet", input(0));

    let worker = site.worker(&queue);
    front.result(&last);
    eventually("the backlog", || (front.metric("unfinished_jobs", "busy") == 0.0).then_some(()));
    // Results expire in the order in which they were made.
    let keys: Vec<String> = queue.query("KEYS limbwise:results:*");
    let in_order: Vec<String> = queue.query(&format!("ZUNION 2 {}", keys.join(" ")));
    assert!(in_order.len() == BACKLOG + 1 && in_order[..BACKLOG / 2].contains(&last));
    let [batches, proofs] =
        ["batch_size_count", "batch_size_sum"].map(|name| worker.metric(name, "busy"));
    assert!(proofs > batches || thread::available_parallelism().unwrap().get() == 1);
}

#[test]
fn a_shutdown_finishes_what_was_accepted_and_hands_it_over() {
    let site = Site::new(&[]);
    let (gate, mut server) = (Gate::install_in(&site.path("f")), site.standalone());
    let (id, client) = (server.submit("f", input(HELD)), server.clone());
    let waiting = thread::spawn(move || client.post("f/proofs", JSON, input(HELD + 1)).expect(200));
    eventually("both jobs", || (server.metric("unfinished_jobs", "f") == 2.0).then_some(()));

    server.shutdown.begin();
    eventually("the shutdown", || (server.get("/readyz").status == 503).then_some(()));
    server.post("f/jobs", JSON, input(0)).refuses(503, "shutting down");
    assert_eq!(server.get("/healthz").status, 200);
    gate.open();
    assert_proved(ZKEY, [(HELD + 1, &waiting.join().unwrap()), (HELD, &server.result(&id))]);
    server.end().unwrap();
}

#[test]
fn a_worker_fetches_ahead_and_leaves_the_rest_to_others() {
    let (site, queue) = (Site::new(&[]), QueueServer::start(""));
    let (gate, cores) =
        (Gate::install_in(&site.path("f")), thread::available_parallelism().unwrap().get());
    let front = site.front(&queue);
    let ids = Vec::from_iter((0..4 * cores).map(|index| front.submit("f", input(HELD + index))));
    let _worker = site.worker(&queue);
    // The gate holds one job on each core, so any further one that is running was fetched ahead.
    front.wait_for(&ids[cores], &["running"]);
    assert_eq!(front.job(&ids[4 * cores - 1])["status"], "queued");
    gate.open();
    ids.iter().for_each(|id| assert_eq!(front.result(id)["status"], "done"));
}
