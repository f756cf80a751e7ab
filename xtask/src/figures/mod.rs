//! `cargo xtask figures`: puts the benchmark runner's results into the documentation.

mod chart;
mod curves;
mod numbers;
mod page;
mod results;
mod table;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use page::Page;
use results::Results;

const PERFORMANCE: &str = "docs/performance.md";
const README: &str = "README.md";
/// The records behind the published figures. A run replaces only the rows that it has measured.
const RECORDS: &str = "docs/results.jsonl";
const CHART: &str = "docs/sizes.svg";

/// Rewrites the pages under `root` and their chart, or fails before writing anything.
pub(crate) fn redraw(root: &Path, files: &[PathBuf]) -> Result<()> {
    let mut results = Results::read(&[root.join(RECORDS)])?;
    let measured = Results::read(files)?;
    let measured_ids = Vec::from_iter(measured.ids().map(str::to_owned));
    results.update(measured);
    let records = results.to_json_lines()?;
    for reference in page::references(&read(&root.join(PERFORMANCE))?)? {
        results.compare_with(&reference)?;
    }
    let fill = |name| Page::fill(&read(&root.join(name))?, &results).context(name);
    let (performance, readme) = (fill(PERFORMANCE)?, fill(README)?);

    let points = || performance.curves.iter().flat_map(|curve| &curve.points);
    let in_tables = || performance.rows.iter().flat_map(table::Row::records);
    let shown = || in_tables().chain(points().map(|point| point.record));
    for id in measured_ids {
        let count = shown().filter(|record| record.id == id).count();
        ensure!(count > 0, "no table of {PERFORMANCE} shows `{id}`: add a row for it");
        ensure!(count == 1, "{PERFORMANCE} shows `{id}` {count} times: keep one");
    }
    let chart = chart::draw(results.gpu(), &performance.curves)?;

    let pages = [(PERFORMANCE, performance.text), (README, readme.text)];
    for (name, text) in pages.into_iter().chain([(CHART, chart), (RECORDS, records)]) {
        fs::write(root.join(name), text).with_context(|| format!("cannot write {name}"))?;
    }
    Ok(())
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
