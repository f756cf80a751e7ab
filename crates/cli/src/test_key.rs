//! `--allow-test-key`.

use anyhow::anyhow;
use limbwise_circom::TestKey;

#[derive(Clone, Copy, clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// Accept a key whose set-up has had no contribution. Anyone can forge proofs under it, and a
    /// PLONK proof reveals its witness
    #[arg(long)]
    pub(crate) allow_test_key: bool,
}

pub(crate) fn refusal(reason: TestKey) -> anyhow::Error {
    anyhow!("{reason}. For tests only, --allow-test-key accepts it")
}
