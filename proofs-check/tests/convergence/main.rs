//! The certified bounds against tables and real runs, and the instances' constants against their
//! oracles.

mod constants;
mod estimates;
mod hardest;
mod plans;
mod refusals;
mod runs;

use byzopt::Aggregator;
use byzopt_fed::{Batch, Lower, Oracle, Point, Settings, Upper, Xyz};
use byzopt_proofs::instances::{Form, Heterogeneity, LowerBound};

const SOLVERS: [&str; 3] = ["br-fedbi", "br-fedbim", "br-fedbip"];

fn rule(name: &str) -> Aggregator<f64> {
    name.parse().unwrap()
}

fn settings(solver: &str, f: usize, [x, y, z]: [f64; 3]) -> Settings {
    let mut settings = Settings::new(solver.parse().unwrap(), Xyz { x, y, z });
    settings.tolerated = f;
    settings
}

/// The symmetric instance with ζ_f = ζ_g = 1.
fn symmetric(n: usize, f: usize) -> LowerBound {
    LowerBound::new(Form::Symmetric, n, f, Heterogeneity::new(1.0, 1.0)).unwrap()
}

fn array(Xyz { x, y, z }: Xyz<f64>) -> [f64; 3] {
    [x, y, z]
}

fn norm(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>().sqrt()
}

/// `left + factor * right`.
fn plus(left: &[f64], factor: f64, right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| left + factor * right).collect()
}

fn distance(left: &[f64], right: &[f64]) -> f64 {
    norm(&plus(left, -1.0, right))
}

/// One client's upper loss, and its directions for x, y and z.
fn directions(oracle: &mut impl Oracle<f64>, at: &Point<f64>) -> (f64, [Vec<f64>; 3]) {
    let [mut cross, mut f_x] = [(); 2].map(|()| at.x.clone());
    let [mut g_y, mut hessian, mut f_y] = [(); 3].map(|()| at.y.clone());
    let (mut lower, mut upper, batch) = (Lower::default(), Upper::default(), Batch::new(0, 1));
    (lower.gradient, lower.direction) = (Some(&mut g_y[..]), &at.z[..]);
    (lower.cross_product, lower.hessian_product) = (Some(&mut cross[..]), Some(&mut hessian[..]));
    (upper.gradient_x, upper.gradient_y) = (Some(&mut f_x[..]), Some(&mut f_y[..]));
    oracle.lower(&at.x, &at.y, &batch, lower).unwrap();
    let loss = oracle.upper(&at.x, &at.y, &batch, upper).unwrap();
    (loss, [plus(&cross, 1.0, &f_x), g_y, plus(&hessian, 1.0, &f_y)])
}
