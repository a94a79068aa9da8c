//! Colours, lines and markers. Series differ in shape too, so they survive grey print.

use plotters::style::RGBColor;

/// Okabe and Ito's palette for colour-blind readers, with a dark wine and a grey for its yellow
/// and black.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(102, 17, 68),
    RGBColor(120, 120, 120),
];

/// Regular polygons, as their corners and the turn of the first, in full turns from the top.
const SHAPES: [(u32, f64); 7] =
    [(24, 0.0), (4, 0.125), (3, 0.0), (4, 0.0), (3, 0.5), (3, 0.25), (3, 0.75)];

#[derive(Clone, Copy, PartialEq)]
pub enum Line {
    None,
    Solid,
    Dashed,
    Dotted,
}

#[derive(Clone, Copy)]
pub struct Style {
    pub(super) colour: RGBColor,
    pub(super) line: Line,
    pub(super) shape: (u32, f64),
    /// The radius of the markers; 0 for none.
    pub(super) radius: f64,
}

impl Style {
    /// Measurements: the colour and the marker with this index, joined by a line.
    pub fn data(index: usize) -> Self {
        let (colour, shape) = (COLOURS[index % COLOURS.len()], SHAPES[index % SHAPES.len()]);
        Self { colour, line: Line::Solid, shape, radius: 3.5 }
    }

    /// A formula: a black line without markers.
    pub fn theory(line: Line) -> Self {
        Self { colour: RGBColor(0, 0, 0), ..Self::data(0).curve(line) }
    }

    /// This colour, as a line without markers.
    pub fn curve(self, line: Line) -> Self {
        Self { line, radius: 0.0, ..self }
    }

    /// Markers alone. Series that coincide stay visible if their radii differ.
    pub fn markers(self, radius: f64) -> Self {
        Self { line: Line::None, radius, ..self }
    }
}
