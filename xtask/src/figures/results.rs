//! The runner's records, once they are known to be fit to publish.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use limbwise_fixtures::Record;
use serde_json::Deserializer;

/// Checked records of one card, with one for each id.
pub(super) struct Results {
    card: String,
    records: BTreeMap<String, Record>,
}

/// A peer's time for the work of a row, which was measured outside the runner.
pub(super) struct Reference {
    pub(super) peer: String,
    pub(super) id: String,
    pub(super) ms: f64,
}

impl Results {
    pub(super) fn read(files: &[PathBuf]) -> Result<Self> {
        let mut all: Vec<Record> = Vec::new();
        for file in files {
            for record in Deserializer::from_str(&super::read(file)?).into_iter() {
                all.push(record.with_context(|| {
                    format!("{} is not the output of `bench --json`", file.display())
                })?);
            }
        }
        let card = all.first().context("the results have no rows")?.gpu.clone();
        let mut records = BTreeMap::new();
        for record in all {
            let Record { id, gpu, ours_ms, peer, peer_ms, .. } = &record;
            ensure!(record.checked, "`{id}` is not checked: its result was wrong");
            ensure!(*gpu == card, "`{id}` ran on {gpu}, but the first row on {card}: use one card");
            ensure!(!records.contains_key(id), "the results have `{id}` twice: keep one");
            ensure!(peer.is_some() == peer_ms.is_some(), "`{id}` has only one of peer and peer_ms");
            let positive = *ours_ms > 0.0 && peer_ms.is_none_or(|ms| ms > 0.0);
            ensure!(positive, "`{id}` has a time that is not positive");
            records.insert(id.clone(), record);
        }
        Ok(Self { card, records })
    }

    /// A ratio is against the fastest peer that was measured, in the run or not.
    pub(super) fn hold_against(&mut self, Reference { peer, id, ms }: &Reference) -> Result<()> {
        let record = self.records.get_mut(id).with_context(|| lack(id))?;
        if record.peer_ms.is_none_or(|own| *ms < own) {
            (record.peer, record.peer_ms) = (Some(format!("{peer} (reference)")), Some(*ms));
        }
        Ok(())
    }

    pub(super) fn card(&self) -> &str {
        &self.card
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        self.records.keys().map(String::as_str)
    }

    pub(super) fn get(&self, id: &str) -> Result<&Record> {
        self.records.get(id).with_context(|| lack(id))
    }
}

fn lack(id: &str) -> String {
    format!("the results lack `{id}`: run that row too")
}

/// The peer's time over ours.
pub(super) fn ratio(record: &Record) -> Option<f64> {
    Some(record.peer_ms? / record.ours_ms)
}
