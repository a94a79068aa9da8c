//! Writing a figure.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use plotters::prelude::{BitMapBackend, DrawingBackend, SVGBackend};

use super::Figure;
use super::canvas::{Canvas, Place, register_font};
use crate::error::Result;
use crate::files::{inert, write_whole};

/// Drawn pixels to a point. A PNG then averages them in squares of two, which smooths its lines.
const ZOOM: u32 = 4;

impl Figure {
    /// Writes `name.svg`, `name.csv` and perhaps `name.png`, and returns their paths.
    pub fn save(&self, folder: &Path, name: &str, png: bool) -> Result<Vec<PathBuf>> {
        self.write(folder, name, png)
    }
}

/// Whatever is saved as a picture with its numbers.
pub(super) trait Drawing {
    /// In points.
    fn size(&self) -> Place;

    fn draw(&self, canvas: Canvas<impl DrawingBackend>) -> Result<()>;

    fn csv(&self, out: &mut dyn Write) -> io::Result<()>;

    fn write(&self, folder: &Path, name: &str, png: bool) -> Result<Vec<PathBuf>> {
        register_font()?;
        let mut written = Vec::new();
        let mut write = |ending: &str, fill: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            written.push(folder.join(format!("{name}.{ending}")));
            write_whole(&written[written.len() - 1], fill)
        };
        let (width, height) = self.size();
        let size = (width as u32, height as u32);
        let svg = self.svg(size)?;
        write("svg", &|out| out.write_all(svg.as_bytes()))?;
        write("csv", &|out| self.csv(out))?;
        if png {
            let pixels = self.pixels(size)?;
            write("png", &|out| {
                let mut encoder = png::Encoder::new(out, size.0 * ZOOM / 2, size.1 * ZOOM / 2);
                encoder.set_color(png::ColorType::Rgb);
                Ok(encoder.write_header()?.write_image_data(&pixels)?)
            })?;
        }
        Ok(written)
    }

    fn svg(&self, (width, height): (u32, u32)) -> Result<String> {
        let (mut svg, drawn) = (String::new(), (width * ZOOM, height * ZOOM));
        self.draw(Canvas::new(SVGBackend::with_string(&mut svg, drawn), ZOOM.into())?)?;
        // The view box keeps the drawn size.
        let size = |(width, height)| format!(r#"width="{width}" height="{height}""#);
        let mut svg = svg.replacen(&size(drawn), &size((width, height)), 1);
        for index in ["f", "g"] {
            let lowered =
                format!(r#"ζ<tspan baseline-shift="sub" font-size="75%">{index}</tspan>"#);
            svg = svg.replace(&format!("ζ_{index}"), &lowered);
        }
        Ok(svg)
    }

    fn pixels(&self, (width, height): (u32, u32)) -> Result<Vec<u8>> {
        let (drawn, line) = ((width * ZOOM, height * ZOOM), (3 * width * ZOOM) as usize);
        let mut buffer = vec![0; line * drawn.1 as usize];
        self.draw(Canvas::new(BitMapBackend::with_buffer(&mut buffer, drawn), ZOOM.into())?)?;
        let average = |lines: &[u8], at: usize| {
            let corners = [at, at + 3, line + at, line + at + 3];
            (corners.iter().map(|&index| u16::from(lines[index])).sum::<u16>() / 4) as u8
        };
        let starts = || (0..line).filter(|at| at % 6 < 3);
        Ok(buffer
            .chunks(2 * line)
            .flat_map(|lines| starts().map(move |at| average(lines, at)))
            .collect())
    }
}

impl Drawing for Figure {
    fn size(&self) -> Place {
        Figure::size(self)
    }

    fn draw(&self, canvas: Canvas<impl DrawingBackend>) -> Result<()> {
        Figure::draw(self, canvas)
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = csv::Writer::from_writer(out);
        let [x, y] = self.columns;
        table.write_record(["panel", "series", x, y, "low", "high", "status", "note"])?;
        let number =
            |value: f64| if value.is_finite() { format!("{value:?}") } else { String::new() };
        for (panel, series) in self
            .panels
            .iter()
            .flat_map(|panel| panel.series.iter().map(move |series| (panel, series)))
        {
            for mark in &series.points {
                let (low, high) = mark.band.unwrap_or((f64::NAN, f64::NAN));
                let [x, y, low, high] = [mark.x, mark.y, low, high].map(number);
                let so_far = if mark.unfinished { "unfinished" } else { "ok" };
                let status = if mark.y.is_infinite() { "diverged" } else { so_far };
                table.write_record([
                    &*inert(&panel.title),
                    &inert(&series.label),
                    &x,
                    &y,
                    &low,
                    &high,
                    status,
                    &inert(&mark.note),
                ])?;
            }
        }
        table.flush()
    }
}
