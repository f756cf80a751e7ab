//! Summarises the curves against size, in a Markdown table that is its own template.
//!
//! A curve is the rows `NAME@SIZE` of one name. A line has that name in backticks and a description,
//! and its other cells are rewritten.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use limbwise_layout::Record;

use super::numbers::{self, significant};
use super::results::{Results, ratio};
use super::table::{NO_FIGURE, id_of, join, split};

const HEADER: &str = "\
| Curve | Work | Sizes | Smallest, ms | Largest, ms | Peer | Lowest ratio | Highest ratio |
|---|---|---|--:|--:|---|--:|--:|";

pub(super) struct Curve<'a> {
    pub(super) name: String,
    /// There is at least one point, and the sizes increase.
    pub(super) points: Vec<Point<'a>>,
}

pub(super) struct Point<'a> {
    pub(super) log_size: f64,
    /// The size as the row's id writes it: a number, or `2^` and a number.
    size: &'a str,
    pub(super) record: &'a Record,
}

impl<'a> Curve<'a> {
    fn named(name: &str, results: &'a Results) -> Result<Self> {
        let mut points = Vec::new();
        for id in results.ids() {
            let Some((_, size)) = id.split_once('@').filter(|(own, _)| *own == name) else {
                continue;
            };
            let log_size = size.strip_prefix("2^").map_or(size.parse().map(f64::log2), str::parse);
            let log_size = log_size.with_context(|| format!("`{id}` does not end in a size"))?;
            points.push(Point { log_size, size, record: results.get(id)? });
        }
        ensure!(!points.is_empty(), "the results lack `{name}@`: run those rows too");
        points.sort_by(|a, b| a.log_size.total_cmp(&b.log_size));
        Ok(Self { name: name.to_owned(), points })
    }

    fn figures(&self) -> [String; 6] {
        let (first, last) = (&self.points[0], &self.points[self.points.len() - 1]);
        let peers = self.points.iter().filter_map(|point| point.record.peer.as_deref());
        let peers = Vec::from_iter(BTreeSet::from_iter(peers));
        let with_ratio = |point: &Point<'a>| Some((ratio(point.record)?, point.size));
        let mut ratios = Vec::from_iter(self.points.iter().filter_map(with_ratio));
        ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [lowest, highest] = [ratios.first(), ratios.last()].map(|extreme| match extreme {
            Some(&(ratio, size)) => format!("{} at {size}", numbers::ratio(ratio)),
            None => NO_FIGURE.to_owned(),
        });
        [
            format!("{} to {}", first.size, last.size),
            significant(first.record.ours_ms),
            significant(last.record.ours_ms),
            if peers.is_empty() { NO_FIGURE.to_owned() } else { peers.join(" or ") },
            lowest,
            highest,
        ]
    }
}

/// Returns the table with new figures, and its curves.
pub(super) fn fill<'a>(table: &str, results: &'a Results) -> Result<(String, Vec<Curve<'a>>)> {
    let (mut lines, mut curves) = (vec![HEADER.to_owned()], Vec::new());
    for line in table.trim().lines().skip(HEADER.lines().count()) {
        let [name, work, ..] = &split(line)[..] else { bail!("expected 2 cells or more: {line}") };
        let curve = Curve::named(id_of(line)?, results)?;
        lines.push(join(&[&[name.clone(), work.clone()][..], &curve.figures()].concat()));
        curves.push(curve);
    }
    Ok((lines.join("\n"), curves))
}
