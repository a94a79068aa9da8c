//! Defines a rule, tries to falsify it, and plots its error against δ in `out/own-rule.svg`.
//!
//! Run it with `cargo run --release --example own_rule`.

use byzopt::{Aggregator, Context, Rows, Rule};
use byzopt_fed::Attack;
use byzopt_proofs::falsify::{Options, falsify};
use byzopt_proofs::instances::{Heterogeneity, Problem, Quadratic};
use plotters::prelude::*;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

const CLIENTS: usize = 25;

/// In each coordinate, the mean after pulling the f lowest and the f highest values in to the rest.
#[derive(Clone)]
struct WinsorizedMean;

impl Rule<f64> for WinsorizedMean {
    fn combine(
        &mut self,
        rows: &Rows<f64>,
        context: &Context,
        out: &mut [f64],
    ) -> Result<(), byzopt::Error> {
        let (n, f) = (rows.n(), context.f());
        for (column, out) in out.iter_mut().enumerate() {
            let mut values: Vec<f64> = (0..n).flat_map(|i| rows.row(i).nth(column)).collect();
            values.sort_by(f64::total_cmp);
            *out = values
                .iter()
                .map(|value| value.clamp(values[f], values[n - 1 - f]) / n as f64)
                .sum();
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let rule = Aggregator::custom(WinsorizedMean);
    // Is it as robust as cwtm, whose κ is 7/11 here? If not, does κ = 2 stand?
    for kappa in [7.0 / 11.0, 2.0] {
        println!("{}", falsify(&rule, &Options::new(CLIENTS, 7).kappa(kappa))?);
    }
    plot(&[("winsorized mean", errors(&rule)?), ("cwtm", errors(&"cwtm".parse()?)?)])
}

/// δ and BR-FedBi's error under the worst attack, on a random quadratic.
fn errors(rule: &Aggregator<f64>) -> Result<Vec<(f64, f64)>> {
    let point = |f: usize| {
        let problem = Quadratic::new(CLIENTS, f, 5, Heterogeneity::new(1.0, 1.0), 0)?;
        let (settings, mut worst) = (problem.settings("br-fedbi".parse()?), 0.0);
        for attack in Attack::all() {
            worst = problem.measure(rule, attack, &settings, 300)?.tail.max(worst);
        }
        Ok((f as f64 / CLIENTS as f64, worst))
    };
    (1..=CLIENTS / 2).map(point).collect()
}

fn plot(curves: &[(&str, Vec<(f64, f64)>)]) -> Result<()> {
    const PATH: &str = "out/own-rule.svg";
    plotters::style::register_font("sans-serif", FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| "the embedded font is damaged")?;
    std::fs::create_dir_all("out")?;
    let area = SVGBackend::new(PATH, (640, 440)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&area)
        .margin(16)
        .set_left_and_bottom_label_area_size(60)
        .build_cartesian_2d(0.0..0.5, (1e-3..1e2).log_scale())?;
    let font = ("sans-serif", 16);
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(font)
        .x_desc("δ")
        .y_desc("‖∇Φ(x)‖²")
        .draw()?;
    for ((label, points), colour) in
        curves.iter().zip([RGBColor(213, 94, 0), RGBColor(0, 114, 178)])
    {
        let pen = colour.stroke_width(2);
        let line = chart.draw_series(LineSeries::new(points.iter().copied(), pen))?;
        line.label(*label).legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], pen));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::UpperLeft)
        .background_style(WHITE)
        .label_font(font)
        .draw()?;
    area.present()?;
    println!("wrote {PATH}");
    Ok(())
}
