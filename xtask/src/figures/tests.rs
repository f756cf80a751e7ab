use limbwise_layout::Record;
use tempfile::TempDir;

use super::*;

const PAGE: &str = "\
On one <!-- figures: card -->old card<!-- end -->.
<!-- figures: table -->
| Row | Work | Limbwise, ms | With stwo's `prove`, ms | Peer, ms | Ratio | Peak memory, MiB |
|---|---|--:|--:|--:|--:|--:|
| `won-upload` | A `proof` | 1 | 1 | 1 | 1 | 1 |
| `lost-upload` | A sum | | - | | | |
<!-- end -->
It occupies <!-- figures: resident won-upload -->1<!-- end --> MiB.
<!-- figures: table -->
| Row | Limbwise, s |
|---|--:|
| `cold` | |
<!-- end -->
";

const HEADLINES: &str = "\
<!-- figures: table -->
| Work | Limbwise, ms | Peer | Peer, ms | Ratio |
|---|--:|---|--:|--:|
| <!-- `lost-upload` --> A sum | | | | |
<!-- end -->
";

fn record(id: &str, ours_ms: f64, peer_ms: Option<f64>) -> Record {
    Record {
        id: id.into(),
        gpu: "Card A".into(),
        ours_ms,
        checked: true,
        peak_mib: 1881,
        resident_mib: 1924,
        peer: peer_ms.map(|_| "rival 1.0".into()),
        peer_ms,
    }
}

fn records() -> Vec<Record> {
    vec![
        record("won-upload", 2.0, Some(8.0)),
        record("lost-upload", 8.0, Some(2.0)),
        record("won-upload-stock", 3.0, None),
        record("cold", 11664.5, None),
    ]
}

struct Checkout(TempDir);

impl Checkout {
    fn with(page: &str) -> Self {
        let root = TempDir::new().unwrap();
        fs::create_dir(root.path().join("docs")).unwrap();
        for (name, text) in [(PERFORMANCE, page), (README, HEADLINES), (CHART, ""), (RECORDS, "")] {
            fs::write(root.path().join(name), text).unwrap();
        }
        Self(root)
    }

    fn files(&self) -> [String; 3] {
        [PERFORMANCE, README, CHART].map(|name| read(&self.0.path().join(name)).unwrap())
    }

    /// Redraws from one file for each record.
    fn redraw(&self, records: &[Record]) -> Result<[String; 3]> {
        let write = |(index, record)| {
            let path = self.0.path().join(format!("{index}.json"));
            fs::write(&path, serde_json::to_string(record).unwrap()).unwrap();
            path
        };
        redraw(self.0.path(), &Vec::from_iter(records.iter().enumerate().map(write)))?;
        Ok(self.files())
    }
}

#[track_caller]
fn assert_refused(page: &str, change: impl FnOnce(&mut Vec<Record>), reason: &str) {
    let (checkout, mut records) = (Checkout::with(page), records());
    change(&mut records);
    let before = checkout.files();
    let message = format!("{:#}", checkout.redraw(&records).unwrap_err());
    assert!(message.contains(reason), "{message}");
    assert_eq!(checkout.files(), before);
}

#[test]
fn fills_the_regions_and_keeps_the_prose() {
    let [page, ..] = Checkout::with(PAGE).redraw(&records()).unwrap();
    for expected in [
        "On one <!-- figures: card -->Card A<!-- end -->.\n",
        "| rival 1.0, ms | Ratio |",
        "| `won-upload` | A `proof` | 2.00 | 3.00 | 8.00 | 4.00 | 1,881 |",
        "\nIt occupies <!-- figures: resident won-upload -->1,924<!-- end --> MiB.\n",
        "| `cold` | 11.7 |",
    ] {
        assert!(page.contains(expected), "no {expected} in {page}");
    }
}

#[test]
fn a_winning_peer_shows_like_any_other() {
    let [page, readme, _] = Checkout::with(PAGE).redraw(&records()).unwrap();
    assert!(page.contains("| `lost-upload` | A sum | 8.00 | - | 2.00 | 0.250 | 1,881 |"), "{page}");
    assert!(readme.contains("A sum | 8.00 | rival 1.0 | 2.00 | 0.250 |"), "{readme}");
}

#[test]
fn a_ratio_is_against_the_fastest_peer_that_was_measured() {
    let references = "<!-- figures: references -->
| Peer | Rows | Time, ms |
|---|---|--:|
| elder | `won-upload`, `lost-upload` | 3 |
<!-- end -->
";
    let page = PAGE
        .replace("`prove`, ms |", "`prove`, ms | Peer |")
        .replace("| 1 | 1 | 1 | 1 | 1 |", "| 1 | 1 | 1 | 1 | 1 | 1 |");
    let page = page.replace("| - | | | |", "| - | | | | |") + references;
    let [page, ..] = Checkout::with(&page).redraw(&records()).unwrap();
    assert!(page.contains("| 2.00 | 3.00 | elder (reference) | 3.00 | 1.50 |"), "{page}");
    assert!(page.contains("| 8.00 | - | rival 1.0 | 2.00 | 0.250 |"), "{page}");
    assert!(page.ends_with(references), "{page}");
}

#[test]
fn a_curve_shows_its_ends_and_its_extreme_ratios() {
    let curves = "<!-- figures: curves -->
| Curve | Work |
|---|---|
| `sum` | A sum |
| `sum-alone` | Another |
<!-- end -->
";
    let (page, mut records) = (PAGE.to_owned() + curves, records());
    assert_refused(&page, |_| (), "the results lack `sum@`");
    assert_refused(&page, |rows| rows.push(record("sum@many", 1.0, None)), "not end in a size");
    records.extend([
        record("sum@2^10", 40.0, Some(80.0)),
        record("sum@2^4", 2.0, Some(1.0)),
        record("sum@133", 4.0, Some(12.0)),
        record("sum-alone@1", 5.0, None),
    ]);
    let [page, _, chart] = Checkout::with(&page).redraw(&records).unwrap();
    for expected in [
        "| `sum` | A sum | 2^4 to 2^10 | 2.00 | 40.0 | rival 1.0 | 0.500 at 2^4 | 3.00 at 133 |",
        "| `sum-alone` | Another | 1 to 1 | 5.00 | 5.00 | - | - | - |",
    ] {
        assert!(page.contains(expected), "no {expected} in {page}");
    }
    assert_eq!(chart.matches("<circle").count(), 7, "{chart}");
    assert_refused(PAGE, |rows| rows.push(record("sum@1", 1.0, None)), "shows `sum@1`: add");
}

#[test]
fn a_narrow_loss_is_not_rounded_to_a_draw() {
    let mut records = records();
    records[1].peer_ms = Some(7.9999);
    for file in &Checkout::with(PAGE).redraw(&records).unwrap()[..2] {
        assert!(file.contains("0.999"), "{file}");
    }
}

#[test]
fn figures_have_three_significant_digits() {
    let spelled = [0.01234, 0.175, 9.996, 40.0, 99.96, 999.6, 1304.49].map(numbers::significant);
    assert_eq!(spelled, ["0.0123", "0.175", "10.0", "40.0", "100", "1,000", "1,304"]);
    assert_eq!(numbers::whole(1_002_003), "1,002,003");
}

#[test]
fn a_second_run_changes_nothing_in_any_order() {
    let (checkout, mut records) = (Checkout::with(PAGE), records());
    let first = checkout.redraw(&records).unwrap();
    records.reverse();
    assert_eq!(checkout.redraw(&records).unwrap(), first);
}

#[test]
fn a_partial_run_without_peers_keeps_the_earlier_rows_and_peers() {
    let page = PAGE.replace("| 1 | 1 | 1 | 1 | 1 |", "| 1 | 1 | 1 | 1 | 1 | 1 |");
    let page = page.replace("`prove`, ms |", "`prove`, ms | Peer |");
    let checkout = Checkout::with(&page.replace("| - | | | |", "| - | | | | |"));
    checkout.redraw(&records()).unwrap();
    for _ in 0..2 {
        let [page, ..] = checkout.redraw(&[record("won-upload", 1.0, None)]).unwrap();
        assert!(page.contains("| 1.00 | 3.00 | rival 1.0 (earlier run) | 8.00 | 8.00 |"), "{page}");
        assert!(page.contains("| 8.00 | - | rival 1.0 | 2.00 | 0.250 |"), "{page}");
    }
    let elsewhere = Record { gpu: "Card B".into(), ..record("cold", 1.0, None) };
    let message = format!("{:#}", checkout.redraw(&[elsewhere]).unwrap_err());
    assert!(message.contains("the results lack `won-upload`"), "{message}");
}

#[test]
fn a_stock_row_needs_no_peer() {
    let mut with_peer = records();
    with_peer[2] = record("won-upload-stock", 3.0, Some(8.1));
    let redraw = |records| Checkout::with(PAGE).redraw(records).unwrap();
    assert_eq!(redraw(&with_peer), redraw(&records()));
}

#[test]
fn refuses_an_unchecked_row() {
    assert_refused(PAGE, |rows| rows[2].checked = false, "`won-upload-stock` is not checked");
}

#[test]
fn refuses_two_gpus() {
    assert_refused(PAGE, |rows| rows[1].gpu = "Card B".into(), "`lost-upload` ran on Card B");
}

#[test]
fn refuses_a_missing_row() {
    assert_refused(PAGE, |rows| drop(rows.remove(1)), "the results lack `lost-upload`");
    assert_refused(PAGE, |rows| drop(rows.remove(2)), "`won-upload` under \"With stwo's");
    assert_refused(PAGE, Vec::clear, "the results lack `won-upload`");
}

#[test]
fn refuses_a_missing_peer() {
    assert_refused(
        PAGE,
        |rows| rows[1] = record("lost-upload", 8.0, None),
        "`lost-upload` under \"Peer, ms",
    );
    assert_refused(PAGE, |rows| rows[1].peer = None, "only one of peer and peer_ms");
}

#[test]
fn refuses_to_leave_a_row_or_a_peer_out() {
    assert_refused(PAGE, |rows| rows.push(record("new", 1.0, None)), "shows `new`: add");
    assert_refused(PAGE, |rows| rows.push(record("cold-stock", 1.0, None)), "`cold-stock`: add");
    assert_refused(PAGE, |rows| rows[3] = record("cold", 2.0, Some(1.0)), "`cold` has a peer");
    assert_refused(PAGE, |rows| rows[1].peer = Some("other".into()), "one table has the peers");
}

#[test]
fn refuses_duplicates() {
    assert_refused(PAGE, |rows| rows.push(record("cold", 1.0, None)), "`cold` twice");
    assert_refused(&PAGE.repeat(2), |_| (), "`cold` 2 times");
}

#[test]
fn refuses_a_time_of_zero() {
    assert_refused(PAGE, |rows| rows[0].ours_ms = 0.0, "not positive");
}

#[test]
fn refuses_a_damaged_page() {
    for (from, to, reason) in [
        ("card<!-- end -->", "card", "does not close"),
        ("figures: card", "figures: cart", "got `cart`"),
        ("| A sum |", "|", "`lost-upload` needs 7 cells"),
        ("`cold`", "cold", "no id"),
        ("Limbwise, s", "Ours", "expected a column"),
        ("figures: ", "", "has no rows"),
    ] {
        assert_refused(&PAGE.replace(from, to), |_| (), reason);
    }
}
