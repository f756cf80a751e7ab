//! Files past the limits. They are sparse, and take no room.

use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::folder::{Folder, PROVE, VERIFY};

#[test]
fn json_may_have_256_mib() {
    let folder = Folder::groth16();
    File::create(folder.path("proof.json")).unwrap().set_len(1 << 36).unwrap();
    let said = folder.run(VERIFY, 2);
    assert!(said.contains("proof.json: expected JSON of at most 256 MiB"), "{said}");
}

#[test]
fn a_witness_must_fit_in_memory() {
    // 16 GiB of address space, for 64 GiB of values.
    let (folder, values) = (Folder::groth16().under("ulimit -v 16777216"), 1u64 << 31);
    folder.write_witness("witness.wtns", values as usize, Vec::new());
    let file = File::options().write(true).open(folder.path("witness.wtns")).unwrap();
    let end = file.metadata().unwrap().len();
    file.write_all_at(&(32 * values).to_le_bytes(), end - 8).unwrap();
    file.set_len(end + 32 * values).unwrap();
    let said = folder.run(PROVE, 2);
    assert!(said.contains("the witness: expected what fits the host's memory"), "{said}");
}
