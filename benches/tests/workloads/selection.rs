//! The runner's choice of rows.

use limbwise_benches::rows::{self, SLOW};
use limbwise_fixtures::assert_refused;

fn selected(words: &[&str], with_slow: bool) -> anyhow::Result<Vec<String>> {
    let words = Vec::from_iter(words.iter().map(ToString::to_string));
    Ok(rows::select(rows::published(), &words, with_slow)?.into_iter().map(|(id, _)| id).collect())
}

#[test]
fn slow_rows_run_only_on_request() -> anyhow::Result<()> {
    let (default, all) = (selected(&[], false)?, selected(&[], true)?);
    assert!(all.iter().filter(|id| !default.contains(id)).eq(SLOW));
    assert_eq!(selected(&[SLOW[0]], false)?, [SLOW[0]]);
    assert!(!selected(&["groth16"], false)?.iter().any(|id| id == SLOW[0]));
    Ok(())
}

#[test]
fn a_name_selects_one_row_and_a_part_of_a_name_selects_several() -> anyhow::Result<()> {
    assert_eq!(
        selected(&["add-u64", "22x128"], false)?,
        ["cfft-22x128", "blake2s-22x128", "add-u64", "poseidon2-22x128"]
    );
    assert_refused(selected(&["add-u64", "add-u65"], false), "no row matches \"add-u65\"");
    Ok(())
}
