//! Installs and tries the last commit as a user would, in an empty folder outside the checkout.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use limbwise_layout::{PROOF, PUBLIC, VERIFICATION_KEY, WITNESS, ZKEY};
use xshell::{Cmd, Shell, cmd};

use crate::{cargo, circuits, layers};

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Part {
    /// Installs the command from git and from its package, and proves and verifies with each
    Command,
    /// Builds a new project on each packaged library. Run it on a host with no CUDA toolkit
    Crates,
    /// Builds a new project on the ICICLE adapter, from git. This part needs a CUDA toolkit
    Icicle,
    /// Runs the README's two commands in a new clone, with no caches
    Clone,
}

struct Trial<'a> {
    /// A shell in the checkout.
    home: &'a Shell,
    /// A shell in the empty folder.
    sh: Shell,
    url: String,
}

pub(crate) fn run(home: &Shell, parts: &[Part]) -> Result<()> {
    let (folder, sh) = (home.create_temp_dir()?, Shell::new()?);
    sh.change_dir(folder.path());
    // The trial projects share one build folder, only to save time.
    sh.set_var("CARGO_TARGET_DIR", folder.path().join("target"));
    let url = format!("file://{}", home.current_dir().display());
    cmd!(sh, "git clone --quiet {url} clone").run()?;
    let trial = Trial { home, sh, url };
    let parts = if parts.is_empty() { Part::value_variants() } else { parts };
    parts.iter().try_for_each(|part| match part {
        Part::Command => trial.command(),
        Part::Crates => trial.crates(),
        Part::Icicle => trial.icicle(),
        Part::Clone => trial.fresh_clone(),
    })
}

/// Removes the variables that `cargo xtask` and a developer's shell may have set.
fn as_a_user(command: Cmd) -> Cmd {
    let ours = env::vars().map(|(name, _)| name).filter(|name| name.starts_with("LIMBWISE_"));
    let others = ["RUSTC_BOOTSTRAP", "PYTHONPATH"].map(str::to_owned);
    ours.chain(others).fold(command, Cmd::env_remove)
}

impl Trial<'_> {
    fn command(&self) -> Result<()> {
        let (sh, url, patches) = (&self.sh, &self.url, self.packages()?);
        let install = |root| as_a_user(cmd!(sh, "cargo install --root {root}"));
        install("from-git").args(["--locked", "--git", url, "limbwise"]).run()?;
        install("from-package").args(["--path", "packages/limbwise"]).args(patches).run()?;

        let circuits = circuits::build(self.home)?;
        for (root, protocol) in [
            ("from-git", "plonk"),
            ("from-git", "groth16"),
            ("from-package", "plonk"),
            ("from-package", "groth16"),
        ] {
            let limbwise = sh.current_dir().join(root).join("bin/limbwise");
            let circuit = circuits.join(format!("{protocol}-bn254-basket"));
            let _inside = sh.push_dir(sh.create_dir(Path::new(root).join(protocol))?);
            as_a_user(cmd!(
                sh,
                "{limbwise} prove {circuit}/{ZKEY} {circuit}/{WITNESS} {PROOF} {PUBLIC}"
            ))
            .run()?;
            as_a_user(cmd!(sh, "{limbwise} verify {circuit}/{VERIFICATION_KEY} {PUBLIC} {PROOF}"))
                .run()?;
        }
        Ok(())
    }

    fn crates(&self) -> Result<()> {
        let patches = self.packages()?;
        let version = format!("version = '{}'", env!("CARGO_PKG_VERSION"));
        for library in cargo::libraries(self.home, ".")? {
            for (feature, _) in layers::of(&library.name) {
                let source = feature.map_or(version.clone(), |feature| {
                    format!("{version}, default-features = false, features = ['{feature}']")
                });
                self.build_on(&library.name, &source, &patches)?;
            }
        }
        Ok(())
    }

    fn icicle(&self) -> Result<()> {
        self.build_on("limbwise-icicle", &format!("git = '{}'", self.url), &[])
    }

    /// Builds a new project whose only dependency is `package`.
    fn build_on(&self, package: &str, source: &str, patches: &[String]) -> Result<()> {
        let sh = &self.sh;
        sh.remove_path("project")?;
        let _inside = sh.push_dir(sh.create_dir("project")?);
        let head = "[package]\nname = 'project'\nedition = '2024'\n[dependencies]";
        sh.write_file("Cargo.toml", format!("{head}\n{package} = {{ {source} }}\n"))?;
        sh.write_file(
            "src/main.rs",
            format!("use {} as _;\nfn main() {{}}\n", package.replace('-', "_")),
        )?;

        let mut build = as_a_user(cmd!(sh, "cargo build --quiet {patches...}"));
        if package == "limbwise-stwo" {
            build = build.env("RUSTC_BOOTSTRAP", "stwo,stwo_constraint_framework");
        }
        build.quiet().run()?;
        println!("{package} = {{ {source} }} builds");
        Ok(())
    }

    /// Unpacks what `cargo package` makes into `packages`, and returns the options that make cargo
    /// take the libraries from there, as it would from a registry.
    fn packages(&self) -> Result<Vec<String>> {
        let (sh, root) = (&self.sh, self.sh.current_dir());
        let libraries = cargo::libraries(sh, "clone")?;
        let libraries = Vec::from_iter(libraries.iter().map(|library| library.name.as_str()));
        let names = || libraries.iter().chain(&["limbwise"]);
        let selected = names().map(|name| format!("--package={name}"));
        cmd!(
            sh,
            "cargo package --quiet --no-verify --manifest-path clone/Cargo.toml {selected...}"
        )
        .run()?;
        for name in names() {
            let (folder, version) =
                (sh.create_dir(Path::new("packages").join(name))?, env!("CARGO_PKG_VERSION"));
            cmd!(
                sh,
                "tar -xf target/package/{name}-{version}.crate --strip-components 1 -C {folder}"
            )
            .quiet()
            .run()?;
        }
        let patch = |name| {
            format!("--config=patch.crates-io.{name}.path='{}/packages/{name}'", root.display())
        };
        Ok(libraries.iter().map(patch).collect())
    }

    fn fresh_clone(&self) -> Result<()> {
        let (sh, caches) = (&self.sh, self.sh.create_dir("caches")?);
        // The user's cargo configuration stays, because it may name a registry mirror.
        let cargo_home = PathBuf::from(env::var_os("CARGO_HOME").context("cargo sets CARGO_HOME")?);
        if cargo_home.join("config.toml").exists() {
            sh.copy_file(cargo_home.join("config.toml"), &caches)?;
        }
        let _inside = sh.push_dir("clone");
        let readme = sh.read_file("README.md")?;
        let commands = readme_commands(&readme).context("the README has no `cargo xtask` block")?;
        let script = as_a_user(cmd!(sh, "sh -exc {commands}")).env_remove("CARGO_TARGET_DIR");
        let folders = ["CARGO_HOME", "XDG_CACHE_HOME", "PIP_CACHE_DIR", "npm_config_cache"];
        Ok(script.envs(folders.map(|name| (name, &caches))).quiet().run()?)
    }
}

/// Returns the block of commands that work in a fresh clone, with no files of the user's.
fn readme_commands(readme: &str) -> Option<&str> {
    let mut blocks = readme.split("```").filter_map(|block| block.strip_prefix("sh\n"));
    blocks.find(|commands| commands.starts_with("cargo xtask"))
}

#[test]
fn the_readme_has_commands_for_a_fresh_clone() {
    let commands = readme_commands(include_str!("../../README.md")).unwrap();
    assert!(commands.contains("cargo xtask demo") && commands.contains("cargo xtask test"));
}
