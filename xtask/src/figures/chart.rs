//! A bar for each ratio, which runs right from 1 where we win and left where the peer does.

use limbwise_fixtures::Record;
use svg::node::element::{Rectangle, Text, Title};
use svg::{Document, Node};

use super::numbers;
use super::results::ratio;

const WIDTH: i32 = 720;
const PLOT_LEFT: i32 = 210;
const PLOT_RIGHT: i32 = WIDTH - 50;
const PLOT_TOP: i32 = 26;
const LINE_HEIGHT: i32 = 16;
const BAR_HEIGHT: i32 = 10;
const GAP: i32 = 6;
// Each has a contrast above 4 with white and with GitHub's dark background.
const INK: &str = "#737b85";
const BAR: &str = "#2f7be0";

struct Bar<'a> {
    id: &'a str,
    peer: &'a str,
    ratio: f64,
}

/// The SVG of those records that have a peer. Peers come in the order of their first rows.
pub(super) fn draw<'a>(card: &str, records: impl Iterator<Item = &'a Record>) -> String {
    let bar = |record: &'a Record| {
        Some(Bar { id: &record.id, peer: record.peer.as_ref()?, ratio: ratio(record)? })
    };
    let mut bars: Vec<_> = records.filter_map(bar).collect();
    let peers: Vec<_> = bars.iter().map(|bar| bar.peer).collect();
    bars.sort_by_key(|bar| peers.iter().position(|&peer| peer == bar.peer));
    let groups = bars.chunk_by(|a, b| a.peer == b.peer);
    let plot_height =
        groups.clone().count() as i32 * (LINE_HEIGHT + GAP) + bars.len() as i32 * LINE_HEIGHT + GAP;
    let height = PLOT_TOP + plot_height + LINE_HEIGHT + GAP;

    let title =
        format!("Whole jobs, with their upload: the peer's time over Limbwise's on one {card}");
    let mut chart = Document::new()
        .set("viewBox", (0, 0, WIDTH, height))
        .set("width", WIDTH)
        .set("height", height)
        .set("font-family", "Helvetica, Arial, sans-serif")
        .set("font-size", 12)
        .set("fill", INK)
        .add(Title::new(&title))
        .add(text(&title, 0, LINE_HEIGHT).set("font-size", 13));

    let axis = Axis::around(&bars);
    for tick in axis.ticks() {
        let line = rectangle(axis.x(tick), PLOT_TOP, 1, plot_height);
        chart.append(line.set("opacity", if tick == 1.0 { "1" } else { "0.2" }));
        chart.append(
            text(&tick.to_string(), axis.x(tick), height - GAP).set("text-anchor", "middle"),
        );
    }

    let mut baseline = PLOT_TOP;
    for group in groups {
        baseline += LINE_HEIGHT + GAP;
        chart.append(text(group[0].peer, 0, baseline).set("font-weight", "bold"));
        for bar in group {
            baseline += LINE_HEIGHT;
            let (left, right) = (axis.x(bar.ratio.min(1.0)), axis.x(bar.ratio.max(1.0)));
            let shape = rectangle(left, baseline + 1 - BAR_HEIGHT, right - left + 1, BAR_HEIGHT);
            chart.append(text(bar.id, 2 * GAP, baseline));
            chart.append(shape.set("fill", BAR));
            chart.append(text(&numbers::ratio(bar.ratio), right + GAP, baseline));
        }
    }
    format!("{chart}\n")
}

/// Logarithmic, and always with room on both sides of 1.
struct Axis {
    least: f64,
    most: f64,
}

impl Axis {
    fn around(bars: &[Bar]) -> Self {
        let ratios = || bars.iter().map(|bar| bar.ratio);
        Self { least: ratios().fold(0.5, f64::min), most: ratios().fold(2.0, f64::max) }
    }

    fn x(&self, ratio: f64) -> i32 {
        let share = (ratio / self.least).log(self.most / self.least);
        PLOT_LEFT + (share * f64::from(PLOT_RIGHT - PLOT_LEFT)).round() as i32
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        // One division of whole numbers, so that 0.05 prints as that.
        let decade = |power| [1, 2, 5].map(|digit| f64::from(digit * 10_i32.pow(power)) / 1000.0);
        (0..8).flat_map(decade).filter(|tick| (self.least..=self.most).contains(tick))
    }
}

fn text(content: &str, x: i32, y: i32) -> Text {
    Text::new(content).set("x", x).set("y", y)
}

fn rectangle(x: i32, y: i32, width: i32, height: i32) -> Rectangle {
    Rectangle::new().set("x", x).set("y", y).set("width", width).set("height", height)
}
