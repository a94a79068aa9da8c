//! The clients of a lower-bound instance, and the problem of those that are honest.

use std::ops::Range;

use byzopt_fed::{Batch, Lower, Oracle, OracleError, Point, Settings, Solver, Upper, Xyz};

use super::lower_bound::{Form, LowerBound};
use super::noise::draws;
use super::problem::Problem;

/// One of the two problems of a [`LowerBound`]. Both have the same clients, in the same order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scenario {
    pub(super) instance: LowerBound,
    pub(super) first_group_is_honest: bool,
}

impl Form {
    /// λ, μ_f, and e of group C. In both forms (1 − λ)·μ_f = 1.
    fn constants(self) -> (f64, f64, f64) {
        match self {
            Self::OneSided => (0.0, 1.0, 0.0),
            Self::Symmetric => (-1.0, 0.5, -1.0),
        }
    }
}

impl Problem for Scenario {
    fn oracles(&self) -> Vec<Box<dyn Oracle<f64>>> {
        let LowerBound { n, f, heterogeneity: given, .. } = self.instance;
        let (_, mu_f, last_sign) = self.instance.form.constants();
        let [a, b] = self.instance.pulls().map(|pull| pull * (n - f) as f64 / f as f64);
        let outer = |sign: f64| Member {
            alpha: mu_f * (1.0 + given.b_f * given.b_f),
            gamma: 1.0 + given.b_g * given.b_g,
            a: sign * a,
            b: sign * b,
            instance: self.instance,
        };
        let (alpha, gamma) =
            (mu_f * self.instance.margin(given.b_f), self.instance.margin(given.b_g));
        let middle = Member { alpha, gamma, a: 0.0, b: 0.0, instance: self.instance };
        [(outer(1.0), f), (middle, n - 2 * f), (outer(last_sign), f)]
            .into_iter()
            .flat_map(|(member, count)| (0..count).map(move |_| Box::new(member) as _))
            .collect()
    }

    fn attackers(&self) -> Range<usize> {
        let LowerBound { n, f, .. } = self.instance;
        if self.first_group_is_honest { n - f..n } else { 0..f }
    }

    fn start(&self) -> Point<f64> {
        Point::start(vec![1.0], vec![0.0])
    }

    fn settings(&self, solver: Solver) -> Settings {
        let given = self.instance.heterogeneity;
        // Without attackers there are no outer groups, whose curvature limits the steps.
        let steepest = |b: f64| if self.instance.f == 0 { 1.0 } else { 1.0 + b * b };
        let lower = 0.2 / steepest(given.b_g);
        let step = Xyz { x: 0.05 / steepest(given.b_f), y: lower, z: lower };
        let mut settings = Settings::new(solver, step);
        (settings.tolerated, settings.momentum) = (self.instance.f, Xyz::all(0.5));
        settings
    }

    fn hypergradient(&self, x: &[f64]) -> Vec<f64> {
        let (lambda, _, last_sign) = self.instance.form.constants();
        let sign = if self.first_group_is_honest { 1.0 } else { last_sign };
        let ([upper, lower], radius) = (self.instance.pulls(), self.instance.huber_radius);
        let best_y = lambda * x[0] + sign * lower;
        vec![(x[0] - best_y).clamp(-radius, radius) - sign * upper]
    }
}

/// One client. Its `a` and `b` include the sign e.
#[derive(Clone, Copy)]
struct Member {
    alpha: f64,
    gamma: f64,
    a: f64,
    b: f64,
    instance: LowerBound,
}

/// Fills an output of a scalar oracle, if it is asked for.
pub(crate) fn put(out: Option<&mut [f64]>, value: impl FnOnce() -> f64) {
    if let Some(out) = out {
        out[0] = value();
    }
}

impl Oracle<f64> for Member {
    fn lower(
        &mut self,
        x: &[f64],
        y: &[f64],
        batch: &Batch,
        out: Lower<f64>,
    ) -> Result<f64, OracleError> {
        let LowerBound { form, sigma, curvature_noise, .. } = self.instance;
        let mut draw = draws(batch, sigma > 0.0 || curvature_noise > 0.0);
        let b = self.b + sigma * draw();
        let gamma = self.gamma * (1.0 + curvature_noise * draw());
        let (lambda, ..) = form.constants();
        let gap = y[0] - lambda * x[0];
        put(out.gradient, || gamma * gap - b);
        put(out.hessian_product, || gamma * out.direction[0]);
        put(out.cross_product, || -lambda * gamma * out.direction[0]);
        Ok(gamma * gap * gap / 2.0 - b * y[0])
    }

    fn upper(
        &mut self,
        x: &[f64],
        y: &[f64],
        batch: &Batch,
        out: Upper<f64>,
    ) -> Result<f64, OracleError> {
        let LowerBound { sigma, huber_radius, .. } = self.instance;
        let mut draw = draws(batch, sigma > 0.0);
        let (a, tilt) = (self.a + sigma * draw(), sigma * draw());
        let gap = x[0] - y[0];
        let clipped = gap.clamp(-huber_radius, huber_radius);
        put(out.gradient_x, || self.alpha * clipped - a);
        put(out.gradient_y, || tilt - self.alpha * clipped);
        Ok(self.alpha * clipped * (gap - clipped / 2.0) - a * x[0] + tilt * y[0])
    }
}
