//! What a folder may hold.

use std::fs;

use limbwise_fixtures::layout::{WASM, ZKEY};
use limbwise_fixtures::{Circuit, CurveName};
use limbwise_server::engine::circom::Protocol::{Groth16, Plonk};
use limbwise_server::{Error, engine};
use limbwise_services::JSON;
use limbwise_services::factors::{self, input};

use crate::harness::Site;

#[test]
fn any_name_stays_text_and_other_entries_are_passed_over() {
    let name = "a \"b\"\n\\é%";
    let site = Site::new(&[name, ".hidden"]);
    fs::create_dir(site.path("lost+found")).unwrap();
    fs::write(site.path("README.md"), "").unwrap();
    let server = site.standalone();
    let listed = server.get("/v1/circuits").expect(200);
    assert!(listed["circuits"].as_array().unwrap().iter().map(|each| &each["name"]).eq([name]));
    server.post("a%20%22b%22%0A%5C%C3%A9%25/proofs", JSON, input(0)).expect(200);
    assert!(
        server.get("/metrics").text.contains(r#"proved_jobs_total{circuit="a \"b\"\n\\é%"} 1"#)
    );
}

#[test]
fn a_bad_file_stops_the_start_and_is_named() {
    let site = Site::new(&[]);
    assert!(matches!(site.catalog(), Err(Error::NoCircuits(_))));
    let is_about = |error: Error, name| matches!(error, Error::File { path, .. } if path == site.path("f").join(name));

    let basket = Circuit::example(Groth16, CurveName::Bn254);
    factors::install(&site.path("f"), &factors::file(ZKEY), Some(&basket.wasm()));
    assert!(is_about(site.catalog().unwrap_err(), WASM));
    factors::install(&site.path("f"), &basket.witness(), None);
    assert!(is_about(site.catalog().unwrap_err(), ZKEY));

    factors::install(&site.path("f"), &Circuit::without_contribution(Plonk).zkey(), None);
    let Err(Error::File { source, .. }) = site.starting().end() else { panic!("it has started") };
    assert!(matches!(*source, engine::Error::TestKey(_)));
}
