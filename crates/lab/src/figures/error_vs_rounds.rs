//! The rates of Theorems 2 and 3.

use byzopt_proofs::instances::Runs;

use super::marks::{CLIENTS, SOLVERS, average, marks};
use crate::chart::{Axis, Figure, Line, Mark, Panel, Series, Style};
use crate::error::Result;

const CAPTION: &str = "The symmetric instance with n = 25 and ζ = 0. Each point is a run of its own, and \
    shows the expected error of the uniformly drawn output. (a) η = 0.05, β = 0.5. (b) and (c) η = 0.5/√K \
    and β = √(1 − 24η); mean and range over 8 seeds.";

const HORIZONS: [u64; 7] = [256, 512, 1024, 2048, 4096, 8192, 16384];

pub fn figure() -> Result<Figure> {
    let mut exact = Vec::new();
    for (index, (solver, label, radius)) in SOLVERS.into_iter().enumerate() {
        let runs = Runs::new(solver, (CLIENTS, 0), 0.0, 0.05)?.momentum(0.5);
        let errors = marks(HORIZONS, |rounds| average(&runs, rounds, 1))?;
        exact.push(Series::new(label, Style::data(index).markers(radius), errors));
    }
    let panels = vec![
        panel("(a) No noise, no attack", exact, (-1.0, "slope −1")),
        panel("(b) σ = 5, no attack", scheduled(0, 5.0)?, (-0.5, "slope −½")),
        panel("(c) σ = 1, 7 attackers against cwtm", scheduled(7, 1.0)?, (-0.5, "slope −½")),
    ];
    Ok(Figure { caption: CAPTION.into(), columns: ["rounds", "error"], panels })
}

fn scheduled(f: usize, sigma: f64) -> Result<Vec<Series>> {
    let series = |(index, &(solver, label, _))| {
        let errors = marks(HORIZONS, |rounds| {
            average(&Runs::scheduled(solver, (CLIENTS, f), sigma, rounds)?, rounds, 8)
        })?;
        Ok(Series::new(label, Style::data(index), errors))
    };
    SOLVERS[..2].iter().enumerate().map(series).collect()
}

/// Adds a line of the predicted slope, below the last series.
fn panel(title: &str, mut series: Vec<Series>, (slope, label): (f64, &str)) -> Panel {
    let points = series.last().map_or(&[][..], |last| &last.points);
    let guide = points
        .iter()
        .map(|mark| Mark::at(mark.x, 0.6 * points[0].y * (mark.x / points[0].x).powf(slope)));
    series.push(Series::new(label, Style::theory(Line::Dashed), guide));
    let (x, y) = (Axis::log("rounds K"), Axis::log("error E‖∇Φ(x)‖²"));
    Panel { title: title.into(), x, y, series }
}
