//! Downloads the production key and the witness program of the Semaphore protocol, for a group of depth
//! 32. They are not a part of this project, and only benchmarks use them.

use std::path::PathBuf;

use anyhow::Result;
use limbwise_layout as layout;
use xshell::{Shell, cmd};

use crate::tools::cached;

const PACKAGE: &str = "@zk-kit/semaphore-artifacts@4.13.0";

pub(crate) fn download(sh: &Shell) -> Result<PathBuf> {
    cached(sh, layout::SEMAPHORE, PACKAGE, |folder| {
        let scratch = sh.create_temp_dir()?;
        let _inside = sh.push_dir(scratch.path());
        let archive = cmd!(sh, "npm pack --silent {PACKAGE}").read()?;
        for (extension, name) in [("zkey", layout::ZKEY), ("wasm", layout::WASM)] {
            let member = format!("package/semaphore-32.{extension}");
            cmd!(sh, "tar --extract --file {archive} {member}").run()?;
            sh.copy_file(member, folder.join(name))?;
        }
        Ok(())
    })
}
