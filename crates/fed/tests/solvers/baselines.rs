//! AFBO and its baselines on clients that differ, against closed forms and the printed equations.

use byzopt_fed::{Status, Xyz};

use crate::problems::{Scalar, clients};
use crate::{assert_close, settings, simulate};

const CURVATURES: [f64; 6] = [1.0, 3.0, 0.5, 2.0, 3.5, 2.0];
const C: f64 = 0.25;

fn line_up() -> Vec<Scalar> {
    clients(&CURVATURES, 0.0).into_iter().map(|client| Scalar { c: C, ..client }).collect()
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().sum::<f64>() / CURVATURES.len() as f64
}

/// The last x, under heavy-tailed delays with two stragglers.
fn limit(solver: &str, rounds: u64) -> f64 {
    let mut settings = settings(solver, 0);
    settings.step = Xyz { x: 0.1, y: 0.2, z: 0.25 };
    (settings.timing.median, settings.timing.stragglers) = (1.0, 2);
    let mut run = simulate(line_up(), "mean", &settings);
    assert_eq!(run.run(rounds).unwrap(), Status::Finished, "{solver}");
    run.server().point().x[0]
}

#[test]
fn each_solver_ends_where_its_hypergradient_vanishes() {
    // The mean curvature is 2, so y = x/2, and the truth is (y − 1)/2 + Cx = 0.
    let solution = 1.0;
    assert_close(
        &[limit("afbo(terms=40)", 1000), limit("fednest(terms=40)", 300)],
        &[solution; 2],
        1e-9,
    );
    assert_close(
        &[limit("adbo(inner=20)", 3000), limit("sdbo(inner=20)", 3000)],
        &[solution; 2],
        0.05,
    );

    // AFL has the mean of 1/a in place of 1/2. Prometheus also has a private y = x/a.
    let [inverse, square] = [1, 2].map(|power| mean(CURVATURES.map(|a| a.powi(-power))));
    let biased = [inverse / (inverse / 2.0 + C), inverse / (square + C)];
    assert_close(
        &[limit("afl(terms=200)", 600), limit("prometheus(terms=200)", 600)],
        &biased,
        1e-8,
    );
    assert!(biased.iter().all(|x| (x - solution).abs() > 0.2), "{biased:?}");
}

#[test]
fn prometheus_equals_its_equations() {
    let mut run = simulate(line_up(), "mean", &settings("prometheus(terms=1,period=3)", 0));
    // Without noise the estimates are exact. Two terms of the series are 0.1·(2 − 0.1a).
    let direction = |a: f64, x: f64, y: f64| C * x + 0.1 * (2.0 - 0.1 * a) * (y - 1.0);
    let (mut x, mut y) = ([4.0; 6], [0.0; 6]);
    let mut tracked = CURVATURES.map(|a| direction(a, 4.0, 0.0));
    for _ in 0..8 {
        let (mixed, mixed_direction, mixed_y) = (mean(x), mean(tracked), mean(y));
        for (i, a) in CURVATURES.into_iter().enumerate() {
            let old = direction(a, x[i], y[i]);
            (x[i], y[i]) = (mixed - 0.1 * tracked[i], y[i] - 0.1 * (a * y[i] - x[i]));
            tracked[i] = mixed_direction + direction(a, x[i], y[i]) - old;
        }
        run.run(1).unwrap();
        let point = run.server().point();
        assert_close(&[point.x[0], point.y[0]], &[mean(x), mixed_y], 1e-13);
    }
}

/// The workers' y and the master's after four rounds on g.
fn unrolled(x: f64, mut own: [f64; 6], mut shared: f64) -> ([f64; 6], f64) {
    let mut multipliers = [0.0; 6];
    for _ in 0..4 {
        for (i, a) in CURVATURES.into_iter().enumerate() {
            own[i] -= 0.1 * (a * own[i] - x) + multipliers[i] + 0.5 * (own[i] - shared);
        }
        shared = mean(own);
        (0..6).for_each(|i| multipliers[i] += 0.5 * (own[i] - shared));
    }
    (own, shared)
}

/// Here the master holds everything, and ∂h/∂x comes from differences.
#[test]
fn sdbo_equals_a_centralised_twin() {
    let mut run = simulate(line_up(), "mean", &settings("sdbo(inner=4,every=3,cuts=2)", 0));
    let (mut x, mut y, mut own_x, mut own_y) = (4.0, 0.0, [4.0; 6], [0.0; 6]);
    let (mut theta, mut lambda) = ([0.0; 6], [0.0; 2]);
    // a, b, d, κ and the weight of each cut.
    let mut cuts = [(0.0, [0.0; 6], 0.0, 0.0, f64::INFINITY); 2];
    let dot = |a: [f64; 6], b: [f64; 6]| mean((0..6).map(|i| a[i] * b[i]));
    for round in 0..30 {
        if round % 3 == 0 {
            let gaps = |x: f64| {
                let (own, shared) = unrolled(x, own_y, y);
                (std::array::from_fn(|i| own_y[i] - own[i]), y - shared)
            };
            let h = |x: f64| dot(gaps(x).0, gaps(x).0) + gaps(x).1.powi(2);
            // h is quadratic in x, so the difference is exact.
            let (a, (b, d)) = ((h(x + 1.0) - h(x - 1.0)) / 4.0, gaps(x));
            let place = usize::from(lambda[1] < lambda[0]);
            let offset = h(x) / 2.0 - a * x - dot(b, own_y) - d * y;
            (cuts[place], lambda[place]) = ((a, b, d, offset, 0.1 * (h(x) + a * a)), 0.0);
        }
        for i in 0..6 {
            theta[i] = 0.4 * theta[i] + 3.0 * (own_x[i] - x);
            own_x[i] -= 0.1 * (C * own_x[i] + theta[i]);
            own_y[i] -=
                0.1 * (own_y[i] - 1.0 + lambda[0] * cuts[0].1[i] + lambda[1] * cuts[1].1[i]);
        }
        x -= 0.1 * (lambda[0] * cuts[0].0 + lambda[1] * cuts[1].0 - mean(theta));
        y -= 0.1 * (lambda[0] * cuts[0].2 + lambda[1] * cuts[1].2);
        for (lambda, (a, b, d, offset, weight)) in lambda.iter_mut().zip(cuts) {
            let value = a * x + dot(b, own_y) + d * y + offset;
            *lambda = f64::max(0.97 * *lambda + 0.1 * value / weight, 0.0);
        }
        run.run(1).unwrap();
        assert_close(&[run.server().point().x[0], run.server().point().y[0]], &[x, y], 1e-10);
    }
    assert!(y > 0.5, "the cuts have moved y only to {y}");
}
