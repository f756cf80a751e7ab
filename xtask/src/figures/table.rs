//! Fills in the figures of a Markdown table, which is its own template.
//!
//! A line's id is its first text in backticks, which may be in a comment. A column's heading says
//! what it holds. Every figure must be in the results, except where the cell has a dash.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use limbwise_layout::Record;

use super::numbers::{self, significant};
use super::results::{Results, ratio};

pub(super) const NO_FIGURE: &str = "-";

/// The records behind one line of a table.
pub(super) struct Row<'a> {
    pub(super) record: &'a Record,
    /// The record of the same proof made by stwo's own `prove`.
    stock: Option<&'a Record>,
}

impl<'a> Row<'a> {
    pub(super) fn records(&self) -> impl Iterator<Item = &'a Record> {
        [self.record].into_iter().chain(self.stock)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Milliseconds,
    Seconds,
    Stock,
    PeerName,
    PeerTime,
    Ratio,
    Peak,
}

impl Column {
    /// Returns `None` for a column of prose.
    fn headed(heading: &str) -> Option<Self> {
        match heading {
            "Limbwise, ms" => Some(Self::Milliseconds),
            "Limbwise, s" => Some(Self::Seconds),
            "With stwo's `prove`, ms" => Some(Self::Stock),
            "Peer" => Some(Self::PeerName),
            "Ratio" => Some(Self::Ratio),
            "Peak memory, MiB" => Some(Self::Peak),
            _ => heading.ends_with(", ms").then_some(Self::PeerTime),
        }
    }

    fn figure(self, Row { record, stock }: &Row) -> Option<String> {
        match self {
            Self::Milliseconds => Some(significant(record.ours_ms)),
            Self::Seconds => Some(significant(record.ours_ms / 1000.0)),
            Self::Stock => stock.map(|stock| significant(stock.ours_ms)),
            Self::PeerName => record.peer.clone(),
            Self::PeerTime => record.peer_ms.map(significant),
            Self::Ratio => ratio(record).map(numbers::ratio),
            // The runner cannot see the buffers of another process.
            Self::Peak => (record.peak_mib > 0).then(|| numbers::whole(record.peak_mib)),
        }
    }
}

/// Returns the table with new figures, and the records that it shows.
pub(super) fn fill<'a>(table: &str, results: &'a Results) -> Result<(String, Vec<Row<'a>>)> {
    let lines: Vec<_> = table.trim().lines().collect();
    let [header, rule, body @ ..] = &lines[..] else { bail!("a table has no header") };
    let mut headings = split(header);
    let columns: Vec<_> = headings.iter().map(|heading| Column::headed(heading)).collect();
    let has = |column| columns.contains(&Some(column));
    let has_ours = has(Column::Milliseconds) || has(Column::Seconds);
    ensure!(has_ours, "expected a column `Limbwise, ms` or `Limbwise, s` in {header}");

    let (mut rows, mut filled) = (Vec::new(), Vec::new());
    for line in body {
        let id = id_of(line)?;
        let stock = results.get(&format!("{id}-stock")).ok().filter(|_| has(Column::Stock));
        let row = Row { record: results.get(id)?, stock };
        ensure!(
            row.record.peer.is_none() || (has(Column::PeerTime) && has(Column::Ratio)),
            "`{id}` has a peer: give its table the columns `Peer, ms` and `Ratio`"
        );
        let mut cells = split(line);
        ensure!(cells.len() == columns.len(), "`{id}` needs {} cells: {line}", columns.len());
        for ((cell, column), heading) in cells.iter_mut().zip(&columns).zip(&headings) {
            match column.map(|column| column.figure(&row)) {
                Some(Some(figure)) => *cell = figure,
                Some(None) => ensure!(
                    cell == NO_FIGURE,
                    "the results lack the figure of `{id}` under \"{heading}\": measure it, \
                     or put `{NO_FIGURE}` in its cell if there is none"
                ),
                None => {}
            }
        }
        filled.push(join(&cells));
        rows.push(row);
    }

    let peer_time = columns.iter().position(|&column| column == Some(Column::PeerTime));
    if let Some(index) = peer_time.filter(|_| !has(Column::PeerName)) {
        let peers: BTreeSet<_> = rows.iter().filter_map(|row| row.record.peer.as_ref()).collect();
        ensure!(peers.len() <= 1, "one table has the peers {peers:?}: give it a column `Peer`");
        if let Some(peer) = peers.first() {
            headings[index] = format!("{peer}, ms");
        }
    }
    Ok((format!("{}\n{rule}\n{}", join(&headings), filled.join("\n")), rows))
}

pub(super) fn id_of(line: &str) -> Result<&str> {
    line.split('`').nth(1).with_context(|| format!("no id in backticks: {line}"))
}

pub(super) fn split(line: &str) -> Vec<String> {
    line.trim().trim_matches('|').split('|').map(|cell| cell.trim().to_owned()).collect()
}

pub(super) fn join(cells: &[String]) -> String {
    format!("| {} |", cells.join(" | "))
}
