//! `limbwise serve` as a process: its options, its signals, its log and its memory.

use std::os::unix::process::ExitStatusExt;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::{fs, thread};

use limbwise_circom::Protocol::{Groth16, Plonk};
use limbwise_fixtures::layout::ZKEY;
use limbwise_fixtures::{Circuit, CurveName};
use limbwise_services::factors::{self, SECRET, assert_proved, input};
use limbwise_services::gate::{Gate, HELD};
use limbwise_services::{Client, Daemon, JSON, QueueServer, WTNS, eventually};

use crate::folder::Folder;

/// Starts `serve` or `worker` on the folder `served`, and waits until it is ready.
pub(crate) fn start(folder: &Folder, command: &str, options: &str) -> (Daemon, Client) {
    let arguments = format!("{command} served --listen=127.0.0.1:0 {options}");
    let mut daemon = Daemon::start(&mut folder.command(arguments.trim_end()));
    let client = daemon.client();
    (daemon, client)
}

#[test]
fn sigterm_finishes_the_jobs_and_the_log_has_no_secret() {
    let folder = Folder::groth16();
    let gate = Gate::install_in(&folder.path("served/f"));
    let (mut server, client) = start(&folder, "serve", "");
    let id = client.submit("f", input(HELD));
    client
        .post("f/proofs", JSON, format!(r#"{{"a": "{SECRET}x"}}"#))
        .refuses(422, "other characters");
    // The program crashes on a zero, and prints the other factor.
    let crashed = client.post("f/proofs", JSON, format!(r#"{{"a": 0, "b": {SECRET}}}"#));
    crashed.refuses(500, "the witness program failed");

    server.signal("SIGTERM");
    server.line_after("finishing the jobs").unwrap();
    gate.open();
    let metrics = client.get("/metrics").text;
    assert_proved(ZKEY, [(HELD, &client.result(&id))]);
    assert!(server.wait().success());
    let said = server.log() + &metrics + &crashed.text;
    assert!(said.contains("proving on the CPU: ") && said.contains("a job has failed"), "{said}");
    assert!(!said.contains(&SECRET.to_string()) && !said.contains(&id), "{said}");
}

#[test]
fn a_second_signal_ends_the_server_at_once() {
    let folder = Folder::groth16();
    let _closed = Gate::install_in(&folder.path("served/f"));
    let (mut server, client) = start(&folder, "serve", "");
    client.submit("f", input(HELD));
    server.signal("SIGINT");
    server.line_after("finishing the jobs").unwrap();
    server.signal("SIGINT");
    assert_eq!(server.wait().signal(), Some(2));
}

#[test]
fn a_token_is_read_as_people_save_it() {
    let folder = Folder::groth16().with("LIMBWISE_TOKEN", "from-the-environment\n");
    factors::install_in(&folder.path("served/f"));
    folder.write("utf8", "\u{feff}s3cret\r\n");
    folder.write(
        "utf16",
        Vec::from_iter("\u{feff}s3cret\r\n".encode_utf16().flat_map(u16::to_le_bytes)),
    );
    for (options, token) in [
        ("--token-file=utf8", "s3cret"),
        ("--token-file=utf16", "s3cret"),
        ("--allow-unauthenticated", "from-the-environment"),
    ] {
        let (server, client) = start(&folder, "serve", options);
        client.get("/v1/circuits").refuses(401, "token");
        client.with("authorization", format!("Bearer {token}")).get("/v1/circuits").expect(200);
        assert!(!server.log().contains(token));
    }
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let folder = Folder::groth16();
    factors::install(&folder.path("served/f"), &Circuit::without_contribution(Plonk).zkey(), None);
    folder.write("empty", "\n");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (taken, free) =
        (format!("served --listen={}", taken.local_addr().unwrap()), "--listen=127.0.0.1:0");
    for (arguments, says) in [
        ("served --listen=0.0.0.0:0", "--allow-unauthenticated"),
        ("served --listen=0.0.0.0:0 --token-file=empty", "one word"),
        (&taken, "cannot listen on"),
        (&format!("served/f {free}"), "has no circuit"),
        (&format!("absent {free}"), "absent: No such file"),
        (&format!("served {free}"), "--allow-test-key"),
        (&format!("served {free} --queue=localhost"), "expected a URL"),
    ] {
        folder.expect(&format!("serve {arguments}"), 2, says);
    }
}

/// The clients never pause, so they send far more than one core can prove.
#[test]
fn ten_times_the_load_gives_429s_and_flat_memory() {
    const ROUND: usize = 2000;
    let (folder, queue) =
        (Folder::groth16().with("RAYON_NUM_THREADS", "1"), QueueServer::start(""));
    let basket = Circuit::example(Groth16, CurveName::Bn254);
    factors::install(&folder.path("served/f"), &basket.zkey(), None);
    let body = fs::read(basket.witness()).unwrap();
    let in_fleet = format!("--queue={}", queue.url());
    let _worker = start(&folder, "worker", &in_fleet);

    for options in ["", &in_fleet] {
        let (server, client) = start(&folder, "serve", &format!("--max-jobs=8 {options}"));
        let (answers, is_over) = ([0; 2].map(AtomicUsize::new), AtomicBool::new(false));
        let counts = || answers.each_ref().map(|count| count.load(Relaxed));
        let ask = |route| {
            let client = Client::new(client.address);
            while !is_over.load(Relaxed) {
                let status = client.post(route, WTNS, &body).status;
                assert!([200, 202, 429].contains(&status), "{status}");
                answers[usize::from(status == 429)].fetch_add(1, Relaxed);
            }
        };
        let [early, late] = thread::scope(|scope| {
            ["f/proofs", "f/jobs"]
                .repeat(6)
                .into_iter()
                .for_each(|route| _ = scope.spawn(move || ask(route)));
            let sizes = [1, 3].map(|rounds| {
                let is_enough = |[taken, refused]: [usize; 2]| {
                    taken >= 16 * rounds && refused >= ROUND * rounds
                };
                eventually("the load", || is_enough(counts()).then(|| server.resident_bytes()))
            });
            is_over.store(true, Relaxed);
            sizes
        });
        let [taken, refused] = counts();
        assert!(refused >= 9 * taken, "{taken} and {refused}");
        // Meanwhile the clients have sent at least 80 MB.
        assert!(late < early + (16 << 20), "{early} and then {late}");
    }
    assert!(queue.query::<Vec<String>>("KEYS limbwise:body:*").len() <= 8);
}
