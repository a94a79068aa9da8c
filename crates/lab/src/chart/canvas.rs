//! Drawing in points, on a plotters back end whose pixels are a fraction of a point.

use std::f64::consts::TAU;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::style::{Line, Style};
use crate::error::{Error, Result};

pub type Place = (f64, f64);

pub(super) const INK: RGBColor = RGBColor(25, 25, 25);
/// The usual size of text, and the height of a line of it.
pub(super) const TEXT: f64 = 14.0;
pub(super) const ROW: f64 = 19.0;

pub struct Canvas<B: DrawingBackend> {
    area: DrawingArea<B, Shift>,
    /// Pixels to a point. plotters places everything on whole pixels.
    zoom: f64,
    /// Where (0, 0) is.
    pub(super) origin: Place,
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot draw the figure: {cause}"))
}

/// Makes text independent of the system's fonts.
pub(super) fn register_font() -> Result<()> {
    plotters::style::register_font("sans-serif", FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| failure("the embedded font is damaged"))
}

/// The width of `text`, which is no less in any usual sans-serif font.
pub(super) fn width(text: &str, size: f64) -> f64 {
    let font = ("sans-serif", 10.0 * size).into_font();
    font.box_size(text).map_or(0.0, |(width, _)| f64::from(width) / 10.0)
}

impl<B: DrawingBackend> Canvas<B> {
    pub(super) fn new(back_end: B, zoom: f64) -> Result<Self> {
        let area = back_end.into_drawing_area();
        area.fill(&WHITE).map_err(failure)?;
        Ok(Self { area, zoom, origin: (0.0, 0.0) })
    }

    pub(super) fn finish(self) -> Result<()> {
        self.area.present().map_err(failure)
    }

    fn pixel(&self, (x, y): Place) -> (i32, i32) {
        (self.length(x + self.origin.0), self.length(y + self.origin.1))
    }

    fn length(&self, points: f64) -> i32 {
        (points * self.zoom).round() as i32
    }

    fn pixels(&self, places: &[Place]) -> Vec<(i32, i32)> {
        places.iter().map(|&place| self.pixel(place)).collect()
    }

    pub(super) fn path(
        &self,
        places: &[Place],
        colour: RGBColor,
        width: f64,
        line: Line,
    ) -> Result<()> {
        let (pixels, pen) = (self.pixels(places), colour.stroke_width(self.length(width) as u32));
        let (dash, gap) = match line {
            Line::None => return Ok(()),
            Line::Solid => return self.area.draw(&PathElement::new(pixels, pen)).map_err(failure),
            Line::Dashed => (self.length(6.0), self.length(4.0)),
            Line::Dotted => (self.length(1.8), self.length(2.8)),
        };
        self.area.draw(&DashedPathElement::new(pixels, dash, gap, pen)).map_err(failure)
    }

    pub(super) fn fill(&self, outline: &[Place], colour: RGBAColor) -> Result<()> {
        self.area.draw(&Polygon::new(self.pixels(outline), colour)).map_err(failure)
    }

    pub(super) fn marker(&self, (x, y): Place, style: Style) -> Result<()> {
        let (corners, turn) = style.shape;
        // Shapes with few corners look smaller than a circle of the same radius.
        let radius = style.radius * (1.0 + 3.0 / f64::from(corners * corners));
        let corner = |index: u32| {
            let angle = TAU * (turn + f64::from(index) / f64::from(corners));
            (x + radius * angle.sin(), y - radius * angle.cos())
        };
        // The outline closes in the middle of an edge, so that every corner gets its joint.
        let (first, second) = (corner(0), corner(1));
        let seam = [(first.0.midpoint(second.0), first.1.midpoint(second.1))];
        let outline: Vec<Place> =
            seam.into_iter().chain((1..=corners).map(corner)).chain(seam).collect();
        if style.radius == 0.0 {
            Ok(())
        } else if style.line == Line::None {
            self.path(&outline, style.colour, 1.3, Line::Solid)
        } else {
            self.fill(&outline, style.colour.into())
        }
    }

    pub(super) fn cross(&self, (x, y): Place, colour: RGBColor) -> Result<()> {
        self.path(&[(x - 4.0, y - 4.0), (x + 4.0, y + 4.0)], colour, 1.8, Line::Solid)?;
        self.path(&[(x - 4.0, y + 4.0), (x + 4.0, y - 4.0)], colour, 1.8, Line::Solid)
    }

    /// Text that is centred on `place` vertically.
    pub(super) fn text(&self, text: &str, place: Place, size: f64, anchor: HPos) -> Result<()> {
        self.write(text, place, self.font(size).color(&INK).pos(Pos::new(anchor, VPos::Center)))
    }

    /// Centred text that reads upwards.
    pub(super) fn upright_text(&self, text: &str, place: Place, size: f64) -> Result<()> {
        let font = self.font(size).transform(FontTransform::Rotate270);
        self.write(text, place, font.color(&INK).pos(Pos::new(HPos::Center, VPos::Center)))
    }

    fn font(&self, size: f64) -> FontDesc<'static> {
        ("sans-serif", size * self.zoom).into_font()
    }

    fn write(&self, text: &str, place: Place, style: TextStyle) -> Result<()> {
        // plotters escapes the markup, but XML has no way to write these.
        let text =
            text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
        self.area.draw_text(&text, &style, self.pixel(place)).map_err(failure)
    }
}
