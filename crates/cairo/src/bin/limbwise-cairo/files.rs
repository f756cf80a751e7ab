//! Proofs as files in upstream's formats.

use std::collections::HashSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Context, Result, bail, ensure};
use cairo_air::utils::{ProofFormat, deserialize_proof_from_file, serialize_proof_to_file};
use limbwise_cairo::{CairoChannel, CairoProof, CairoProofForRustVerifier};
use tempfile::NamedTempFile;

/// Refuses outputs that cannot be written, or that would replace an input or each other.
pub(crate) fn check_outputs<'a>(
    inputs: impl Iterator<Item = &'a PathBuf>,
    outputs: &[PathBuf],
) -> Result<()> {
    let mut taken = HashSet::<_>::from_iter(inputs.filter_map(|input| input.canonicalize().ok()));
    for output in outputs {
        let resolved = resolved(output).with_context(|| output.display().to_string())?;
        ensure!(!resolved.is_dir(), "{} is a folder", output.display());
        if !is_stream(output) {
            draft_of(&resolved).with_context(|| output.display().to_string())?;
        }
        ensure!(taken.insert(resolved), "{} is also an input or another output", output.display());
    }
    Ok(())
}

/// Follows the links in the path of a file that need not exist.
fn resolved(path: &Path) -> Result<PathBuf> {
    path.canonicalize().or_else(|_| {
        let path = absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).context("not a file's name")?;
        Ok(folder.canonicalize()?.join(name))
    })
}

/// Whether the path is a pipe or a device, which is written and cannot be replaced.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file())
}

/// Creates a temporary file beside `target`, with the usual permissions unless it will replace a file.
fn draft_of(target: &Path) -> Result<NamedTempFile> {
    let permissions = Permissions::from_mode(if target.exists() { 0o600 } else { 0o666 });
    Ok(tempfile::Builder::new().permissions(permissions).tempfile_in(target.with_file_name(""))?)
}

/// Replaces a file only once the whole proof is written.
pub(crate) fn write_proof<MC: CairoChannel>(
    proof: &CairoProof<MC::H>,
    path: &Path,
    format: &ProofFormat,
) -> Result<()> {
    let segments = &proof.claim.public_data.public_memory.public_segments;
    if matches!(format, ProofFormat::CairoSerde) && segments.present_segments().len() < 11 {
        bail!("{}: cairo-serde needs a program with all 11 builtins", path.display());
    }
    let write = || {
        if is_stream(path) {
            return Ok(serialize_proof_to_file(proof, path, format.clone())?);
        }
        let target = resolved(path)?;
        let draft = draft_of(&target)?;
        serialize_proof_to_file(proof, draft.path(), format.clone())?;
        if let Ok(replaced) = fs::metadata(&target) {
            draft.as_file().set_permissions(replaced.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(target)?;
        anyhow::Ok(())
    };
    write().with_context(|| path.display().to_string())
}

pub(crate) fn read_proof<MC: CairoChannel>(
    path: &Path,
    format: &ProofFormat,
) -> Result<CairoProofForRustVerifier<MC::H>> {
    let other = "not a proof in this --format, on the channel of the parameters";
    let file = fs::read(path)?;
    match format {
        ProofFormat::Json => {
            serde_json::from_str(&encoding_rs::UTF_8.decode(&file).0).context(other)
        }
        ProofFormat::CairoSerde => {
            bail!("only the verifier that is written in Cairo reads cairo-serde")
        }
        binary => deserialize_proof_from_file(path, binary.clone()).context(other),
    }
}
