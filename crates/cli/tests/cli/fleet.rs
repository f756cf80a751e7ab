//! A front, workers and a real queue server, each of which may be killed.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use limbwise_fixtures::layout::ZKEY;
use limbwise_services::factors::{self, assert_proved, input, witness};
use limbwise_services::gate::{Gate, HELD, KILLER};
use limbwise_services::{Answer, Client, Daemon, JSON, QueueServer, WTNS, eventually};
use parking_lot::RwLock;
use serde_json::Value;

use crate::folder::Folder;
use crate::serve::start;

const DURABLE: &str = "--appendonly yes --appendfsync always";

/// Repeats a request until the front of the moment gives this status.
fn insist(front: &RwLock<Client>, status: u16, ask: impl Fn(&Client) -> Option<Answer>) -> Value {
    eventually("an answer", || {
        let client = front.read().clone();
        let answer = ask(&client).filter(|answer| ![429, 503].contains(&answer.status))?;
        Some(answer.expect(status))
    })
}

#[test]
fn of_1000_jobs_none_is_lost_or_swapped_while_every_process_is_killed() {
    const JOBS: usize = 1000;
    let (folder, mut queue) = (Folder::groth16(), QueueServer::start(DURABLE));
    let gate = Gate::install_in(&folder.path("served/f"));
    let url = format!("--queue={}", queue.url());
    let start_front = || start(&folder, "serve", &format!("{url} --max-jobs=150"));
    let start_worker = || start(&folder, "worker", &format!("{url} --lease=2")).0;
    let ((mut front, client), mut workers) = (start_front(), [(); 3].map(|()| start_worker()));
    // This job is sure to be with a worker when the first ones are killed.
    let held = client.submit("f", input(HELD));
    client.wait_for(&held, &["running"]);
    // A client may get ahead of the killing by only so many jobs.
    let (client, accepted, allowed) =
        (RwLock::new(client), AtomicUsize::new(0), AtomicUsize::new(0));

    let submit = |index: usize| {
        eventually("a turn", || (index < allowed.load(Relaxed)).then_some(()));
        let (content_type, body) = if index.is_multiple_of(2) {
            (JSON, input(index).into_bytes())
        } else {
            (WTNS, witness(index))
        };
        let answer = insist(&client, 202, |client| {
            let client = client
                .with("content-type", content_type)
                .with("idempotency-key", index.to_string());
            client.send("POST", "/v1/circuits/f/jobs", &body).ok()
        });
        accepted.fetch_add(1, Relaxed);
        (index, answer["id"].as_str().unwrap().to_owned())
    };
    let ids = thread::scope(|scope| {
        let own = |first| scope.spawn(move || Vec::from_iter((first..JOBS).step_by(4).map(submit)));
        let clients = [0, 1, 2, 3].map(own);
        for step in 1..=6 {
            allowed.store(step * 150 + 100, Relaxed);
            eventually("jobs", || (accepted.load(Relaxed) >= step * 150).then_some(()));
            match step % 3 {
                1 => {
                    let doomed = &mut workers[step / 3..];
                    doomed.iter_mut().for_each(|worker| worker.kill());
                    gate.open();
                    doomed.fill_with(start_worker);
                }
                2 => {
                    front.kill();
                    (front, *client.write()) = start_front();
                }
                _ => {
                    queue.kill();
                    queue.restart();
                }
            }
        }
        Vec::from_iter(clients.into_iter().flat_map(|client| client.join().unwrap()))
    });

    let client = client.into_inner().once_ready();
    let results = Vec::from_iter(ids.iter().map(|(index, id)| (*index, client.result(id))));
    assert_eq!(results.len(), JOBS);
    assert_proved(ZKEY, [(HELD, &client.result(&held))]);
    assert_proved(ZKEY, results.iter().map(|(index, result)| (*index, result)));
    assert_eq!(queue.query::<Vec<String>>("KEYS limbwise:job:*").len(), JOBS + 1);
    assert_eq!(client.metric("unfinished_jobs", "f"), 0.0);
}

#[test]
fn a_job_that_kills_three_workers_fails_and_its_neighbour_does_not() {
    let (folder, queue) = (Folder::groth16(), QueueServer::start(""));
    let (gate, url) =
        (Gate::install_in(&folder.path("served/f")), format!("--queue={}", queue.url()));
    let (_front, client) = start(&folder, "serve", &url);
    let [neighbour, killer] = [HELD, KILLER].map(|index| client.submit("f", input(index)));
    let start_worker = || {
        let arguments = format!("worker served {url} --lease=1");
        Daemon::start(&mut folder.command(&arguments))
    };
    for death in 1..=3 {
        assert!(!start_worker().wait().success());
        assert_eq!(client.job(&killer)["status"], "running");
        if death == 2 {
            gate.open();
        }
    }
    let mut survivor = start_worker();
    assert!(client.result(&killer)["error"].as_str().unwrap().contains("three workers have died"));
    assert_proved(ZKEY, [(HELD, &client.result(&neighbour))]);
    assert!(!survivor.has_ended());
}

#[test]
fn a_slow_worker_keeps_its_job_through_a_sigterm_and_a_front_leaves_at_once() {
    let (folder, queue) = (Folder::groth16(), QueueServer::start(""));
    let (gate, url) =
        (Gate::install_in(&folder.path("served/f")), format!("--queue={}", queue.url()));
    let start_worker = || start(&folder, "worker", &format!("{url} --lease=2"));
    let ((mut front, client), (mut slow, _)) = (start(&folder, "serve", &url), start_worker());
    let id = client.submit("f", input(HELD));
    client.wait_for(&id, &["running"]);
    front.signal("SIGTERM");
    slow.signal("SIGTERM");
    assert!(front.wait().success());

    let ((_front, client), (_other, others)) = (start(&folder, "serve", &url), start_worker());
    thread::sleep(Duration::from_secs(5));
    gate.open();
    assert!(slow.wait().success());
    assert_proved(ZKEY, [(HELD, &client.job(&id))]);
    assert_eq!(others.metric("proved_jobs_total", "f"), 0.0);
    assert!(!queue.query::<bool>(&format!("HEXISTS limbwise:job:{id} deaths")));
}

#[test]
fn tls_and_a_password_work_and_neither_is_optional() {
    let certificates = Folder::groth16();
    for name in ["own", "other"] {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        certificates.write(&format!("{name}.crt"), made.cert.pem());
        certificates.write(&format!("{name}.key"), made.signing_key.serialize_pem());
    }
    let [certificate, key] =
        ["own.crt", "own.key"].map(|name| certificates.path(name).display().to_string());
    let queue = QueueServer::start(&format!(
        "--port 0 --tls-port PORT --tls-cert-file {certificate} --tls-key-file {key} \
         --tls-auth-clients no --requirepass p@ss/word"
    ));
    let folder_for = |trusted, password| {
        let url = format!("rediss://:{password}@127.0.0.1:{}/3", queue.port);
        let folder = Folder::groth16()
            .with("SSL_CERT_FILE", certificates.path(trusted))
            .with("LIMBWISE_QUEUE", url);
        factors::install_in(&folder.path("served/f"));
        folder
    };
    let folder = folder_for("own.crt", "p%40ss%2Fword");
    let ((front, client), (worker, _)) =
        (start(&folder, "serve", ""), start(&folder, "worker", ""));
    assert_proved(ZKEY, [(0, &client.post("f/proofs", JSON, input(0)).expect(200))]);

    let said = [
        folder_for("own.crt", "wrongword").expect("worker served", 2, "WRONGPASS"),
        folder_for("other.crt", "p%40ss%2Fword").expect("worker served", 2, "certificate"),
        folder.run("worker --help", 0),
        front.log() + &worker.log(),
    ];
    assert!(
        ["wrongword", "%2Fword", "/word"].iter().all(|secret| !said.concat().contains(secret)),
        "{said:?}"
    );
}
