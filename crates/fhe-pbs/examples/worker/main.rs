//! The worker of a TFHE coprocessor. It reads a block of transactions over stored ciphertexts, runs
//! them as one graph, and writes stored ciphertexts. Workers on any GPUs print the same hashes.
//!
//! ```text
//! worker set-up private store alice=900 bob=5 amount=100
//! worker run store block.json
//! worker decrypt private store alice-2 bob-2 prize bob-3
//! ```
//!
//! `block.json`, beside this file, has a token transfer and a lottery.

mod block;
mod store;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use encoding_rs::UTF_8;
use limbwise_fhe_pbs::{Determinism, ServerKey};
use limbwise_runtime::Device;
use tfhe::prelude::*;
use tfhe::shortint::parameters::MetaParameters;
use tfhe::shortint::parameters::v1_8::meta::cpu::V1_8_META_PARAM_CPU_2_2_KS_PBS_PKE_TO_SMALL_ZKV2_TUNIFORM_2M128 as DEFAULT;
use tfhe::{
    ClientKey, CompressedCiphertextList, CompressedCiphertextListBuilder, CompressedServerKey,
    FheBool, FheTypes, FheUint64,
};

use crate::store::{Group, Store, check_name};

const PARAMETERS: MetaParameters =
    MetaParameters { noise_squashing_parameters: None, transciphering_parameters: None, ..DEFAULT };
const SERVER_KEY: &str = "server-key";
const CLIENT_KEY: &str = "client-key";

#[derive(Parser)]
enum Command {
    /// Client: generates keys in two new folders, and stores values, each given as NAME=NUMBER
    SetUp { private: PathBuf, store: PathBuf, values: Vec<String> },
    /// Worker: runs the transactions of a JSON file
    Run { store: PathBuf, block: PathBuf },
    /// Client: decrypts and prints stored values
    Decrypt { private: PathBuf, store: PathBuf, names: Vec<String> },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::SetUp { private, store, values } => set_up(&private, &store, PARAMETERS, &values),
        Command::Run { store, block } => {
            let refusals = run(&Device::open(0)?, &store, &block)?;
            refusals.iter().for_each(|refusal| eprintln!("{refusal}"));
            ensure!(refusals.is_empty(), "{} transactions were left out", refusals.len());
            Ok(())
        }
        Command::Decrypt { private, store, names } => {
            let values = decrypt(&private, &store, &names)?;
            names.iter().zip(values).for_each(|(name, value)| println!("{name}={value}"));
            Ok(())
        }
    }
}

/// Returns the reason for each transaction that was left out.
fn run(gpu: &Device, store: &Path, block: &Path) -> Result<Vec<String>> {
    let read = || anyhow::Ok(serde_json::from_str::<Vec<_>>(&UTF_8.decode(&fs::read(block)?).0)?);
    let (block, store) =
        (read().with_context(|| format!("cannot read {block:?}"))?, Store::open(store)?);
    let (key, _) = store.read::<CompressedServerKey>(SERVER_KEY)?;
    let key = ServerKey::from_tfhe_with(gpu, key, Determinism::Everywhere)?;

    let (files, refusals) = block::run(&key, &store, &block)?;
    store.publish(&files)?;
    files.fingerprints().for_each(|(name, hash)| println!("{}  {name}", hex::encode(hash)));
    Ok(refusals)
}

fn set_up(
    private: &Path,
    store: &Path,
    parameters: MetaParameters,
    values: &[impl AsRef<str>],
) -> Result<()> {
    let mut numbers = BTreeMap::new();
    for value in values.iter().map(AsRef::as_ref) {
        let parsed = value
            .split_once('=')
            .and_then(|(name, number)| Some((name, number.parse::<u64>().ok()?)));
        let (name, number) = parsed.with_context(|| format!("{value:?} is not NAME=NUMBER"))?;
        check_name(name)?;
        ensure!(name != SERVER_KEY && numbers.insert(name, number).is_none(), "{name:?} is taken");
    }
    for folder in [private, store] {
        fs::create_dir(folder).with_context(|| format!("cannot create {folder:?}"))?;
    }

    let client = ClientKey::generate(parameters);
    let server = CompressedServerKey::new(&client);
    let (mut secret, mut public) = (Group::default(), Group::default());
    secret.add(CLIENT_KEY, &client)?;
    public.add(SERVER_KEY, &server)?;
    tfhe::set_server_key(server.decompress());
    for (name, number) in numbers {
        let integer = FheUint64::encrypt(number, &client);
        public.add(name, &CompressedCiphertextListBuilder::new().push(integer).build()?)?;
    }
    Store::open(private)?.publish(&secret)?;
    Store::open(store)?.publish(&public)
}

fn decrypt(private: &Path, store: &Path, names: &[impl AsRef<str>]) -> Result<Vec<u64>> {
    let ((client, _), store) =
        (Store::open(private)?.read::<ClientKey>(CLIENT_KEY)?, Store::open(store)?);
    tfhe::set_server_key(store.read::<CompressedServerKey>(SERVER_KEY)?.0.decompress());
    let value = |name: &str| {
        let (list, _) = store.read::<CompressedCiphertextList>(name)?;
        let value = match list.get_kind_of(0) {
            Some(FheTypes::Bool) => {
                list.get::<FheBool>(0)?.map(|flag| flag.decrypt(&client).into())
            }
            _ => list.get::<FheUint64>(0)?.map(|integer| integer.decrypt(&client)),
        };
        value.with_context(|| format!("{name:?} is an empty list"))
    };
    names.iter().map(|name| value(name.as_ref())).collect()
}

#[cfg(test)]
mod tests {
    use limbwise_runtime::testing;
    use serde_json::{Value, json};

    use super::*;

    /// Runs `block.json`, with bad transactions between its two.
    fn check(parameters: MetaParameters) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let [private, store] = ["private", "store"].map(|name| folder.path().join(name));
        set_up(&private, &store, parameters, &["alice=900", "bob=5", "amount=100"])?;

        let bad = [
            (json!({ "name": "x", "div": ["bob", 0] }), "x", "zero"),
            (json!({ "name": "y", "add": ["x", 1] }), "y", "cannot read \"x\""),
            (json!({ "name": "bob-2", "add": ["bob", 1] }), "bob-2", "exists already"),
            (json!({ "name": "../x", "add": ["bob", 1] }), "../x", "not a name"),
        ];
        let mut block: Vec<Value> = serde_json::from_str(include_str!("block.json"))?;
        block.splice(
            1..1,
            bad.iter().map(|(step, name, _)| json!({ "steps": [step], "store": [name] })),
        );
        let path = folder.path().join("block.json");
        // Some editors start a file with a byte order mark.
        fs::write(&path, format!("\u{feff}{}", Value::from(block.clone())))?;

        let refusals = run(&testing::device(), &store, &path)?;
        assert_eq!(refusals.len(), bad.len());
        for (refusal, (.., cause)) in refusals.iter().zip(&bad) {
            assert!(refusal.contains(cause), "{refusal}");
        }
        let values = decrypt(&private, &store, &["alice-2", "prize", "bob-3"])?;
        assert!(values[1] < 16 && values == [800, values[1], 105 + values[1]], "{values:?}");

        let again = run(&testing::device(), &store, &path)?;
        assert!(again.len() == block.len() && again[0].contains("exists already"), "{again:?}");
        Ok(())
    }

    #[test]
    fn a_block_stores_the_results_of_its_good_transactions() -> Result<()> {
        check(limbwise_fixtures::tfhe::toy(PARAMETERS))
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn a_block_runs_under_large_keys() -> Result<()> {
        check(PARAMETERS)
    }
}
