//! Rewrites the regions of a Markdown page from `<!-- figures: KIND -->` to `<!-- end -->`.
//!
//! The kinds are `table`, `curves`, `card` for the GPU's name, `resident ID` for a row's `resident_mib`, and
//! `references` for a table of peers' times that is read and not rewritten.

use anyhow::{Context, Result, bail, ensure};

use super::curves::{self, Curve};
use super::results::{Reference, Results};
use super::{numbers, table};

const START: &str = "<!-- figures: ";
const END: &str = "<!-- end -->";

/// A page with its regions rewritten.
pub(super) struct Page<'a> {
    pub(super) text: String,
    /// The rows of all the page's tables, in order.
    pub(super) rows: Vec<table::Row<'a>>,
    pub(super) curves: Vec<Curve<'a>>,
}

impl<'a> Page<'a> {
    pub(super) fn fill(old: &str, results: &'a Results) -> Result<Self> {
        let mut pieces = old.split(START);
        let mut text = pieces.next().unwrap_or_default().to_owned();
        let (mut rows, mut curves) = (Vec::new(), Vec::new());
        for piece in pieces {
            let (kind, body, prose) = piece
                .split_once(END)
                .and_then(|(region, prose)| {
                    region.split_once(" -->").map(|(kind, body)| (kind, body, prose))
                })
                .with_context(|| format!("a region does not close with `{END}`"))?;
            let body = match kind.split_whitespace().collect::<Vec<_>>()[..] {
                ["card"] => results.gpu().to_owned(),
                ["resident", id] => numbers::whole(results.get(id)?.resident_mib),
                ["references"] => body.to_owned(),
                ["table"] => {
                    let (table, its_rows) = table::fill(body, results)?;
                    rows.extend(its_rows);
                    format!("\n\n{table}\n\n")
                }
                ["curves"] => {
                    let (table, its_curves) = curves::fill(body, results)?;
                    curves.extend(its_curves);
                    format!("\n\n{table}\n\n")
                }
                _ => bail!(
                    "expected `table`, `curves`, `card`, `resident ID` or `references`, got `{kind}`"
                ),
            };
            text += &format!("{START}{kind} -->{body}{END}{prose}");
        }
        ensure!(!rows.is_empty(), "the page has no rows in a `{START}table -->` region");
        Ok(Self { text, rows, curves })
    }
}

/// Reads the references. Each line has a peer, the ids of the rows whose work it did, and its time in ms.
pub(super) fn references(page: &str) -> Result<Vec<Reference>> {
    let start = format!("{START}references -->");
    let tables = page.split(&start).skip(1).filter_map(|rest| rest.split(END).next());
    let mut references = Vec::new();
    for line in tables.flat_map(|table| table.trim().lines().skip(2)) {
        let [peer, ids, ms] = &table::split(line)[..] else { bail!("expected 3 cells: {line}") };
        let ms = ms.parse().with_context(|| format!("expected a time: {line}"))?;
        let reference = |id: &str| Reference { peer: peer.clone(), id: id.to_owned(), ms };
        references.extend(ids.split('`').skip(1).step_by(2).map(reference));
    }
    Ok(references)
}
