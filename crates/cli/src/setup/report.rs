//! What the set-up commands tell their user. Hashes are laid out as snarkjs prints them, because
//! participants compare them by eye and scripts copy them.

use std::io::{self, Write};

use anyhow::{Context, Result};
use limbwise_circom::TestKey;
use limbwise_setup::groth16::{Contribution, Summary};
use limbwise_setup::plonk;

use crate::tell;

#[derive(Default)]
pub(super) struct Report {
    text: String,
    warnings: Vec<String>,
}

impl Report {
    /// Prints the text on stdout, unless an output has gone there, and the warnings on stderr.
    pub(super) fn print(&self, stdout_is_taken: bool) -> Result<()> {
        let text = self.text.as_bytes();
        let printed = if stdout_is_taken {
            io::stderr().write_all(text)
        } else {
            io::stdout().write_all(text)
        };
        self.warnings.iter().for_each(|warning| tell(format_args!("warning: {warning}")));
        printed.context("the work is done, but its report cannot be printed")
    }
}

pub(super) fn new_plonk_key(key: &plonk::Summary) -> Report {
    let warnings = key.test_key.iter().map(TestKey::to_string).collect();
    Report { text: format!("PLONK gates: {}\n", key.gates), warnings }
}

pub(super) fn new_groth16_key(key: &Summary) -> Report {
    let last = key.contributions.last().map(|last| hash("Contribution Hash:", &last.hash));
    groth16_report(key, last.unwrap_or_default())
}

pub(super) fn valid_key(key: &Summary) -> Report {
    let describe = |(number, contribution): (usize, &Contribution)| {
        // A name comes from a stranger's file, and must not move the cursor or fake a line.
        let escape = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.into() };
        let name: String = contribution.name.text().chars().map(escape).collect();
        let beacon = contribution.beacon.as_ref().map(|beacon| {
            let (value, exponent) = (hex::encode(beacon.hash()), beacon.log_iterations());
            format!("Beacon generator: {value}\nBeacon iterations Exp: {exponent}\n")
        });
        hash(&format!("contribution #{number} {name}:"), &contribution.hash)
            + &beacon.unwrap_or_default()
    };
    let list: String = (1..).zip(&key.contributions).map(describe).collect();
    groth16_report(key, list + "ZKey Ok!\n")
}

fn groth16_report(key: &Summary, rest: String) -> Report {
    let mut warnings = Vec::new();
    if key.contributions.is_empty() {
        warnings.push(
            "this key still needs a contribution, and until then anyone can forge proofs under it; \
             run `limbwise zkey contribute`"
                .to_owned(),
        );
    } else if key.contributions.iter().all(|contribution| contribution.beacon.is_some()) {
        warnings.push(
            "this key has had only beacons, whose secrets are public, so anyone can forge proofs \
             under it; run `limbwise zkey contribute`"
                .to_owned(),
        );
    }
    let is_news =
        |fault: &TestKey| warnings.is_empty() || matches!(fault, TestKey::PowersOfTau { .. });
    warnings.extend(key.test_key.filter(is_news).map(|fault| fault.to_string()));
    Report { text: hash("Circuit Hash:", &key.circuit_hash) + &rest, warnings }
}

fn hash(title: &str, hash: &[u8; 64]) -> String {
    let line = |line: &[u8]| {
        format!("\t\t{}\n", Vec::from_iter(line.chunks(4).map(hex::encode)).join(" "))
    };
    format!("{title}\n{}", String::from_iter(hash.chunks(16).map(line)))
}
