//! Good and bad requests, which a standalone server and a fleet answer alike.

use std::time::Duration;
use std::{fs, thread};

use limbwise_fixtures::layout::{OTHER_ZKEY, ZKEY};
use limbwise_fixtures::{Circuit, CurveName, submit_proof};
use limbwise_server::engine::circom::Protocol::{Groth16, Plonk};
use limbwise_services::factors::{self, SECRET, assert_proved, input, witness};
use limbwise_services::gate::{Gate, HELD};
use limbwise_services::{JSON, QueueServer, WTNS, eventually};
use serde_json::{Value, json};

use crate::harness::Site;

#[test]
fn snarkjs_accepts_the_proofs_of_each_protocol_and_curve() {
    let site = Site::new(&[]);
    let circuits = [(Groth16, CurveName::Bls12_381), (Plonk, CurveName::Bn254)];
    let circuits = circuits.map(|(protocol, curve)| Circuit::example(protocol, curve));
    for circuit in &circuits {
        factors::install(&site.path(&circuit.name), &circuit.zkey(), Some(&circuit.wasm()));
    }
    let server = site.standalone();
    let json = |path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    for (circuit, (content_type, body)) in
        circuits.iter().zip([(JSON, circuits[0].input()), (WTNS, circuits[1].witness())])
    {
        let key =
            server.get(&format!("/v1/circuits/{}/verification-key", circuit.name)).expect(200);
        assert_eq!(key, json(circuit.verification_key()));
        let route = format!("{}/proofs", circuit.name);
        let answer = server.post(&route, content_type, fs::read(body).unwrap()).expect(200);
        assert_eq!(answer["publicSignals"], json(circuit.public()));
        let [key, public, proof] =
            [&key, &answer["publicSignals"], &answer["proof"]].map(Value::to_string);
        submit_proof(&format!("served-{}", circuit.name), &key, &public, &proof);
    }
    let listed = &server.get("/v1/circuits").expect(200)["circuits"][1];
    let hash = blake3::hash(&fs::read(circuits[1].zkey()).unwrap()).to_string();
    assert_eq!(
        ["name", "protocol", "curve", "nPublic", "keyHash"].map(|field| listed[field].clone()),
        [json!("plonk-bn254-basket"), json!("plonk"), json!("bn128"), json!(8), json!(hash)]
    );
}

#[test]
fn inputs_are_read_as_people_save_them() {
    let text = format!("{{\r\n\t\"b\": \"0x2\",\r\n\t\"a\": \"{SECRET}\"\r\n}}\r\n");
    let utf16 = Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let server = Site::new(&["f"]).standalone();
    let answers = [
        (JSON, format!("\u{feff}{text}").into_bytes()),
        ("Application/JSON; charset=utf-16", utf16),
    ];
    let answers =
        answers.map(|(content_type, body)| server.post("f/proofs", content_type, body).expect(200));
    assert_proved(ZKEY, answers.iter().map(|answer| (0, answer)));
}

#[test]
fn a_job_is_polled_and_a_repeated_key_gives_the_same_job() {
    Site::new(&["f", "g"]).in_both_ways(|server| {
        let once = server.with("idempotency-key", "order 17");
        let accepted = once.post("f/jobs", WTNS, witness(1));
        let id = accepted.expect(202)["id"].as_str().unwrap().to_owned();
        assert_eq!(accepted.headers["location"], format!("/v1/jobs/{id}"));
        let result = server.result(&id);
        assert_eq!(result["status"], "done");
        assert_proved(ZKEY, [(1, &result)]);

        assert_eq!(once.post("f/jobs", WTNS, witness(1)).expect(202)["id"], id);
        once.post("f/jobs", WTNS, witness(2)).refuses(422, "another body");
        server.with("idempotency-key", "").post("f/jobs", WTNS, witness(1)).refuses(400, "empty");
        for other in
            [once.post("g/jobs", WTNS, witness(1)), server.post("f/jobs", WTNS, witness(1))]
        {
            assert_ne!(other.expect(202)["id"], id);
        }
        assert_eq!(server.job(&id), result);

        let failed = server.result(&server.submit("f", json!({ "a": SECRET, "b": 1 }).to_string()));
        let error =
            "the input fails an assertion of the circuit: Error in template Factors_0 line: 12";
        assert_eq!(failed, json!({ "status": "failed", "error": error }));
    });
}

#[test]
fn results_expire() {
    let mut site = Site::new(&["f"]);
    site.limits.keep_results = Duration::from_millis(100);
    site.in_both_ways(|server| {
        let path = format!("/v1/jobs/{}", server.submit("f", input(0)));
        eventually("the result to expire", || {
            Some(server.get(&path)).filter(|answer| answer.status != 200)
        })
        .refuses(404, "expired");
    });
}

#[test]
fn bad_requests_get_their_causes_and_no_secret() {
    let site = Site::new(&["f"]);
    factors::install(&site.path("bare"), &factors::file(OTHER_ZKEY), None);
    let (good, text) =
        (witness(0), |json: &str| json.replace('S', &SECRET.to_string()).into_bytes());
    let with = |offset: usize, byte| [&good[..offset], &[byte], &good[offset + 1..]].concat();
    let cases = [
        ("f", JSON, text(r#"{"a": S, "b": "#), 400, "not valid JSON"),
        ("f", JSON, text("[S]"), 400, "not an object"),
        ("f", JSON, Vec::new(), 400, "not valid JSON"),
        ("f", JSON, good.clone(), 400, "a witness (.wtns)"),
        ("f", JSON, text(r#"{"a": S}"#), 422, r#""b" (1 value)"#),
        ("f", JSON, text(r#"{"a": S, "b": 2, "c": S}"#), 422, r#"no input "c""#),
        ("f", JSON, text(r#"{"a": "Sx", "b": 2}"#), 422, "other characters"),
        ("f", JSON, vec![b' '; 20_000], 413, "at most 17408 bytes"),
        ("f", WTNS, input(0).into_bytes(), 400, "JSON"),
        ("f", WTNS, good[..150].to_vec(), 400, "truncated"),
        ("f", WTNS, with(60, 5), 422, "has 5 values and the key wants 4"),
        ("f", WTNS, with(171, 0xff), 400, "not below the modulus"),
        ("f", WTNS, vec![0; 8 << 20], 413, "at most 16588 bytes"),
        ("f", "application/x-www-form-urlencoded", good.clone(), 415, "application/json"),
        ("bare", JSON, input(0).into_bytes(), 422, "no witness program"),
        ("g", WTNS, vec![0; 8 << 20], 404, "no circuit"),
        ("..%2Ff", WTNS, good.clone(), 404, "no circuit"),
        ("f%2F.", WTNS, good.clone(), 404, "no circuit"),
        ("%ff", WTNS, good.clone(), 404, "no circuit"),
    ];
    site.in_both_ways(|server| {
        for (name, content_type, body, status, says) in &cases {
            for route in ["proofs", "jobs"] {
                let answer = server.post(&format!("{name}/{route}"), content_type, body);
                answer.refuses(*status, says);
                assert!(!answer.text.contains(&SECRET.to_string()), "{}", answer.text);
            }
        }
        server.post("f/proofs", WTNS, with(108, 1)).refuses(422, "does not satisfy");
        server.get("/v1/jobs/00000000-0000-4000-8000-000000000000").refuses(404, "no job");
        server.get("/v1/jobs/*").refuses(404, "no job");
        server.get("/v1/circuits/f/proofs").refuses(405, "method");
        server.get("/v1/circuits/f/circuit.zkey").refuses(404, "no such route");
        assert!(!server.get("/metrics").text.contains("zkey"));
    });
}

#[test]
fn each_of_many_clients_gets_its_own_answer_beside_bad_and_stuck_neighbours() {
    let mut site = Site::new(&[]);
    let _closed = Gate::install_in(&site.path("f"));
    site.programs.time = Duration::from_secs(3);
    site.in_both_ways(|server| {
        let stuck = server.submit("f", input(HELD));
        let ask = |index: usize| {
            let mut body = witness(index);
            body[108] ^= u8::from(index.is_multiple_of(5));
            (index, server.post("f/proofs", WTNS, body))
        };
        let answers = thread::scope(|scope| {
            let clients = Vec::from_iter((0..40).map(|index| scope.spawn(move || ask(index))));
            Vec::from_iter(clients.into_iter().map(|client| client.join().unwrap()))
        });
        let (bad, good): (Vec<_>, Vec<_>) =
            answers.iter().partition(|(index, _)| index.is_multiple_of(5));
        bad.iter().for_each(|(_, answer)| answer.refuses(422, "does not satisfy"));
        let good = Vec::from_iter(good.iter().map(|(index, answer)| (*index, answer.expect(200))));
        assert_proved(ZKEY, good.iter().map(|(index, answer)| (*index, answer)));
        assert!(server.result(&stuck)["error"].as_str().unwrap().contains("time limit"));
    });
}

#[test]
fn a_worker_proves_only_under_the_fronts_version_of_a_key() {
    let (mut new, old, queue) = (Site::new(&[]), Site::new(&["f"]), QueueServer::start(""));
    factors::install(&new.path("f"), &factors::file(OTHER_ZKEY), None);
    new.limits.proof_timeout = Duration::from_secs(1);
    let (front, old_worker) = (new.front(&queue), old.worker(&queue));
    let id = front.post("f/jobs", WTNS, witness(0)).expect(202)["id"].as_str().unwrap().to_owned();
    front.post("f/proofs", WTNS, witness(1)).refuses(504, "no worker has this key");
    assert_eq!(front.job(&id)["status"], "queued");
    old_worker.get("/v1/circuits").refuses(404, "no such route");

    fs::rename(new.path("f"), new.path("another name")).unwrap();
    let _new_worker = new.worker(&queue);
    assert_proved(OTHER_ZKEY, [(0, &front.result(&id))]);
}

#[test]
fn a_broken_worker_fails_no_job_that_another_can_do() {
    let (whole, lacking, queue) = (Site::new(&["f"]), Site::new(&[]), QueueServer::start(""));
    factors::install(&lacking.path("f"), &factors::file(ZKEY), None);
    let (front, broken) = (whole.front(&queue), lacking.worker(&queue));
    // Of the two names of the key, one now has a program.
    factors::install_in(&lacking.path("g"));
    let _healthy = lacking.worker(&queue);
    let mut ids = Vec::new();
    while ids.len() < 100 || broken.metric("failed_jobs_total", "f") == 0.0 {
        ids.push(front.submit("f", input(ids.len())));
    }
    let results = Vec::from_iter(ids.iter().map(|id| front.result(id)));
    assert_proved(ZKEY, results.iter().enumerate());
}
