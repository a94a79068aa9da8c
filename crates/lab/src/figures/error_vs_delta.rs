//! The main figure: the error that remains, against the share of attackers.

use byzopt::{Aggregator, kappa_lower_bound};
use byzopt_fed::Attack;
use byzopt_proofs::instances::{Heterogeneity, Problem, Quadratic, Runs};

use super::marks::{
    CLIENTS, DELTA, ERROR, SEARCHED, SOLVERS, attained, delta, floor, marks, over_delta, symmetric,
};
use crate::chart::{Axis, Figure, Line, Mark, Panel, Series, Style};
use crate::error::Result;
use crate::observer::{Meter, Observer, Work};

/// Panel (b) tries these beside every attack at its defaults. The quadratic has no labels to flip.
const VARIANTS: [&str; 6] = [
    "ipm(eta=11)",
    "ipm(eta=search)",
    "alie(eta=-1.5)",
    "alie(eta=auto)",
    "alie(eta=search)",
    "mimic(client=auto)",
];

const CAPTION: &str = "n = 25 clients. (a) ζ_f = ζ_g = 1, no noise; the last iterate, in the worse of \
    two scenarios that the server cannot tell apart. (b) BR-FedBi in 5 dimensions, ζ_f = ζ_g = 1, no \
    noise; the mean over rounds 120 to 240 under the worst of ATTACKS attacks; × diverged. (c) cwtm under the \
    far attack, ζ = 0, σ = 1, batch 4; mean and range over 6 seeds. Dotted: the bias alone, 9τ² times the \
    variance of a message.";

pub fn figure(observer: &dyn Observer) -> Result<Figure> {
    let mut meter = Meter::start(observer, Work::Figure, Some(3));
    let panels = [lower_bound, quadratic, noise].iter().map(|panel| panel());
    let panels = panels.inspect(|_| meter.advance(1)).collect::<Result<_>>()?;
    let caption = CAPTION.replace("ATTACKS", &attacks()?.len().to_string());
    Ok(Figure { caption, columns: ["delta", "error"], panels })
}

fn panel(title: &str, y: Axis, series: Vec<Series>) -> Panel {
    Panel { title: title.into(), x: Axis::linear(DELTA).between(0.0, 0.5), y, series }
}

fn lower_bound() -> Result<Panel> {
    let instance = |f| symmetric(CLIENTS, f, Heterogeneity::new(1.0, 1.0));
    let bound = over_delta(|f| Ok(instance(f)?.bound()))?;
    let mut series =
        vec![Series::new("lower bound δ(ζ_f + ζ_g)²/(1 − 2δ)", Style::theory(Line::Solid), bound)];
    for (index, (solver, label, radius)) in SOLVERS.into_iter().enumerate() {
        let errors = over_delta(|f| attained(&instance(f)?, solver))?;
        let style = Style::data(index).markers(radius);
        series.push(Series::new(format!("{label} with cwtm"), style, errors));
    }
    let y = Axis::log(ERROR).between(0.08, 120.0);
    Ok(panel("(a) The solvers attain the lower bound", y, series))
}

fn quadratic() -> Result<Panel> {
    let problem = |f| Quadratic::new(CLIENTS, f, 5, Heterogeneity::new(1.0, 1.0), 0);
    let mut series = Vec::new();
    let rules = ["cwtm", "cwmed", "gm", "krum", "rfa", "nnm+cwtm", "tm", "mean"];
    for (index, name) in rules.into_iter().enumerate() {
        let rule = name.parse()?;
        let errors = marks(SEARCHED, |f| worst_attack(&problem(f)?, &rule, delta(f)))?;
        series.push(Series::new(name, Style::data(index), errors));
    }
    let bound = over_delta(|f| Ok(problem(f)?.upper_bound(kappa_lower_bound(CLIENTS, f)?)))?;
    series.push(Series::new("cwtm's upper bound", Style::theory(Line::Dashed), bound));
    Ok(panel("(b) Random quadratic, worst attack", Axis::log(ERROR).between(2e-3, 80.0), series))
}

fn attacks() -> Result<Vec<Attack>> {
    Attack::all().into_iter().map(Ok).chain(VARIANTS.map(|name| Ok(name.parse()?))).collect()
}

fn worst_attack(problem: &Quadratic, rule: &Aggregator<f64>, x: f64) -> Result<Mark> {
    let settings = problem.settings("br-fedbi".parse()?);
    let tried = marks(attacks()?, |attack| {
        let errors = problem.measure(rule, attack, &settings, 240)?;
        // A run that still grows gets the time to overflow.
        let grows = errors.last > 4.0 * errors.tail.max(problem.error(&problem.start().x));
        let y =
            if grows { problem.limit(rule, attack, &settings, 50_000)?.error } else { errors.tail };
        Ok(Mark { note: attack.to_string(), ..Mark::at(x, y) })
    })?;
    let worse = |worst: Mark, mark: Mark| if mark.y > worst.y { mark } else { worst };
    Ok(tried.into_iter().fold(Mark::at(x, f64::NEG_INFINITY), worse))
}

fn noise() -> Result<Panel> {
    let mut series = Vec::new();
    let solvers = [
        ("br-fedbi", "BR-FedBi", 0.02, 1.0 / 4.0),
        ("br-fedbim", "BR-FedBiM, β = 0.8", 0.01, 0.2 / 1.8 / 4.0),
        ("br-fedbip(refresh=400)", "BR-FedBiP, b' = 400", 0.01, 1.0 / 400.0),
    ];
    for (index, (solver, label, step, variance)) in solvers.into_iter().enumerate() {
        let floors = marks(1..=CLIENTS / 2, |f| {
            let mut runs = Runs::new(solver, (CLIENTS, f), 1.0, step)?.momentum(0.8);
            runs.settings.batch = 4;
            floor(delta(f), &runs)
        })?;
        let predicted = over_delta(|f| Ok(Runs::unit_floor((CLIENTS, f))? * variance))?;
        let bias =
            Series::new(format!("{label}: bias alone"), Style::theory(Line::Dotted), predicted);
        series.extend([Series::new(label, Style::data(index), floors), bias.without_legend()]);
    }
    Ok(panel("(c) Momentum and PAGE lower the σ² floor", Axis::log(ERROR), series))
}
