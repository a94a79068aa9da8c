//! The instance of the paper's Appendix E as printed, in one dimension and in rationals.
//!
//! Only the clients' losses are taken from the paper. The lower-level solution, the optima and the
//! dissimilarities are computed from them.

use std::ops::Range;

use num_rational::BigRational;

use super::polynomial::{self, ONE, Polynomial, X, Y, derivative, mean, offset, product};
use crate::rational::{fraction, whole};

/// The constants of equations (17) and (18). The pairs are for the outer groups and the middle one.
#[derive(Clone, Debug)]
pub(crate) struct Printed {
    pub(crate) n: usize,
    pub(crate) f: usize,
    pub(crate) alpha: [BigRational; 2],
    pub(crate) gamma: [BigRational; 2],
    /// C_x and C_y.
    pub(crate) centre: [BigRational; 2],
    /// A factor on the term in x·y. It is 1 in the paper.
    pub(crate) coupling: BigRational,
}

impl Printed {
    /// Equation (52) at B = 0 and μ_f = 1, with γ = α: the paper leaves γ open, and its equation
    /// (21) needs this choice.
    pub(crate) fn uniform(n: usize, f: usize, centre: [usize; 2]) -> Self {
        let ones = [1, 1].map(whole);
        let (centre, coupling) = (centre.map(whole), whole(1));
        Self { n, f, alpha: ones.clone(), gamma: ones, centre, coupling }
    }

    /// The coupling over 1 − δ, with which the printed optimum (27) is right.
    pub(crate) fn rescaled(self) -> Self {
        Self { coupling: fraction(self.n, self.n - self.f), ..self }
    }

    pub(crate) fn delta(&self) -> BigRational {
        fraction(self.f, self.n)
    }

    /// δ·outer + (1 − 2δ)·middle.
    pub(crate) fn weighted_sum(&self, [outer, middle]: &[BigRational; 2]) -> BigRational {
        self.delta() * outer + fraction(self.n - 2 * self.f, self.n) * middle
    }

    /// The honest clients of the first and of the second scenario.
    pub(crate) fn scenarios(&self) -> [Range<usize>; 2] {
        [0..self.n - self.f, self.f..self.n]
    }

    /// c·((x − C_x)² + (y − C_y)²)/2, with the curvature c of the client's group. Only the first
    /// group is centred at C; the others are at 0.
    fn squares(&self, client: usize, curvatures: &[BigRational; 2]) -> Polynomial {
        let is_middle = (self.f..self.n - self.f).contains(&client);
        let square = |variable: usize| {
            let centre = if client < self.f { &self.centre[variable] } else { &whole(0) };
            product(&offset(variable, centre), &offset(variable, centre))
        };
        (square(X) + square(Y)) * (&curvatures[usize::from(is_middle)] / whole(2))
    }

    /// The gᵢ. The first group has γ₁ on both squares, as in (25) and (36), which the proofs use;
    /// (17) prints γ₂ on the second.
    pub(crate) fn lower(&self, clients: Range<usize>) -> Vec<Polynomial> {
        clients.map(|client| self.squares(client, &self.gamma)).collect()
    }

    /// The fᵢ of (18).
    pub(crate) fn upper(&self, clients: Range<usize>) -> Vec<Polynomial> {
        let weight =
            &self.alpha[0] / &self.gamma[0] * self.weighted_sum(&self.alpha) * &self.coupling;
        let cross = product(&offset(X, &whole(0)), &offset(Y, &whole(0))) * weight;
        clients.map(|client| self.squares(client, &self.alpha) - &cross).collect()
    }

    /// The Φᵢ(x) = fᵢ(x, y*(x)), where y* minimises the mean of the honest gᵢ.
    pub(crate) fn reduced(&self, honest: Range<usize>) -> Vec<Polynomial> {
        let lower = mean(&self.lower(honest.clone()));
        self.upper(honest).iter().map(|upper| polynomial::at_stationary(upper, &lower, Y)).collect()
    }

    /// The x with the least ‖∇Φ‖² in the worse scenario, and the errors there.
    pub(crate) fn best_answer(&self) -> Answer {
        let objectives = self.scenarios().map(|honest| mean(&self.reduced(honest)));
        // Both gradients rise with x, so the larger of their sizes is least where they cancel.
        let sum = derivative(&objectives[0], X) + derivative(&objectives[1], X);
        let x = -&sum[ONE] / &sum[X];
        let [first, second] = objectives.map(|objective| {
            let slope = derivative(&objective, X);
            let squared_gradient = (&slope[X] * &x + &slope[ONE]).pow(2);
            (&squared_gradient / (whole(2) * &slope[X]), squared_gradient)
        });
        Answer { x, gap: first.0.max(second.0), squared_gradient: first.1.max(second.1) }
    }
}

/// An output, and its errors in the worse scenario.
pub(crate) struct Answer {
    pub(crate) x: BigRational,
    /// Φ(x) − min Φ.
    pub(crate) gap: BigRational,
    pub(crate) squared_gradient: BigRational,
}
