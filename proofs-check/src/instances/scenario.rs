//! The clients of a lower-bound instance, and the problem of those that are honest.

use std::ops::Range;

use byzopt_fed::{Batch, Loss, Lower, Oracle, Point, Settings, Solver, Upper, Xyz};

use super::lower_bound::{Form, LowerBound};
use super::oracle::{batch_noise, fill};
use super::problem::Problem;

/// One of the two problems of a [`LowerBound`]. Both have the same clients, in the same order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scenario {
    pub(super) instance: LowerBound,
    pub(super) first_group_is_honest: bool,
}

impl Form {
    /// λ, μ_f, and e of group C. In both forms (1 − λ)·μ_f = 1.
    pub(super) fn constants(self) -> (f64, f64, f64) {
        match self {
            Self::OneSided => (0.0, 1.0, 0.0),
            Self::Symmetric => (-1.0, 0.5, -1.0),
        }
    }
}

impl Scenario {
    /// The e of the outer group that is honest.
    pub(super) fn honest_sign(&self) -> f64 {
        let (.., last_sign) = self.instance.form.constants();
        if self.first_group_is_honest { 1.0 } else { last_sign }
    }
}

impl Problem for Scenario {
    fn oracles(&self) -> Vec<Box<dyn Oracle<f64>>> {
        let LowerBound { n, f, heterogeneity: given, .. } = self.instance;
        let (_, mu_f, last_sign) = self.instance.form.constants();
        let [a, b] = self.instance.gradient_shifts().map(|shift| shift * (n - f) as f64 / f as f64);
        let outer = |sign: f64| Client {
            alpha: mu_f * (1.0 + given.b_f * given.b_f),
            gamma: 1.0 + given.b_g * given.b_g,
            a: sign * a,
            b: sign * b,
            instance: self.instance,
        };
        let (alpha, gamma) =
            (mu_f * self.instance.margin(given.b_f), self.instance.margin(given.b_g));
        let middle = Client { alpha, gamma, a: 0.0, b: 0.0, instance: self.instance };
        [(outer(1.0), f), (middle, n - 2 * f), (outer(last_sign), f)]
            .into_iter()
            .flat_map(|(client, count)| (0..count).map(move |_| Box::new(client) as _))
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
        let ((lambda, ..), sign) = (self.instance.form.constants(), self.honest_sign());
        let ([upper, lower], radius) =
            (self.instance.gradient_shifts(), self.instance.huber_radius);
        let best_y = lambda * x[0] + sign * lower;
        vec![(x[0] - best_y).clamp(-radius, radius) - sign * upper]
    }
}

/// One client, with the constants of [`super::lower_bound`]. Its `a` and `b` include the sign e.
#[derive(Clone, Copy)]
struct Client {
    alpha: f64,
    gamma: f64,
    a: f64,
    b: f64,
    instance: LowerBound,
}

impl Oracle<f64> for Client {
    fn lower(&mut self, x: &[f64], y: &[f64], batch: &Batch, mut out: Lower<f64>) -> Loss {
        let LowerBound { form, sigma, curvature_noise, .. } = self.instance;
        let mut draw = batch_noise(batch, sigma > 0.0 || curvature_noise > 0.0);
        let b = self.b + sigma * draw();
        let gamma = self.gamma * (1.0 + curvature_noise * draw());
        let (lambda, ..) = form.constants();
        let gap = y[0] - lambda * x[0];
        fill(&mut out.gradient, 0, || gamma * gap - b);
        fill(&mut out.hessian_product, 0, || gamma * out.direction[0]);
        fill(&mut out.cross_product, 0, || -lambda * gamma * out.direction[0]);
        Ok(gamma * gap * gap / 2.0 - b * y[0])
    }

    fn upper(&mut self, x: &[f64], y: &[f64], batch: &Batch, mut out: Upper<f64>) -> Loss {
        let LowerBound { sigma, huber_radius, .. } = self.instance;
        let mut draw = batch_noise(batch, sigma > 0.0);
        let (a, noise_y) = (self.a + sigma * draw(), sigma * draw());
        let gap = x[0] - y[0];
        let clipped = gap.clamp(-huber_radius, huber_radius);
        fill(&mut out.gradient_x, 0, || self.alpha * clipped - a);
        fill(&mut out.gradient_y, 0, || noise_y - self.alpha * clipped);
        Ok(self.alpha * clipped * (gap - clipped / 2.0) - a * x[0] + noise_y * y[0])
    }
}
