//! Heat maps: tables whose cells are coloured by their numbers.

use byzopt_formats::inert;
use plotters::prelude::RGBColor;
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Place, TEXT, width};
use super::drawing::Drawing;
use super::style::Line;
use crate::error::Result;

const MARGIN: f64 = 16.0;
const TILE_HEIGHT: f64 = 30.0;
/// The room for a panel's title and the names of its columns.
const HEAD: f64 = 60.0;
const KEY_HEIGHT: f64 = 46.0;
const KEY_WIDTH: f64 = 160.0;
const NARROWEST: f64 = 430.0;
const WIDEST: f64 = 1300.0;

/// From blue to pale yellow. The lightness rises throughout, so the order survives colour
/// blindness and grey print, and dark text can be read on every shade.
const SHADES: [[f64; 3]; 3] = [[72.0, 130.0, 200.0], [150.0, 200.0, 205.0], [255.0, 247.0, 185.0]];

/// Panels with the same rows and columns, on one scale of colours.
pub struct HeatMap {
    pub caption: String,
    /// The names of the CSV's columns for the row, the column and the value.
    pub headings: [&'static str; 3],
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    /// What the darkest and the lightest shade stand for, if any tile has a number.
    pub ends: Option<[String; 2]>,
    /// Titles, and tiles row by row.
    pub panels: Vec<(String, Vec<Vec<Tile>>)>,
}

pub struct Tile {
    /// The value, or why there is none.
    pub text: String,
    pub value: Option<f64>,
    /// From 0 for dark to 1 for light.
    pub shade: Option<f64>,
}

impl HeatMap {
    pub fn draw(&self) -> Result<Drawing> {
        let mut canvas = Canvas::new()?;
        let tiles = self.panels.iter().flat_map(|(_, rows)| rows).flatten();
        let pitch = widest(self.columns.iter().chain(tiles.map(|tile| &tile.text)), TEXT) + MARGIN;
        let titles = widest(self.panels.iter().map(|(title, _)| title), TEXT + 2.0);
        let pitch = pitch.max(titles / self.columns.len() as f64).max(70.0);
        let names = widest(self.rows.iter(), TEXT) + 1.5 * MARGIN;
        let across = |column: f64| names + pitch * column;
        let wide = across(self.columns.len() as f64) + MARGIN;
        let high = HEAD + TILE_HEIGHT * self.rows.len() as f64;
        let lines = self.panels.len().div_ceil(((WIDEST / wide) as usize).max(1));
        let abreast = self.panels.len().div_ceil(lines);

        for (index, (title, tiles)) in self.panels.iter().enumerate() {
            canvas.origin = (wide * (index % abreast) as f64, high * (index / abreast) as f64);
            let middle = across(self.columns.len() as f64 / 2.0);
            canvas.text(title, (middle, HEAD - 36.0), TEXT + 2.0, HPos::Center);
            for (column, name) in self.columns.iter().enumerate() {
                canvas.text(name, (across(column as f64 + 0.5), HEAD - 12.0), TEXT, HPos::Center);
            }
            for (row, (name, tiles)) in self.rows.iter().zip(tiles).enumerate() {
                let y = HEAD + TILE_HEIGHT * (row as f64 + 0.5);
                canvas.text(name, (names - 8.0, y), TEXT, HPos::Right);
                for (column, tile) in tiles.iter().enumerate() {
                    let centre = (across(column as f64 + 0.5), y);
                    block(&mut canvas, centre, (pitch - 2.0, TILE_HEIGHT - 2.0), tile.shade);
                    canvas.text(&tile.text, centre, TEXT, HPos::Center);
                }
            }
        }
        let (width, bottom) = (NARROWEST.max(wide * abreast as f64), high * lines as f64);
        canvas.origin = (width / 2.0, bottom + KEY_HEIGHT / 2.0);
        self.draw_key(&mut canvas);
        Ok(Drawing::new(canvas, (width, bottom + KEY_HEIGHT), &self.caption, self.numbers()))
    }

    fn draw_key(&self, canvas: &mut Canvas) {
        const STEPS: u32 = 40;
        let Some([dark, light]) = &self.ends else { return };
        for step in 0..=STEPS {
            let shade = f64::from(step) / f64::from(STEPS);
            let size = (KEY_WIDTH / f64::from(STEPS) + 0.5, 14.0);
            block(canvas, (KEY_WIDTH * (shade - 0.5), 0.0), size, Some(shade));
        }
        canvas.text(dark, (-KEY_WIDTH / 2.0 - 10.0, 0.0), TEXT, HPos::Right);
        canvas.text(light, (KEY_WIDTH / 2.0 + 10.0, 0.0), TEXT, HPos::Left);
    }

    fn numbers(&self) -> Vec<Vec<String>> {
        let [row, column, value] = self.headings;
        let mut rows = vec![["panel", row, column, value, "status"].map(String::from).into()];
        for (title, tiles) in &self.panels {
            for (row, tiles) in self.rows.iter().zip(tiles) {
                for (column, tile) in self.columns.iter().zip(tiles) {
                    let value = tile.value.map(|value| format!("{value:?}")).unwrap_or_default();
                    let status = if tile.value.is_some() { "ok" } else { &tile.text };
                    rows.push([title.as_str(), row, column, &value, status].map(inert).into());
                }
            }
        }
        rows
    }
}

fn widest<'a>(texts: impl Iterator<Item = &'a String>, size: f64) -> f64 {
    texts.map(|text| width(text, size)).fold(0.0, f64::max)
}

/// A rectangle around a centre. Without a shade it is an empty frame, which no number can be.
fn block(canvas: &mut Canvas, (x, y): Place, (wide, high): Place, shade: Option<f64>) {
    let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)];
    let outline = corners.map(|(right, down)| (x + right * wide, y + down * high));
    match shade {
        Some(shade) => canvas.fill(&outline[..4], colour(shade).into()),
        None => canvas.path(&outline, RGBColor(120, 120, 120), 0.8, Line::Solid),
    }
}

fn colour(shade: f64) -> RGBColor {
    let along = shade.clamp(0.0, 1.0) * (SHADES.len() - 1) as f64;
    let below = (along as usize).min(SHADES.len() - 2);
    let (from, to, share) = (SHADES[below], SHADES[below + 1], along - below as f64);
    let channel = |index: usize| (from[index] + share * (to[index] - from[index])).round() as u8;
    RGBColor(channel(0), channel(1), channel(2))
}
