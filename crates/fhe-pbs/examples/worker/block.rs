//! Turns a block of transactions into one graph, and runs it.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result, ensure};
use limbwise_fhe_pbs::{Encrypted, Operand, ServerKey};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tfhe::ReRandomizationMode;
use tfhe::shortint::ciphertext::ReRandomizationContext;

use crate::store::{Fingerprint, Group, Store, check_name};

/// A transaction's steps read stored values, the results of earlier transactions, and each other.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Transaction {
    steps: Vec<Step>,
    store: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct Step {
    name: String,
    #[serde(flatten)]
    operation: Operation,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Operation {
    Add(String, Input),
    Sub(String, Input),
    Mul(String, Input),
    Div(String, u64),
    Ge(String, Input),
    Eq(String, Input),
    Select(String, Input, Input),
    RandomBits(usize),
}

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum Input {
    Name(String),
    Clear(u64),
}

/// A value, with a hash of its ciphertext or of all that determines it.
type Value = (Encrypted, Fingerprint);

/// The part of a block that has been added to its graph.
struct Graph<'a> {
    key: &'a ServerKey,
    store: &'a Store,
    values: HashMap<String, Value>,
}

/// Runs a block. It returns the files that its transactions store, and the reason for each transaction
/// that was left out.
pub(crate) fn run(
    key: &ServerKey,
    store: &Store,
    block: &[Transaction],
) -> Result<(Group, Vec<String>)> {
    let mut graph = Graph { key, store, values: HashMap::new() };
    let (mut names, mut refusals) = (Vec::new(), Vec::new());
    for (index, transaction) in block.iter().enumerate() {
        match graph.add(transaction) {
            Ok(()) => names.extend(&transaction.store),
            Err(reason) => refusals.push(format!("transaction {index}: {reason:#}")),
        }
    }

    let operation = key.plan(names.iter().map(|&name| graph.values[name].0.compress()))?;
    eprintln!("{} bootstraps in {} waves", operation.bootstraps(), operation.waves());
    let mut files = Group::default();
    for (name, compressed) in names.into_iter().zip(operation.run()?) {
        files.add(name, &compressed?.to_tfhe()?[0])?;
    }
    Ok((files, refusals))
}

impl Graph<'_> {
    /// Adds all of a transaction's results to the graph, or none.
    fn add(&mut self, transaction: &Transaction) -> Result<()> {
        // Every seed depends on the whole transaction, and on all the ciphertexts that it reads.
        let mut hasher = Sha256::new_with_prefix(serde_json::to_vec(transaction)?);
        let mut inputs = BTreeMap::new();
        for name in transaction.inputs() {
            let (handle, fingerprint) = self.value(name)?;
            hasher.update(fingerprint);
            inputs.insert(name, handle);
        }
        let hash_with =
            |name: &str| Fingerprint::from(hasher.clone().chain_update(name).finalize());

        let mut known = HashMap::new();
        for (name, handle) in inputs {
            let mut context = ReRandomizationContext::new(*b"TFHE_Rrd", *b"TFHE_Enc");
            context.add_bytes(&hash_with(name));
            let seed = context.finalize().next_seed();
            known.insert(
                name,
                handle.re_randomize(self.key, ReRandomizationMode::default(), [seed]),
            );
        }
        for Step { name, operation } in &transaction.steps {
            let result = operation.apply(self.key, &known, &hash_with(name))?;
            result.len().with_context(|| format!("cannot compute {name:?}"))?;
            ensure!(known.insert(name, result).is_none(), "two steps are named {name:?}");
        }

        let mut results = HashMap::new();
        for name in &transaction.store {
            check_name(name)?;
            ensure!(
                !self.values.contains_key(name) && !self.store.has(name),
                "{name:?} exists already"
            );
            let handle =
                known.remove(name.as_str()).with_context(|| format!("no step gives {name:?}"))?;
            results.insert(name.clone(), (handle, hash_with(name)));
        }
        self.values.extend(results);
        Ok(())
    }

    /// A stored value is decompressed once, however many transactions read it.
    fn value(&mut self, name: &str) -> Result<Value> {
        if !self.values.contains_key(name) {
            let (list, fingerprint) = self.store.read(name)?;
            let mut handles = Encrypted::decompress(self.key, &list)?;
            ensure!(handles.len() == 1, "{name:?} is not a list of one value");
            let handle = handles.remove(0);
            self.values.insert(name.to_owned(), (handle, fingerprint));
        }
        Ok(self.values[name].clone())
    }
}

impl Transaction {
    /// The names that its steps read, and that none of them gives.
    fn inputs(&self) -> impl Iterator<Item = &str> {
        let names = self.steps.iter().flat_map(|step| step.operation.names());
        names.filter(|&name| self.steps.iter().all(|step| step.name != name))
    }
}

impl Operation {
    fn names(&self) -> Vec<&str> {
        let (first, others) = match self {
            Self::Add(a, b)
            | Self::Sub(a, b)
            | Self::Mul(a, b)
            | Self::Ge(a, b)
            | Self::Eq(a, b) => (a, vec![b]),
            Self::Div(a, _) => (a, vec![]),
            Self::Select(condition, a, b) => (condition, vec![a, b]),
            Self::RandomBits(_) => return Vec::new(),
        };
        let others = others
            .into_iter()
            .filter_map(|own| if let Input::Name(name) = own { Some(name) } else { None });
        [first].into_iter().chain(others).map(String::as_str).collect()
    }

    fn apply(
        &self,
        key: &ServerKey,
        known: &HashMap<&str, Encrypted>,
        seed: &[u8],
    ) -> Result<Encrypted> {
        let named = |name: &str| {
            known.get(name).with_context(|| format!("{name:?} is read before its step"))
        };
        let operand = |input: &Input| match input {
            Input::Name(name) => named(name).map(Operand::from),
            Input::Clear(value) => Ok(Operand::from(*value)),
        };
        Ok(match self {
            Self::Add(a, b) => named(a)? + operand(b)?,
            Self::Sub(a, b) => named(a)? - operand(b)?,
            Self::Mul(a, b) => named(a)? * operand(b)?,
            Self::Div(a, divisor) => named(a)? / *divisor,
            Self::Ge(a, b) => named(a)?.ge(operand(b)?),
            Self::Eq(a, b) => named(a)?.eq(operand(b)?),
            Self::Select(condition, a, b) => named(condition)?.select(operand(a)?, operand(b)?),
            Self::RandomBits(bits) => {
                Encrypted::generate_oblivious_pseudo_random_bounded::<u64>(key, seed, *bits)
            }
        })
    }
}
