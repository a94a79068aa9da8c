//! For given constants, the quadratic on which the bound with `cwtm` is tight:
//!
//! ```text
//! gᵢ = μy²/2 + L_xy·xy − eᵢ t_y y        fᵢ = x²/2 − M_x·xy + M_z y²/2 − eᵢ(t_x x − t_z y)
//! ```
//!
//! e is 1 for the first f clients, −1 for the last f, who attack, and 0 between them.

use std::ops::Range;

use byzopt_fed::{Batch, Loss, Lower, Oracle, Point, Settings, Solver, Upper, Xyz};
use byzopt_proofs::convergence::Constants;
use byzopt_proofs::instances::Problem;

use crate::{array, directions};

#[derive(Clone, Copy, Debug)]
pub struct Hardest {
    pub n: usize,
    /// At least 1.
    pub f: usize,
    pub mu: f64,
    /// L_xy, M_x and M_z.
    pub couplings: [f64; 3],
    pub zeta: Xyz<f64>,
    pub first_x: f64,
}

impl Hardest {
    fn client(&self, e: f64) -> Client {
        let (n, f) = (self.n as f64, self.f as f64);
        let shifts = array(self.zeta).map(|zeta| e * zeta * (n - f) / (f * (n - 2.0 * f)).sqrt());
        Client { mu: self.mu, couplings: self.couplings, shifts }
    }

    /// The client whose losses are the honest clients' mean.
    fn mean(&self) -> Client {
        self.client(self.f as f64 / (self.n - self.f) as f64)
    }

    /// (x, y*, z*).
    fn solved(&self, x: f64) -> Point<f64> {
        let Client { mu, couplings: [l_xy, m_x, m_z], shifts: [_, t_y, t_z] } = self.mean();
        let y = (t_y - l_xy * x) / mu;
        Xyz { x: vec![x], y: vec![y], z: vec![(m_x * x - m_z * y - t_z) / mu] }
    }

    pub fn constants(&self) -> Constants {
        let (mut c, [l_xy, m_x, m_z]) = (Constants::unset(), self.couplings);
        (c.mu, c.L, c.L_xy, c.M_x, c.M_z, c.zeta) = (self.mu, self.mu, l_xy, m_x, m_z, self.zeta);
        (c.L_y, c.L_z) = (l_xy / c.mu, (m_x + l_xy / c.mu * m_z) / c.mu);
        c.L_phi = 1.0 + 2.0 * m_x * c.L_y + m_z * c.L_y * c.L_y;
        c.gap = self.error(&[self.first_x]) / (2.0 * c.L_phi);
        let solved = self.solved(self.first_x);
        (c.a0, c.b0) = (solved.y[0].abs(), solved.z[0].abs());
        c.ell = Some([c.mu, l_xy, m_x, m_z].into_iter().fold(1.0, f64::max));
        c
    }
}

impl Problem for Hardest {
    fn oracles(&self) -> Vec<Box<dyn Oracle<f64>>> {
        let e = |i: usize| f64::from(i < self.f) - f64::from(self.attackers().contains(&i));
        (0..self.n).map(|i| Box::new(self.client(e(i))) as _).collect()
    }

    fn attackers(&self) -> Range<usize> {
        self.n - self.f..self.n
    }

    fn start(&self) -> Point<f64> {
        Point::start(vec![self.first_x], vec![0.0])
    }

    fn settings(&self, solver: Solver) -> Settings {
        crate::settings(solver.name(), self.f, [0.02, 0.2, 0.2])
    }

    fn hypergradient(&self, x: &[f64]) -> Vec<f64> {
        let (_, [slope, ..]) = directions(&mut self.mean(), &self.solved(x[0]));
        slope
    }
}

struct Client {
    mu: f64,
    couplings: [f64; 3],
    /// e·t for x, y and z.
    shifts: [f64; 3],
}

fn put(out: Option<&mut [f64]>, value: f64) {
    out.into_iter().for_each(|out| out.fill(value));
}

impl Oracle<f64> for Client {
    fn lower(&mut self, x: &[f64], y: &[f64], _: &Batch, out: Lower<f64>) -> Loss {
        let (l_xy, v) = (self.couplings[0], out.direction.first().unwrap_or(&0.0));
        let linear = l_xy * x[0] - self.shifts[1];
        put(out.gradient, self.mu * y[0] + linear);
        put(out.hessian_product, self.mu * v);
        put(out.cross_product, l_xy * v);
        Ok(y[0] * (self.mu * y[0] / 2.0 + linear))
    }

    fn upper(&mut self, x: &[f64], y: &[f64], _: &Batch, out: Upper<f64>) -> Loss {
        let ([_, m_x, m_z], [t_x, _, t_z], x, y) = (self.couplings, self.shifts, x[0], y[0]);
        put(out.gradient_x, x - m_x * y - t_x);
        put(out.gradient_y, m_z * y - m_x * x + t_z);
        Ok(x * (x / 2.0 - m_x * y - t_x) + y * (m_z * y / 2.0 + t_z))
    }
}
