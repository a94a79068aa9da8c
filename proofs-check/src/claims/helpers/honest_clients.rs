//! The honest clients of a lower-bound scenario, seen through their oracles alone. A check that
//! uses them does not depend on the closed forms that the scenario states.

use std::slice::from_mut;

use byzopt_fed::{Batch, Lower, Oracle, Upper};

use crate::claims::types::*;
use crate::instances::{Problem, Scenario};

/// One client's ∇_x f, ∇_y f, ∇_y g, ∇²_yy g and ∇²_xy g at one point.
#[derive(Clone, Copy, Default)]
pub(crate) struct Derivatives {
    pub(crate) upper_x: f64,
    pub(crate) upper_y: f64,
    pub(crate) lower_y: f64,
    pub(crate) hessian: f64,
    pub(crate) cross: f64,
}

pub(crate) struct HonestClients(Vec<Box<dyn Oracle<f64>>>);

fn mean(clients: &[Derivatives], of: impl Fn(&Derivatives) -> f64) -> f64 {
    clients.iter().map(of).sum::<f64>() / clients.len() as f64
}

impl HonestClients {
    pub(crate) fn of(scenario: Scenario) -> Self {
        let mut oracles = scenario.oracles();
        oracles.drain(scenario.attackers());
        Self(oracles)
    }

    pub(crate) fn at(&mut self, x: f64, y: f64) -> Fallible<Vec<Derivatives>> {
        let derive = |oracle: &mut Box<dyn Oracle<f64>>| {
            let (mut found, mut lower, mut upper) =
                (Derivatives::default(), Lower::default(), Upper::default());
            (lower.gradient, lower.direction) = (Some(from_mut(&mut found.lower_y)), &[1.0]);
            lower.hessian_product = Some(from_mut(&mut found.hessian));
            lower.cross_product = Some(from_mut(&mut found.cross));
            upper.gradient_x = Some(from_mut(&mut found.upper_x));
            upper.gradient_y = Some(from_mut(&mut found.upper_y));
            oracle.lower(&[x], &[y], &Batch::new(0, 1), lower)?;
            oracle.upper(&[x], &[y], &Batch::new(0, 1), upper)?;
            Ok(found)
        };
        self.0.iter_mut().map(derive).collect()
    }

    /// Each client's ∇Φᵢ(x). g is quadratic, so one Newton step finds y*(x).
    pub(crate) fn hypergradients(&mut self, x: f64) -> Fallible<Vec<f64>> {
        let at_zero = self.at(x, 0.0)?;
        let hessian = mean(&at_zero, |client| client.hessian);
        let clients = self.at(x, -mean(&at_zero, |client| client.lower_y) / hessian)?;
        let response = -mean(&clients, |client| client.cross) / hessian;
        Ok(clients.iter().map(|client| client.upper_x + response * client.upper_y).collect())
    }
}
