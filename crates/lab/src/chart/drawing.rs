//! Saving a drawing under its caption, with its numbers.

use std::path::{Path, PathBuf};

use byzopt_formats::write_whole;
use plotters::prelude::{BitMapBackend, DrawingBackend, SVGBackend};
use plotters::style::text_anchor::HPos;

use super::canvas::{Canvas, Place, ROW, TEXT, register_font, width};
use crate::error::Result;
use crate::text::write_csv;

/// Drawn pixels to a point. A PNG then averages them in squares of two, which smooths its lines.
const ZOOM: u32 = 4;
/// On each side of a caption, in points.
const INDENT: f64 = 16.0;

/// Whatever is saved as a picture with its numbers.
pub trait Drawing: Sized {
    fn caption(&self) -> &str;

    /// In points, without the caption.
    fn size(&self) -> Place;

    fn draw(&self, canvas: &mut Canvas<impl DrawingBackend>) -> Result<()>;

    /// The heading and the rows of the CSV.
    fn numbers(&self) -> (Vec<&str>, Vec<Vec<String>>);

    /// Writes `name.svg`, `name.csv` and perhaps `name.png`, and returns their paths.
    fn save(&self, folder: &Path, name: &str, png: bool) -> Result<Vec<PathBuf>> {
        register_font()?;
        let paths = ["svg", "csv", "png"].map(|ending| folder.join(format!("{name}.{ending}")));
        let (width, height) = self.size();
        let caption = ROW * wrap(self.caption(), width).len() as f64 + 8.0;
        let size = (width as u32, (height + caption) as u32);
        let (svg, (heading, rows)) = (svg(self, size)?, self.numbers());
        write_whole(&paths[0], |out| out.write_all(svg.as_bytes()))?;
        write_csv(&paths[1], &heading, rows)?;
        if png {
            let pixels = pixels(self, size)?;
            write_whole(&paths[2], |out| {
                let mut encoder = png::Encoder::new(out, size.0 * ZOOM / 2, size.1 * ZOOM / 2);
                encoder.set_color(png::ColorType::Rgb);
                Ok(encoder.write_header()?.write_image_data(&pixels)?)
            })?;
        }
        Ok(paths[..if png { 3 } else { 2 }].into())
    }
}

fn render(drawing: &impl Drawing, back_end: impl DrawingBackend) -> Result<()> {
    let (mut canvas, (width, height)) = (Canvas::new(back_end, ZOOM.into())?, drawing.size());
    drawing.draw(&mut canvas)?;
    canvas.origin = (INDENT, height);
    for (index, line) in wrap(drawing.caption(), width).iter().enumerate() {
        canvas.text(line, (0.0, ROW * (index as f64 + 0.5)), TEXT, HPos::Left)?;
    }
    canvas.finish()
}

/// The lines of a caption under a drawing that is `room` wide.
fn wrap(caption: &str, room: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in caption.split_whitespace() {
        match lines.last_mut() {
            Some(line) if width(&format!("{line} {word}"), TEXT) < room - 2.0 * INDENT => {
                *line = format!("{line} {word}");
            }
            _ => lines.push(word.into()),
        }
    }
    lines
}

fn svg(drawing: &impl Drawing, (width, height): (u32, u32)) -> Result<String> {
    let (mut svg, drawn) = (String::new(), (width * ZOOM, height * ZOOM));
    render(drawing, SVGBackend::with_string(&mut svg, drawn))?;
    // The view box keeps the drawn size.
    let size = |(width, height)| format!(r#"width="{width}" height="{height}""#);
    let mut svg = svg.replacen(&size(drawn), &size((width, height)), 1);
    for index in ["f", "g"] {
        let lowered = format!(r#"ζ<tspan baseline-shift="sub" font-size="75%">{index}</tspan>"#);
        svg = svg.replace(&format!("ζ_{index}"), &lowered);
    }
    Ok(svg)
}

fn pixels(drawing: &impl Drawing, (width, height): (u32, u32)) -> Result<Vec<u8>> {
    let (drawn, line) = ((width * ZOOM, height * ZOOM), (3 * width * ZOOM) as usize);
    let mut buffer = vec![0; line * drawn.1 as usize];
    render(drawing, BitMapBackend::with_buffer(&mut buffer, drawn))?;
    let average = |lines: &[u8], at: usize| {
        let corners = [at, at + 3, line + at, line + at + 3];
        (corners.iter().map(|&index| u16::from(lines[index])).sum::<u16>() / 4) as u8
    };
    let starts = || (0..line).filter(|at| at % 6 < 3);
    let pairs = buffer.chunks(2 * line);
    Ok(pairs.flat_map(|lines| starts().map(move |at| average(lines, at))).collect())
}
