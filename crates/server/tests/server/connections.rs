//! Clients that are slow, leave early, or send their bodies in chunks.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use limbwise_services::factors::input;
use limbwise_services::gate::{Gate, HELD};
use limbwise_services::{Client, JSON, eventually};

use crate::harness::Site;

const HEAD: &str =
    "POST /v1/circuits/f/proofs HTTP/1.1\r\nhost: a\r\ncontent-type: application/json\r\n";

fn send(server: &Client, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    stream.write_all(text.as_bytes()).unwrap();
    stream
}

/// Returns what comes until the server hangs up.
fn rest_of(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    text
}

fn impatient() -> Site {
    let mut site = Site::new(&["f"]);
    site.limits.client_timeout = Duration::from_millis(500);
    site
}

#[test]
fn a_client_that_is_silent_or_trickles_is_cut_off() {
    let server = impatient().standalone();
    let with_length = format!("{HEAD}content-length: 9999\r\n\r\n{{");
    let [silent, no_head, no_body] = ["", HEAD, &with_length].map(|text| send(&server, text));
    for start in [&format!("{HEAD}x: "), &with_length] {
        let mut trickling = send(&server, start);
        eventually("the server to hang up", || trickling.write_all(b" ").err());
    }
    assert_eq!([rest_of(silent), rest_of(no_head)], ["", ""]);
    assert!(rest_of(no_body).starts_with("HTTP/1.1 408"));
}

#[test]
fn a_client_that_reads_nothing_is_cut_off() {
    let server = impatient().standalone();
    let requests = "GET /openapi.json HTTP/1.1\r\nhost: a\r\n\r\n".repeat(100);
    let mut stream = send(&server, "");
    let writer = thread::spawn(move || while stream.write_all(requests.as_bytes()).is_ok() {});
    eventually("the server to hang up", || writer.is_finished().then_some(()));
}

#[test]
fn a_body_in_chunks_has_the_same_limit_and_a_long_head_is_refused() {
    let server = Site::new(&["f"]).standalone();
    for (padding, status) in [(100, "200"), (20_000, "413")] {
        let chunks = [input(0), " ".repeat(padding), String::new()];
        let chunks =
            String::from_iter(chunks.map(|chunk| format!("{:x}\r\n{chunk}\r\n", chunk.len())));
        let request =
            format!("{HEAD}connection: close\r\ntransfer-encoding: chunked\r\n\r\n{chunks}");
        assert_eq!(&rest_of(send(&server, &request))[9..12], status);
    }
    assert_eq!(server.with("x", "y".repeat(20_000)).get("/healthz").status, 431);

    let (mut huge, mut status) =
        (send(&server, &format!("{HEAD}content-length: {}\r\n\r\n", 1u64 << 50)), [0; 12]);
    huge.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[test]
fn unfinished_uploads_count_against_their_circuits_memory() {
    let mut site = Site::new(&["f", "g"]);
    site.limits.job_memory = 16_000;
    let server = site.standalone();
    let status = |route| server.post(route, JSON, input(0)).status;
    let mut upload =
        send(&server, &format!("{HEAD}expect: 100-continue\r\ncontent-length: 16000\r\n\r\n"));
    upload.read_exact(&mut [0; "HTTP/1.1 100".len()]).unwrap();
    assert_eq!([status("f/proofs"), status("g/proofs")], [429, 200]);
    drop(upload);
    eventually("the memory to come back", || (status("f/proofs") == 200).then_some(()));
}

#[test]
fn a_client_that_hangs_up_takes_its_job_along() {
    let site = Site::new(&[]);
    let (gate, body) = (Gate::install_in(&site.path("f")), input(HELD));
    site.in_both_ways(|server| {
        let has = |jobs| {
            eventually("jobs", || (server.metric("unfinished_jobs", "f") == jobs).then_some(()))
        };
        let stream = send(server, &format!("{HEAD}content-length: {}\r\n\r\n{body}", body.len()));
        has(1.0);
        drop(stream);
        has(0.0);
    });
    gate.open();
}

#[test]
fn a_job_in_chunks_is_charged_only_its_size() {
    let (mut site, body) = (Site::new(&[]), input(HELD));
    let gate = Gate::install_in(&site.path("f"));
    site.limits.job_memory = 60_000;
    let (server, head) = (site.standalone(), HEAD.replace("proofs", "jobs"));
    let chunks = format!("{:x}\r\n{body}\r\n0\r\n\r\n", body.len());
    let request = format!("{head}connection: close\r\ntransfer-encoding: chunked\r\n\r\n{chunks}");
    (0..40).for_each(|_| assert_eq!(&rest_of(send(&server, &request))[9..12], "202"));
    gate.open();
}

#[test]
fn the_job_of_a_client_that_has_left_does_not_hold_up_a_shutdown() {
    let (mut site, body) = (Site::new(&[]), input(HELD));
    let gate = Gate::install_in(&site.path("f"));
    site.programs.time = Duration::MAX;
    site.limits.proof_timeout = Duration::from_millis(500);
    let mut server = site.standalone();
    server.post("f/proofs", JSON, body).refuses(504, "in time");
    server.shutdown.begin();
    server.end().unwrap();
    gate.open();
}
