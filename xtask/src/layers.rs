//! Checks that no library depends on a crate that it must not know, even indirectly.

use anyhow::{Result, bail, ensure};
use xshell::{Shell, cmd};

use crate::{cairo, cargo, icicle};

/// The third-party crates that are checked besides ours. All code for curves depends on `ark-ec`.
const WATCHED: [&str; 4] = ["ark-ec", "p3-field", "stwo", "tfhe"];

/// Each library, with its default features or with one feature alone, and all that it may depend on.
const LAYERS: &[(&str, Option<&str>, &str)] = &[
    ("fields", None, ""),
    ("circom", None, "ark-ec"),
    ("runtime", None, ""),
    ("host-ref", None, "ark-ec circom fields"),
    ("witness", None, "ark-ec circom runtime"),
    ("field-cuda", None, "fields runtime"),
    ("ntt", None, "field-cuda fields runtime"),
    ("msm", None, "ark-ec field-cuda fields runtime"),
    ("merkle", None, "field-cuda fields runtime"),
    ("air", None, "field-cuda fields runtime"),
    ("fhe-pbs", None, "runtime"),
    ("prover", None, "ark-ec circom field-cuda fields host-ref merkle msm ntt runtime"),
    ("prover", Some("snark"), "ark-ec circom field-cuda fields host-ref msm ntt runtime"),
    ("prover", Some("stark"), "field-cuda fields merkle ntt runtime"),
    ("setup", None, "ark-ec circom field-cuda fields host-ref msm ntt runtime"),
    ("stwo", None, "air field-cuda fields merkle ntt prover runtime stwo"),
    ("plonky3", None, "air field-cuda fields merkle ntt p3-field prover runtime"),
    ("cairo", None, "air ark-ec field-cuda fields merkle ntt prover runtime stwo"),
    ("icicle", None, "ark-ec field-cuda fields msm ntt runtime"),
    ("engine", None, "ark-ec circom field-cuda fields host-ref msm ntt prover runtime witness"),
    (
        "server",
        None,
        "ark-ec circom engine field-cuda fields host-ref msm ntt prover runtime witness",
    ),
];

/// Returns the rows of a package: a feature or `None` for the defaults, and the allowed dependencies.
pub(crate) fn of(package: &str) -> impl Iterator<Item = (Option<&str>, &str)> {
    let rows = LAYERS.iter().filter(|row| package.strip_prefix("limbwise-") == Some(row.0));
    rows.map(|&(_, feature, allowed)| (feature, allowed))
}

pub(crate) fn check(sh: &Shell) -> Result<()> {
    let workspaces =
        [".", cairo::FOLDER, icicle::FOLDER].map(|folder| cargo::libraries(sh, folder));
    for library in workspaces.into_iter().collect::<Result<Vec<_>>>()?.concat() {
        let (name, manifest) = (library.name.as_str(), &library.manifest_path);
        ensure!(of(name).count() > 0, "{name} has no row in xtask/src/layers.rs");
        for (feature, allowed) in of(name) {
            let only = feature.map(|feature| ["--no-default-features", "--features", feature]);
            let tree = cmd!(sh, "cargo tree --manifest-path {manifest} -e normal --prefix none");
            let tree = tree.args(only.into_iter().flatten());
            if let Some(other) = forbidden(&tree.read()?, allowed) {
                bail!("{name} must not depend on {other}, but does in `{tree}`");
            }
        }
    }
    Ok(())
}

/// Returns the first forbidden dependency in the output of `cargo tree`.
fn forbidden<'a>(tree: &'a str, allowed: &str) -> Option<&'a str> {
    let mut packages = tree.lines().skip(1).filter_map(|line| line.split(' ').next());
    packages.find(|package| {
        let name = package.trim_start_matches("limbwise-");
        let is_checked = name != *package || WATCHED.contains(package);
        is_checked && !allowed.split(' ').any(|allowed| allowed == name)
    })
}

#[test]
fn only_our_crates_and_the_watched_ones_can_be_forbidden() {
    let tree = "limbwise-msm v0.1.0\nark-ec v0.6.0\nrayon v1.0.0\nlimbwise-runtime v0.1.0 (*)";
    assert_eq!(forbidden(tree, "ark-ec runtime"), None);
    assert_eq!(forbidden(tree, "runtime"), Some("ark-ec"));
    assert_eq!(forbidden(tree, "ark-ec fields"), Some("limbwise-runtime"));
}
