//! Runs the manual's clients of the server, which are not Rust.

use std::process::Command;
use std::{fs, thread};

use limbwise_circom::Protocol::Groth16;
use limbwise_engine::{Devices, TestKeys, witness};
use limbwise_fixtures::{Circuit, CurveName, submit_proof};
use limbwise_server::{Access, Catalog, Limits, Listener, Provers, Service, Shutdown};
use limbwise_services::factors::install;
use serde_json::{Deserializer, Value};

const PAGE: &str = include_str!("../../../docs/server.md");

/// The language of a block, the command that runs it, and the number of proofs that it prints.
const CLIENTS: [(&str, &[&str], usize); 3] = [
    ("sh", &["sh", "-ec"], 2),
    ("js", &["node", "--input-type=module", "--eval"], 1),
    ("python", &["python3", "-c"], 1),
];

#[test]
fn each_client_prints_proofs_that_snarkjs_accepts() -> anyhow::Result<()> {
    let (folder, circuit) = (tempfile::tempdir()?, Circuit::example(Groth16, CurveName::Bn254));
    install(&folder.path().join("basket"), &circuit.zkey(), Some(&circuit.wasm()));
    let listener = Listener::bind("127.0.0.1:0".parse()?, &Access::Local)?;
    let page = PAGE.replace("127.0.0.1:8080", &listener.address().to_string());
    let provers = Provers { devices: Devices::Cpu { reason: None }, test_keys: TestKeys::Refuse };
    let service = Service::Standalone { listener, limits: Limits::default(), provers };
    let (catalog, shutdown) =
        (Catalog::open(&folder, witness::Limits::default())?, Shutdown::default());
    let signal = shutdown.clone();
    let server = thread::spawn(move || service.run(catalog, &signal));

    let (key, input) = (fs::read_to_string(circuit.verification_key())?, circuit.input());
    let public: Value = serde_json::from_slice(&fs::read(circuit.public())?)?;
    for (language, command, count) in CLIENTS {
        let block =
            page.split("```").find_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
        let mut client = Command::new(command[0]);
        client.args(&command[1..]).arg(block.unwrap()).env("no_proxy", "127.0.0.1");
        let output = client.current_dir(input.parent().unwrap()).output()?;
        assert!(output.status.success(), "{language}: {}", String::from_utf8_lossy(&output.stderr));
        let answers: Vec<Value> =
            Deserializer::from_slice(&output.stdout).into_iter().collect::<Result<_, _>>()?;
        assert_eq!(answers.len(), count, "{language}");
        for answer in answers {
            assert_eq!(answer["publicSignals"], public);
            submit_proof(
                &format!("client-{language}"),
                &key,
                &public.to_string(),
                &answer["proof"].to_string(),
            );
        }
    }
    shutdown.begin();
    Ok(server.join().unwrap()?)
}
