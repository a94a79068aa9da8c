//! The instances behind Theorem 1, repaired: those of Appendix E break their own assumptions.
//!
//! The clients form three groups: A, the first f; M, the middle n − 2f; and C, the last f.
//!
//! ```text
//! fᵢ = αᵢ (x − y)²/2 − eᵢ a x       αᵢ = μ_f (1 + B_f²) in A and C,  μ_f D_f in M
//! gᵢ = γᵢ (y − λx)²/2 − eᵢ b y      γᵢ = 1 + B_g²       in A and C,  D_g     in M
//! ```
//!
//! Here r = f/(n − 2f), D = 1 − r B², w = f/(n − f), and w·a = ζ_f √(r/D_f), w·b = ζ_g √(r/D_g).
//! In one scenario C attacks and in the other A. The server cannot tell which, and the two
//! hypergradients differ by a constant.

use byzopt::Aggregator;
use byzopt_fed::{Error, Solver};

use super::heterogeneity::{Heterogeneity, require_scale};
use super::problem::{Limit, Problem};
use super::scenario::Scenario;

/// The two forms of the instance, which differ in three constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// λ = 0, μ_f = 1, e = (1, 0, 0). It is the nearest to the paper's, and gives its constant.
    OneSided,
    /// λ = −1, μ_f = ½, e = (1, 0, −1). Its bound is four times as large, and `cwtm` attains it.
    Symmetric,
}

/// A pair of problems on one of which every algorithm errs by at least [`LowerBound::bound`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LowerBound {
    pub(super) form: Form,
    pub(super) n: usize,
    pub(super) f: usize,
    pub(crate) heterogeneity: Heterogeneity,
    /// Where the Huber form stops being quadratic; infinite for the quadratic form.
    pub(super) huber_radius: f64,
    pub(super) sigma: f64,
    /// The standard deviation of the noise in γᵢ, as a share of γᵢ.
    pub(crate) curvature_noise: f64,
}

// The limits of `LowerBound::solve`.
const MOST_ROUNDS: f64 = 200_000.0;
const MOST_CLIENTS: usize = 10_000;

impl LowerBound {
    /// The instance for n clients of which f attack.
    ///
    /// # Errors
    ///
    /// If a constant is negative or not finite, or f/n is at or past the breakdown point
    /// 1/(2 + B²) of either level.
    pub fn new(
        form: Form,
        n: usize,
        f: usize,
        heterogeneity: Heterogeneity,
    ) -> Result<Self, Error> {
        byzopt::kappa_lower_bound(n, f)?;
        heterogeneity.validate()?;
        let huber_radius = f64::INFINITY;
        let instance =
            Self { form, n, f, heterogeneity, huber_radius, sigma: 0.0, curvature_noise: 0.0 };
        for (name, b) in [("B_f", heterogeneity.b_f), ("B_g", heterogeneity.b_g)] {
            if instance.margin(b) <= 0.0 {
                return Err(Error::Invalid(format!(
                    "δ = {f}/{n} is not below the breakdown point 1/(2 + {name}²) = {:.4}, where \
                     no error bound exists",
                    1.0 / (2.0 + b * b)
                )));
            }
        }
        Ok(instance)
    }

    /// The Huber form: (x − y)²/2 turns linear far from 0, so that f is Lipschitz in y everywhere,
    /// as Assumption 1 asks. The bound is the same.
    #[must_use]
    pub fn huber(self) -> Self {
        let [upper, lower] = self.gradient_shifts();
        // Any radius beyond the sum of the two shifts keeps the solutions in the quadratic part.
        Self { huber_radius: 1.0 + 1.5 * (upper + lower), ..self }
    }

    /// Adds N(0, σ²/batch) to each of a client's three directions.
    ///
    /// # Errors
    ///
    /// If σ is negative or not finite.
    pub fn noisy(self, sigma: f64) -> Result<Self, Error> {
        require_scale("σ", sigma).map(|()| Self { sigma, ..self })
    }

    /// The least that the worse scenario's ‖∇Φ(x)‖² can be, over all x. For the symmetric form it is
    /// (ζ_f √(r/D_f) + ζ_g √(r/D_g))², and for the one-sided form a quarter of that.
    ///
    /// It says nothing of a single run, which may have less error.
    pub fn bound(&self) -> f64 {
        let [upper, lower] = self.gradient_shifts();
        (upper + lower).powi(2) * if self.form == Form::Symmetric { 1.0 } else { 0.25 }
    }

    /// The problem in which C attacks, and the one in which A does.
    pub fn scenarios(&self) -> [Scenario; 2] {
        [true, false]
            .map(|first_group_is_honest| Scenario { instance: *self, first_group_is_honest })
    }

    /// Runs `solver` to convergence in both scenarios, with attackers who follow the protocol, and
    /// returns the worse limit.
    ///
    /// # Errors
    ///
    /// If the rule cannot run on n rows, or n is above 10,000.
    pub fn solve(&self, solver: Solver, rule: &Aggregator<f64>) -> Result<Limit, Error> {
        if self.n > MOST_CLIENTS {
            let cause = format!("a run takes at most {MOST_CLIENTS} clients, not {}", self.n);
            return Err(Error::Invalid(cause));
        }
        let (attack, [first, second]) = ("protocol".parse()?, self.scenarios());
        let (settings, given) = (first.settings(solver), self.heterogeneity);
        // Rules that select rows may never come to rest, so a run gets 60 times the time constant
        // of the flattest clients, which grows towards the breakdown point.
        let rate = f64::min(
            settings.step.x * self.margin(given.b_f),
            settings.step.y * self.margin(given.b_g) / 4.0,
        );
        let rounds = (60.0 / rate).min(MOST_ROUNDS) as u64;
        let limit = |side: Scenario| side.limit(rule, attack, &settings, rounds);
        let (first, second) = rayon::join(|| limit(first), || limit(second));
        let (first, second) = (first?, second?);
        let converged = first.converged && second.converged;
        Ok(Limit { error: first.error.max(second.error), converged })
    }

    /// D = 1 − r B², which is positive exactly below the breakdown point.
    pub(super) fn margin(&self, b: f64) -> f64 {
        1.0 - self.f as f64 * b * b / (self.n - 2 * self.f) as f64
    }

    /// w·a and w·b: how far an honest outer group moves the mean gradients of f and of g.
    pub(super) fn gradient_shifts(&self) -> [f64; 2] {
        let (given, r) = (self.heterogeneity, self.f as f64 / (self.n - 2 * self.f) as f64);
        [(given.zeta_f, given.b_f), (given.zeta_g, given.b_g)]
            .map(|(zeta, b)| zeta * (r / self.margin(b)).sqrt())
    }
}
