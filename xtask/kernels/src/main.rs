//! `cargo xtask kernels`. It is a program of its own so that `xtask` builds without the GPU crates.

mod report;

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use limbwise_runtime::{Nvrtc, Signature, Variant, Version};
use rayon::prelude::*;

/// Compiles the registry, checks each Rust declaration against the compiled parameters, and prints
/// registers, shared memory and spills.
#[derive(Parser)]
struct Options {
    /// Only the programs whose file and label, such as "ntt.cu bn254-fr", contain this
    #[arg(default_value = "")]
    filter: String,
    /// The architectures
    #[arg(long, value_delimiter = ',', default_value = "80,89,90")]
    sm: Vec<u32>,
    /// Check all programs for the first architecture, and one of each file for the others. Only
    /// the last architecture's are optimised and reported
    #[arg(long)]
    quick: bool,
    /// Keep the cubins in this folder, for cuobjdump
    #[arg(long)]
    keep: Option<PathBuf>,
}

fn registry() -> Vec<Variant> {
    [
        limbwise_field_cuda::registry(),
        limbwise_ntt::registry_of::<ark_bn254::Fr>("bn254-fr"),
        limbwise_ntt::registry_of::<ark_bls12_381::Fr>("bls12-381-fr"),
        limbwise_ntt::registry(),
        limbwise_msm::registry(),
        limbwise_merkle::registry(),
        limbwise_fhe_pbs::registry(),
        limbwise_prover::registry(),
        limbwise_prover::stark::registry(),
        limbwise_stwo::registry(),
        limbwise_benches::registry(),
    ]
    .concat()
}

fn title(variant: &Variant) -> String {
    format!("{} {}", variant.program.name(), variant.label)
}

/// Each variant with each of its architectures.
fn jobs<'a>(variants: &'a [Variant], options: &Options) -> Vec<(&'a Variant, u32)> {
    let (mut jobs, mut files) = (Vec::new(), HashSet::new());
    for variant in variants {
        // Files of different crates may share a name.
        let kernels = Vec::from_iter(variant.signatures.iter().map(Signature::name));
        let is_first_of_file = files.insert((variant.program.name(), kernels));
        let count = if options.quick && !is_first_of_file { 1 } else { options.sm.len() };
        jobs.extend(options.sm.iter().take(count).map(|&sm| (variant, sm)));
    }
    jobs
}

fn main() -> Result<()> {
    let options = Options::parse();
    let nvrtc = Nvrtc::find()?;
    let mut variants = registry();
    variants.retain(|variant| title(variant).contains(&options.filter));
    ensure!(!variants.is_empty(), "no program matches {:?}", options.filter);

    jobs(&variants, &options).into_par_iter().with_max_len(1).try_for_each(|(variant, sm)| {
        let title = format!("{} sm_{sm}", title(variant));
        let (program, card) = (&variant.program, Version { major: sm / 10, minor: sm % 10 });
        if options.quick && options.sm.last() != Some(&sm) {
            return report::check(variant, &nvrtc.compile_unoptimised(program, card)?)
                .context(title);
        }
        let compiled = nvrtc.compile(program, card)?;
        let table = report::table(variant, &compiled).with_context(|| title.clone())?;
        print!("{title}\n{table}");
        if let Some(folder) = &options.keep {
            fs::create_dir_all(folder)?;
            fs::write(folder.join(title.replace([' ', '/'], "-") + ".cubin"), compiled.cubin)?;
        }
        Ok(())
    })
}
