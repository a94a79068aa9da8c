//! The layout of a figure, and the drawing of its panels.

use byzopt_formats::inert;
use plotters::prelude::{Color, RGBColor};
use plotters::style::text_anchor::HPos;

use super::axis::Scale;
use super::canvas::{Canvas, INK, Place, ROW, TEXT, width};
use super::drawing::Drawing;
use super::figure::{Figure, Mark, Panel, Series};
use super::style::Line;
use crate::error::Result;

const COLUMNS: usize = 3;
const PANEL_WIDTH: f64 = 430.0;
/// The edges of the plot within its panel.
const LEFT: f64 = 68.0;
const RIGHT: f64 = PANEL_WIDTH - 16.0;
const TOP: f64 = 36.0;
const BOTTOM: f64 = 310.0;
/// The height of the strip above the axis for what diverged or is off the scale.
const STRIP: f64 = 18.0;
const LEGEND_TOP: f64 = BOTTOM + 60.0;
const SAMPLE: f64 = 32.0;
const GRID: RGBColor = RGBColor(228, 228, 228);

impl Figure {
    pub fn draw(&self) -> Result<Drawing> {
        let (mut canvas, mut top) = (Canvas::new()?, 0.0);
        for row in self.panels.chunks(COLUMNS) {
            for (column, panel) in row.iter().enumerate() {
                canvas.origin = (PANEL_WIDTH * column as f64, top);
                panel.draw(&mut canvas);
            }
            let last_entries = row.iter().filter_map(|panel| Some(panel.legend().last()?.0.1));
            top += last_entries.fold(LEGEND_TOP - ROW, f64::max) + ROW;
        }
        let width = PANEL_WIDTH * self.panels.len().clamp(1, COLUMNS) as f64;
        Ok(Drawing::new(canvas, (width, top), &self.caption, self.numbers()))
    }

    fn numbers(&self) -> Vec<Vec<String>> {
        let number = |value: f64| if value.is_finite() { format!("{value:?}") } else { "".into() };
        let [x, y] = self.columns;
        let heading = ["panel", "series", x, y, "low", "high", "status", "note"];
        let mut rows = vec![heading.map(String::from).into()];
        for Panel { title, series, .. } in &self.panels {
            for Series { label, points, .. } in series {
                rows.extend(points.iter().map(|mark| {
                    let (low, high) = mark.band.unwrap_or((f64::NAN, f64::NAN));
                    let [x, y, low, high] = [mark.x, mark.y, low, high].map(number);
                    let so_far = if mark.unfinished { "unfinished" } else { "ok" };
                    let status = if mark.y.is_infinite() { "diverged" } else { so_far }.into();
                    vec![inert(title), inert(label), x, y, low, high, status, inert(&mark.note)]
                }));
            }
        }
        rows
    }
}

/// Where values fall in a panel.
struct Plot {
    x: Scale,
    y: Scale,
    /// The top of the axis, below the strip if there is one.
    top: f64,
}

impl Plot {
    fn across(&self, share: f64) -> f64 {
        LEFT + share * (RIGHT - LEFT)
    }

    fn down(&self, share: f64) -> f64 {
        BOTTOM - share.clamp(0.0, 1.0) * (BOTTOM - self.top)
    }

    fn place(&self, x: f64, y: f64) -> Place {
        (self.across(self.x.share(x)), self.down(self.y.share(y)))
    }

    fn is_above(&self, mark: &Mark) -> bool {
        self.y.share(mark.y) > 1.0 + 1e-9
    }

    fn shows(&self, mark: &Mark) -> bool {
        self.y.share(mark.y) >= -1e-9 && !self.is_above(mark)
    }
}

impl Panel {
    /// The place of each entry, in as many columns as fit.
    fn legend(&self) -> Vec<(Place, &Series)> {
        let entries = self.series.iter().filter(|series| series.in_legend);
        let widest = entries.clone().map(|series| width(&series.label, TEXT)).fold(0.0, f64::max);
        let (start, room) = (LEFT - 32.0, RIGHT - LEFT + 44.0);
        let columns = ((room / (widest + SAMPLE + 10.0)) as usize).clamp(1, 4);
        let place = |index: usize| {
            let x = start + room / columns as f64 * (index % columns) as f64;
            (x, LEGEND_TOP + ROW * (index / columns) as f64)
        };
        entries.enumerate().map(|(index, series)| (place(index), series)).collect()
    }

    fn draw(&self, canvas: &mut Canvas) {
        let marks = || self.series.iter().flat_map(|series| &series.points);
        let heights = marks().flat_map(|mark| {
            let (low, high) = mark.band.unwrap_or((mark.y, mark.y));
            [low, mark.y, high]
        });
        let (x, y) = (self.x.fit(marks().map(|mark| mark.x)), self.y.fit(heights));
        let mut plot = Plot { x, y, top: TOP };

        // Each series that leaves the scale gets a line of the strip. Formulas just end.
        let leaves = |series: &&Series| {
            let counts = |mark: &Mark| series.style.radius > 0.0 || mark.y.is_infinite();
            series.points.iter().any(|mark| plot.is_above(mark) && counts(mark))
        };
        let off_scale: Vec<&Series> = self.series.iter().filter(leaves).collect();
        let pitch = STRIP.min(4.0 * STRIP / off_scale.len() as f64);
        plot.top += pitch * off_scale.len() as f64;
        self.draw_frame(canvas, &plot);
        for (index, series) in off_scale.into_iter().enumerate() {
            for mark in series.points.iter().filter(|mark| plot.is_above(mark)) {
                let place = (plot.place(mark.x, mark.y).0, TOP + pitch * (index as f64 + 0.5));
                if mark.y.is_infinite() {
                    canvas.cross(place, series.style.colour);
                } else {
                    canvas.marker(place, series.style);
                }
            }
        }

        self.series.iter().for_each(|series| draw_series(canvas, &plot, series));
        for ((x, y), Series { label, style, .. }) in self.legend() {
            canvas.path(&[(x, y), (x + SAMPLE - 6.0, y)], style.colour, 1.6, style.line);
            canvas.marker((x + SAMPLE / 2.0 - 3.0, y), *style);
            canvas.text(label, (x + SAMPLE, y), TEXT, HPos::Left);
        }
    }

    fn draw_frame(&self, canvas: &mut Canvas, plot: &Plot) {
        if plot.top > TOP {
            let strip = [(LEFT, TOP), (RIGHT, TOP), (RIGHT, plot.top), (LEFT, plot.top)];
            canvas.fill(&strip, GRID.mix(0.6));
            let place = (LEFT - 5.0, (TOP + plot.top) / 2.0);
            canvas.text("off scale", place, TEXT - 2.0, HPos::Right);
        }
        for (share, label) in plot.x.ticks() {
            let x = plot.across(share);
            canvas.path(&[(x, plot.top), (x, BOTTOM)], GRID, 0.7, Line::Solid);
            canvas.text(&label, (x, BOTTOM + 14.0), TEXT, HPos::Center);
        }
        for (share, label) in plot.y.ticks() {
            let y = plot.down(share);
            canvas.path(&[(LEFT, y), (RIGHT, y)], GRID, 0.7, Line::Solid);
            canvas.text(&label, (LEFT - 5.0, y), TEXT, HPos::Right);
        }
        canvas.path(&[(LEFT, TOP), (LEFT, BOTTOM), (RIGHT, BOTTOM)], INK, 1.0, Line::Solid);
        let centre = (LEFT + RIGHT) / 2.0;
        let title_size =
            (TEXT + 2.0) * f64::min(1.0, (RIGHT - LEFT + 24.0) / width(&self.title, TEXT + 2.0));
        canvas.text(&self.title, (centre, TOP - 18.0), title_size, HPos::Center);
        canvas.text(&self.x.label, (centre, BOTTOM + 34.0), TEXT + 1.0, HPos::Center);
        canvas.upright_text(&self.y.label, (16.0, (plot.top + BOTTOM) / 2.0), TEXT + 1.0);
    }
}

fn draw_series(canvas: &mut Canvas, plot: &Plot, series: &Series) {
    let style = series.style;
    for stretch in series.points.split(|mark| !plot.shows(mark)) {
        let edge = |side: fn((f64, f64)) -> f64| {
            stretch.iter().map(move |mark| plot.place(mark.x, mark.band.map_or(mark.y, side)))
        };
        if stretch.len() > 1 && stretch.iter().any(|mark| mark.band.is_some()) {
            let outline: Vec<Place> =
                edge(|band| band.0).chain(edge(|band| band.1).rev()).collect();
            canvas.fill(&outline, style.colour.mix(0.25));
        }
        let places: Vec<Place> = stretch.iter().map(|mark| plot.place(mark.x, mark.y)).collect();
        if places.len() > 1 {
            canvas.path(&places, style.colour, 1.6, style.line);
        }
        // A long curve gets a dozen markers, or they would hide it.
        let marked = places.iter().step_by(places.len().div_ceil(16).max(1));
        marked.for_each(|&place| canvas.marker(place, style));
    }
}
