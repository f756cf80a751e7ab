//! Draws each curve against size in a panel of its own, with both axes logarithmic.

use std::iter::zip;

use anyhow::Result;
use limbwise_layout::Record;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::curves::Curve;

// These colours have a contrast above 4 with white and with GitHub's dark background.
const INK: RGBColor = RGBColor(0x73, 0x7b, 0x85);
const OURS: RGBColor = RGBColor(0x2f, 0x7b, 0xe0);
const PEER: RGBColor = RGBColor(0xcc, 0x5a, 0x14);

const COLUMNS: usize = 3;
const PANEL: (usize, usize) = (290, 190);
const TITLE_HEIGHT: usize = 30;

/// Returns the chart as SVG.
pub(super) fn draw(gpu: &str, curves: &[Curve]) -> Result<String> {
    let (mut svg, rows) = (String::new(), curves.len().div_ceil(COLUMNS).max(1));
    let size = ((COLUMNS * PANEL.0) as u32, (TITLE_HEIGHT + rows * PANEL.1) as u32);
    let title =
        format!("Milliseconds against size on one {gpu}: Limbwise in blue, its peer in orange");
    let area =
        SVGBackend::with_string(&mut svg, size).into_drawing_area().titled(&title, font(15))?;
    for (panel, curve) in zip(area.split_evenly((rows, COLUMNS)), curves) {
        draw_panel(&panel, curve)?;
    }
    drop(area);
    Ok(svg)
}

fn draw_panel(
    panel: &DrawingArea<SVGBackend, Shift>,
    Curve { name, points }: &Curve,
) -> Result<()> {
    let line = |time: fn(&Record) -> Option<f64>| {
        Vec::from_iter(
            points.iter().filter_map(|point| Some((point.log_size, time(point.record)?))),
        )
    };
    let lines = [(line(|row| row.peer_ms), PEER), (line(|row| Some(row.ours_ms)), OURS)];
    let decades = || lines.iter().flat_map(|(line, _)| line).map(|(_, time)| time.log10());
    let (low, high) = (decades().fold(f64::MAX, f64::min), decades().fold(f64::MIN, f64::max));
    let times = 10f64.powf(low.floor())..10f64.powf(high.floor() + 1.0);
    let sizes = points[0].log_size - 0.5..points[points.len() - 1].log_size + 0.5;
    let mut chart = ChartBuilder::on(panel)
        .caption(name, font(14))
        .margin(8)
        .x_label_area_size(20)
        .y_label_area_size(42)
        .build_cartesian_2d(sizes, times.log_scale())?;
    chart
        .configure_mesh()
        .x_labels(6)
        .y_labels(6)
        .max_light_lines(0)
        .x_label_formatter(&|log| format!("2^{log}"))
        .y_label_formatter(&|&time| (time as f32).to_string())
        .label_style(font(12))
        .axis_style(INK)
        .bold_line_style(INK.mix(0.25))
        .draw()?;
    for (line, colour) in lines {
        chart.draw_series(line.iter().map(|&point| Circle::new(point, 2, colour.filled())))?;
        chart.plotting_area().draw(&PathElement::new(line, colour.stroke_width(2)))?;
    }
    Ok(())
}

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}
