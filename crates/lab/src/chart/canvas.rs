//! Collects shapes that are placed in points, and paints them on a back end of plotters.

use std::f64::consts::TAU;

use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::style::{Line, Style};
use crate::error::{Error, Result};

pub type Place = (f64, f64);
type Pixel = (i32, i32);

/// Pixels to a point. plotters places everything on whole pixels.
pub const ZOOM: u32 = 4;
pub const INK: RGBColor = RGBColor(25, 25, 25);
/// The usual size of text, and the height of a line of it.
pub const TEXT: f64 = 14.0;
pub const ROW: f64 = 19.0;

enum Shape {
    Solid(Vec<Pixel>, ShapeStyle),
    /// With the lengths of a dash and of a gap.
    Dashed(Vec<Pixel>, ShapeStyle, [i32; 2]),
    Filled(Vec<Pixel>, RGBAColor),
    Text(String, Pixel, Box<TextStyle<'static>>),
}

pub struct Canvas {
    shapes: Vec<Shape>,
    /// Where (0, 0) is.
    pub origin: Place,
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot draw the figure: {cause}"))
}

/// The width of `text`, which is no less in any usual sans-serif font.
pub fn width(text: &str, size: f64) -> f64 {
    let font = ("sans-serif", 10.0 * size).into_font();
    font.box_size(text).map_or(0.0, |(width, _)| f64::from(width) / 10.0)
}

fn length(points: f64) -> i32 {
    (points * f64::from(ZOOM)).round() as i32
}

fn font(size: f64) -> FontDesc<'static> {
    ("sans-serif", size * f64::from(ZOOM)).into_font()
}

impl Canvas {
    /// Also registers the font that [`width`] needs, which makes text independent of the system's.
    pub fn new() -> Result<Self> {
        plotters::style::register_font("sans-serif", FontStyle::Normal, dejavu::sans::regular())
            .map_err(|_| failure("the embedded font is damaged"))?;
        Ok(Self { shapes: Vec::new(), origin: (0.0, 0.0) })
    }

    pub fn paint(&self, back_end: impl DrawingBackend) -> Result<()> {
        let area = back_end.into_drawing_area();
        area.fill(&WHITE).map_err(failure)?;
        let paint = |shape: &Shape| match shape {
            Shape::Solid(pixels, pen) => area.draw(&PathElement::new(pixels.clone(), *pen)),
            Shape::Dashed(pixels, pen, [dash, gap]) => {
                area.draw(&DashedPathElement::new(pixels.clone(), *dash, *gap, *pen))
            }
            Shape::Filled(pixels, colour) => area.draw(&Polygon::new(pixels.clone(), *colour)),
            Shape::Text(text, pixel, style) => area.draw_text(text, style, *pixel),
        };
        self.shapes.iter().try_for_each(paint).and_then(|()| area.present()).map_err(failure)
    }

    fn pixel(&self, (x, y): Place) -> Pixel {
        (length(x + self.origin.0), length(y + self.origin.1))
    }

    fn pixels(&self, places: &[Place]) -> Vec<Pixel> {
        places.iter().map(|&place| self.pixel(place)).collect()
    }

    pub fn path(&mut self, places: &[Place], colour: RGBColor, width: f64, line: Line) {
        let (pixels, pen) = (self.pixels(places), colour.stroke_width(length(width) as u32));
        self.shapes.push(match line {
            Line::None => return,
            Line::Solid => Shape::Solid(pixels, pen),
            Line::Dashed => Shape::Dashed(pixels, pen, [6.0, 4.0].map(length)),
            Line::Dotted => Shape::Dashed(pixels, pen, [1.8, 2.8].map(length)),
        });
    }

    pub fn fill(&mut self, outline: &[Place], colour: RGBAColor) {
        self.shapes.push(Shape::Filled(self.pixels(outline), colour));
    }

    pub fn marker(&mut self, (x, y): Place, style: Style) {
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
        match style.line {
            _ if style.radius == 0.0 => {}
            Line::None => self.path(&outline, style.colour, 1.3, Line::Solid),
            _ => self.fill(&outline, style.colour.into()),
        }
    }

    pub fn cross(&mut self, (x, y): Place, colour: RGBColor) {
        self.path(&[(x - 4.0, y - 4.0), (x + 4.0, y + 4.0)], colour, 1.8, Line::Solid);
        self.path(&[(x - 4.0, y + 4.0), (x + 4.0, y - 4.0)], colour, 1.8, Line::Solid);
    }

    /// Text that is centred on `place` vertically.
    pub fn text(&mut self, text: &str, place: Place, size: f64, anchor: HPos) {
        self.write(text, place, font(size), anchor);
    }

    /// Centred text that reads upwards.
    pub fn upright_text(&mut self, text: &str, place: Place, size: f64) {
        self.write(text, place, font(size).transform(FontTransform::Rotate270), HPos::Center);
    }

    fn write(&mut self, text: &str, place: Place, font: FontDesc<'static>, anchor: HPos) {
        // plotters escapes the markup, but XML has no way to write these.
        let is_unwritable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        let style = Box::new(font.color(&INK).pos(Pos::new(anchor, VPos::Center)));
        self.shapes.push(Shape::Text(text.replace(is_unwritable, " "), self.pixel(place), style));
    }
}
