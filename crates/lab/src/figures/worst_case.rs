//! The main figure's first panel: what is proved of each rule, and what attackers achieve.

use std::ops::Range;

use byzopt::Aggregator;
use byzopt_fed::{Attack, Oracle, Point, Settings, Solver, Xyz};
use byzopt_proofs::convergence::plan;
use byzopt_proofs::instances::{Heterogeneity, LowerBound, Problem, Scenario};
use itertools::Itertools;

use super::marks::{CLIENTS, SEARCHED, delta, marks, over_delta, symmetric, worst};
use crate::chart::{Line, Mark, Series, Style};
use crate::error::Result;

const ROUNDS: u64 = 100;

/// The lower bound, and for each of the `rules` its certified floor and its worst measured error.
pub fn series(rules: &[(&str, Style)], attacks: &[Attack]) -> Result<Vec<Series>> {
    let bound = over_delta(|f| Ok(instance(CLIENTS, f)?.bound()))?;
    let mut series = vec![Series::new("lower bound", Style::theory(Line::Solid), bound)];
    series.push(Series::new("certified floors", Style::theory(Line::Dashed), []));
    for &(name, style) in rules {
        let rule: Aggregator<f64> = name.parse()?;
        if rule.guarantee(CLIENTS, 1)?.kappa().is_some() {
            let floors = over_delta(|f| certified_floor(&rule, f))?;
            let label = format!("{name}: certified floor");
            series.push(Series::new(label, style.curve(Line::Dashed), floors).without_legend());
        }
        let errors = marks(SEARCHED, |f| worst_error(&rule, f, attacks))?;
        series.push(Series::new(name, style, errors));
    }
    Ok(series)
}

fn instance(n: usize, f: usize) -> Result<LowerBound> {
    symmetric(n, f, Heterogeneity::new(1.0, 1.0))
}

/// What the planned bound tends to as the rounds grow.
fn certified_floor(rule: &Aggregator<f64>, f: usize) -> Result<f64> {
    let (_, bound) = plan(&instance(CLIENTS, f)?.constants()?, rule, CLIENTS, f, u64::MAX)?;
    Ok(bound.floor)
}

/// The worst over the attacks, and over two problems with the same constants. With f outliers the
/// problem is the lower-bound instance. The other has just enough to make a majority with the
/// attackers, which is the hard case for rules that follow the majority.
fn worst_error(rule: &Aggregator<f64>, f: usize, attacks: &[Attack]) -> Result<Mark> {
    let outliers = [f, CLIENTS / 2 + 1 - f].into_iter();
    let tried = outliers.cartesian_product(attacks).map(|(outliers, &attack)| {
        let problem = TwoGroups::new(f, outliers)?;
        let errors =
            problem.measure(rule, attack, &problem.settings("br-fedbi".parse()?), ROUNDS)?;
        let note = format!("{attack}; honest outliers: {outliers}");
        Ok(Mark { note, ..Mark::at(delta(f), errors.tail) })
    });
    Ok(worst(delta(f), tried.collect::<Result<_>>()?))
}

/// f attackers, followed by the honest clients of a symmetric instance. These are alike but for a
/// group of outliers, and their ζ is the same for every size of that group.
struct TwoGroups {
    f: usize,
    /// Its honest clients are used. It has as many attackers as outliers.
    source: Scenario,
}

impl TwoGroups {
    fn new(f: usize, outliers: usize) -> Result<Self> {
        let [_, source] = instance(CLIENTS - f + outliers, outliers)?.scenarios();
        Ok(Self { f, source })
    }
}

impl Problem for TwoGroups {
    fn oracles(&self) -> Vec<Box<dyn Oracle<f64>>> {
        let attackers = (0..self.f).map(|_| self.source.oracles().swap_remove(0));
        attackers.chain(self.source.oracles().split_off(self.source.attackers().end)).collect()
    }

    fn attackers(&self) -> Range<usize> {
        0..self.f
    }

    fn start(&self) -> Point<f64> {
        self.source.start()
    }

    /// The theorem covers these steps, and they reach the limit within a few dozen rounds.
    fn settings(&self, solver: Solver) -> Settings {
        let mut settings = Settings::new(solver, Xyz { x: 0.2, y: 1.0, z: 1.0 });
        settings.tolerated = self.f;
        settings
    }

    fn hypergradient(&self, x: &[f64]) -> Vec<f64> {
        self.source.hypergradient(x)
    }
}
