//! Holds each library's public items and features against its `api.txt`.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use cargo_metadata::{MetadataCommand, Package};
use public_api::PublicItem;
use public_api::tokens::Token;
use regex_lite::{Captures, Regex};
use xshell::{Cmd, Shell};

/// They follow from private fields. Of such traits, only `Send` and `Sync` are promised.
const UNPROMISED_TRAITS: [&str; 6] =
    ["Freeze", "RefUnwindSafe", "StructuralPartialEq", "Unpin", "UnsafeUnpin", "UnwindSafe"];

/// What to do about items that a snapshot lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NewItems {
    Refuse,
    Add,
}

impl NewItems {
    pub(crate) fn added_if(fix: bool) -> Self {
        if fix { Self::Add } else { Self::Refuse }
    }
}

/// Runs a `cargo doc` of the workspace in `folder` with warnings denied, and checks what it finds.
pub(crate) fn check(sh: &Shell, folder: &str, doc: Cmd, new_items: NewItems) -> Result<()> {
    let target = sh.current_dir().join(sh.var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    doc.env("RUSTDOC", unstable_rustdoc(&target)?)
        .env("RUSTDOCFLAGS", "--deny warnings -Z unstable-options --output-format json")
        .run()?;
    libraries(sh, folder)?.iter().try_for_each(|library| {
        let json = target.join("doc").join(library.name.replace('-', "_") + ".json");
        let (snapshot, now) =
            (library.manifest_path.with_file_name("api.txt"), items(library, json)?);
        let promised = sh.read_file(&snapshot).unwrap_or_default();
        compare(&promised.lines().map(str::to_owned).collect(), &now, new_items)
            .with_context(|| format!("{} differs from its api.txt", library.name))?;
        if new_items == NewItems::Add {
            sh.write_file(snapshot, listed(&now, ""))?;
        }
        Ok(())
    })
}

/// The libraries of the workspace in `folder` that users get.
pub(crate) fn libraries(sh: &Shell, folder: &str) -> Result<Vec<Package>> {
    let mut metadata = MetadataCommand::new();
    let mut packages =
        metadata.current_dir(sh.current_dir().join(folder)).no_deps().exec()?.packages;
    packages.retain(|package| {
        package.publish.is_none() && package.targets.iter().any(|target| target.is_lib())
    });
    Ok(packages)
}

/// Given to cargo, the variable would make build scripts run again, and all that follows them.
fn unstable_rustdoc(target: &Path) -> Result<PathBuf> {
    let path = target.join("unstable-rustdoc");
    fs::create_dir_all(target)?;
    fs::write(&path, "#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc \"$@\"\n")?;
    fs::set_permissions(&path, Permissions::from_mode(0o755))?;
    Ok(path)
}

fn items(library: &Package, json: PathBuf) -> Result<BTreeSet<String>> {
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build();
    let api = api.context("the snapshots are made with the rustdoc of Rust 1.95")?;
    // The methods of a trait's impl follow from its first line.
    let of_traits = api.items().filter(|item| item.tokens().any(|token| token.text() == "for"));
    let of_traits: HashSet<_> = of_traits.map(PublicItem::id).collect();
    let items = api.items().filter(|item| {
        !item.parent_id().is_some_and(|parent| of_traits.contains(&parent))
            || item.to_string().starts_with("pub type")
    });
    let items = items.map(|item| without_private_modules(&text(item)));
    let is_promised = |item: &String| {
        !UNPROMISED_TRAITS.iter().any(|name| item.contains(&format!("core::{name} for")))
            && !item.contains(" !core::")
    };
    let features = library.features.keys().map(|feature| format!("feature {feature}"));
    let defaults = library.features.get("default").into_iter().flatten();
    let defaults = defaults.map(|feature| format!("default feature {feature}"));
    Ok(items.filter(is_promised).chain(features).chain(defaults).collect())
}

/// `public-api` leaves out the colon of a bound such as `Item: Copy`.
fn text(item: &PublicItem) -> String {
    let is_word = |letter: char| letter.is_alphanumeric();
    item.tokens().map(Token::text).fold(String::new(), |text, token| {
        let colon = if text.ends_with(is_word) && token.starts_with(is_word) { ": " } else { "" };
        text + colon + token
    })
}

/// rustdoc names a foreign type by the module that defines it, which may change. Only the public
/// modules with types, ours and the curves', tell two apart.
fn without_private_modules(item: &str) -> String {
    const TELLING: [&str; 8] =
        ["bls12_381", "bn254", "g1", "g2", "groth16", "merkle", "plonk", "stark"];
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b([a-z_0-9]+)((?:::[a-z_0-9]+)+)::([A-Z])").unwrap());
    let shorten = |path: &Captures| {
        let modules = path[2].split("::").filter(|module| TELLING.contains(module));
        Vec::from_iter([&path[1]].into_iter().chain(modules).chain([&path[3]])).join("::")
    };
    PATH.replace_all(item, shorten).into_owned()
}

fn compare(promised: &BTreeSet<String>, now: &BTreeSet<String>, new_items: NewItems) -> Result<()> {
    let gone = listed(promised.difference(now), "  ");
    ensure!(gone.is_empty(), "programs may use these, which are gone or changed:\n{gone}");
    let new = || now.difference(promised);
    let unexpected = listed(new().filter(|item| extends_closed_type(promised, item)), "  ");
    ensure!(
        unexpected.is_empty(),
        "programs may match or build types without these:\n{unexpected}"
    );
    let new = listed(new(), "  ");
    ensure!(
        new.is_empty() || new_items == NewItems::Add,
        "these are new. To promise them for good, run with --fix:\n{new}"
    );
    Ok(())
}

/// Whether it is a variant or a field of a promised type that is not `#[non_exhaustive]`.
fn extends_closed_type(promised: &BTreeSet<String>, item: &str) -> bool {
    static MEMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(?:#\S+ )?pub ([\w:]+)::\w+(?:$|\(|: )").unwrap());
    MEMBER.captures(item).is_some_and(|member| {
        let closed = Regex::new(&format!(r"^pub (enum |struct )?{}($|<)", &member[1])).unwrap();
        promised.iter().any(|item| closed.is_match(item))
    })
}

fn listed<'a>(items: impl IntoIterator<Item = &'a String>, indent: &str) -> String {
    items.into_iter().map(|item| format!("{indent}{item}\n")).collect()
}

#[cfg(test)]
mod tests {
    use limbwise_fixtures::assert_refused;

    use super::*;

    const PROMISED: [&str; 5] = [
        "#[non_exhaustive] pub enum a::Open",
        "pub enum a::Closed<T>",
        "pub a::Open::Named",
        "pub fn a::f(u32)",
        "pub struct a::Point",
    ];

    fn with(removed: usize, added: &[&str], new_items: NewItems) -> Result<()> {
        let now = PROMISED[removed..].iter().chain(added).map(|&item| item.to_owned());
        compare(&PROMISED.map(str::to_owned).into(), &now.collect(), new_items)
    }

    #[test]
    fn only_harmless_additions_can_be_recorded() -> Result<()> {
        with(0, &[], NewItems::Refuse)?;
        for added in ["pub a::Open::Other(u8)", "pub fn a::Closed<T>::g()", "pub struct a::New"] {
            assert_refused(with(0, &[added], NewItems::Refuse), "these are new");
            with(0, &[added], NewItems::Add)?;
        }
        for added in ["pub a::Closed::Other", "pub a::Point::z: u8", "pub a::Open::Named::x: u8"] {
            assert_refused(with(0, &[added], NewItems::Add), "match or build");
        }
        assert_refused(with(1, &["pub enum a::Open"], NewItems::Add), "gone or changed");
        Ok(())
    }

    #[test]
    fn a_type_keeps_its_name_when_its_file_moves() {
        let item = "pub fn a::groth16::f(b::plonk::proof::Proof) -> core::result::Result<u8>";
        let expected = "pub fn a::groth16::f(b::plonk::Proof) -> core::Result<u8>";
        assert_eq!(without_private_modules(item), expected);
    }
}
