//! Turns each page of the manual into a module's doc, with its examples adapted to run without a GPU.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

/// Pairs of the code that a user writes, and the code that the tests run in its place.
const STAND_INS: [(&str, &str); 3] = [
    ("Device::open(0)?", "limbwise_runtime::testing::device()"),
    ("Gpu::open(0)?", "Gpu::new(&limbwise_runtime::testing::device())?"),
    ("ConfigBuilder::default()", TINY_TFHE_KEYS),
];
const TINY_TFHE_KEYS: &str = "{
    let mut set = tfhe::shortint::parameters::PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128;
    (set.lwe_dimension.0, set.polynomial_size.0) = (2, 256);
    ConfigBuilder::with_custom_parameters(set)
}";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../docs");
    let mut modules = String::new();
    for page in glob::glob("../../crates/*/README.md")?.chain(glob::glob("../../docs/*.md")?) {
        let page = page?.display().to_string();
        // These two are separate workspaces, and test their own READMEs.
        if page.contains("crates/cairo") || page.contains("crates/icicle") {
            continue;
        }
        println!("cargo::rerun-if-changed={page}");
        let text = fs::read_to_string(&page)?;
        let text = STAND_INS.iter().fold(text, |text, (real, test)| text.replace(real, test));
        let name = page["../../".len()..].to_lowercase().replace(['/', '-', '.'], "_");
        modules += &format!("#[doc = {text:?}]\nmod {name} {{}}\n");
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("pages.rs"), modules)?)
}
