//! The instances' constants against what their oracles do at random points.

use approx::assert_abs_diff_eq;
use byzopt_fed::{Oracle, Point, Xyz};
use byzopt_proofs::convergence::Constants;
use byzopt_proofs::instances::{Form, Heterogeneity, LowerBound, Problem, Quadratic};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::hardest::Hardest;
use crate::{array, directions, distance, norm, plus};

const SLACK: f64 = 1e-8;

/// The honest clients, of which nothing is used but their oracles.
struct Honest(Vec<Box<dyn Oracle<f64>>>);

impl Honest {
    fn of(problem: &impl Problem) -> Self {
        let mut oracles = problem.oracles();
        oracles.drain(problem.attackers());
        Self(oracles)
    }

    /// The mean of the upper losses, and D_x, D_y and D_z.
    fn mean(&mut self, at: &Point<f64>) -> (f64, [Vec<f64>; 3]) {
        let (weight, zero) = (1.0 / self.0.len() as f64, vec![0.0; at.x.len()]);
        let all = self.0.iter_mut().map(|oracle| directions(oracle, at));
        all.fold((0.0, [zero.clone(), zero.clone(), zero]), |(total, sums), (loss, own)| {
            (total + weight * loss, [0, 1, 2].map(|part| plus(&sums[part], weight, &own[part])))
        })
    }

    fn spread(&mut self, at: &Point<f64>) -> [f64; 3] {
        let ((_, mean), count) = (self.mean(at), self.0.len() as f64);
        let all: Vec<_> = self.0.iter_mut().map(|oracle| directions(oracle, at).1).collect();
        [0, 1, 2].map(|part| {
            let distances: Vec<_> =
                all.iter().map(|own| distance(&own[part], &mean[part])).collect();
            norm(&distances) / count.sqrt()
        })
    }

    /// (x, y*, z*) by gradient descent, with Φ(x) and ∇Φ(x).
    fn solved(&mut self, x: &[f64]) -> (Point<f64>, f64, Vec<f64>) {
        let mut at = Point::start(x.to_vec(), x.to_vec());
        for _ in 0..50 {
            let (_, [_, y, z]) = self.mean(&at);
            (at.y, at.z) = (plus(&at.y, -0.65, &y), plus(&at.z, -0.65, &z));
        }
        let (value, [slope, ..]) = self.mean(&at);
        (at, value, slope)
    }
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

/// Near the solution, and far enough from it to leave the quadratic part of the Huber form.
fn random_point(rng: &mut ChaCha8Rng, dimension: usize) -> Point<f64> {
    let scale = if rng.random() { 0.5 } else { 8.0 };
    let mut values = || (0..dimension).map(|_| rng.random_range(-scale..scale)).collect();
    Xyz { x: values(), y: values(), z: values() }
}

/// H1 to H6, as the documentation of [`Constants`] states them.
fn assert_hypotheses(honest: &mut Honest, c: &Constants, at: &Point<f64>, other: &[f64]) {
    let ((best, value, slope), (next, next_value, _)) =
        (honest.solved(&at.x), honest.solved(other));
    let (moved, length) = (plus(other, -1.0, &at.x), distance(other, &at.x));
    let (off_y, off_z) = (plus(&at.y, -1.0, &best.y), plus(&at.z, -1.0, &best.z));
    let (a, b, (_, [d_x, d_y, d_z])) = (norm(&off_y), norm(&off_z), honest.mean(at));
    let (centre, width) = ((c.L + c.mu) / 2.0, (c.L - c.mu) / 2.0);
    let [spread_x, spread_y, spread_z] = honest.spread(at);
    for (name, left, right) in [
        ("H1", next_value, value + dot(&slope, &moved) + c.L_phi * length * length / 2.0),
        ("H2 y", distance(&next.y, &best.y), c.L_y * length),
        ("H2 z", distance(&next.z, &best.z), c.L_z * length),
        ("H3", norm(&plus(&d_y, -centre, &off_y)), width * a),
        ("H4", norm(&plus(&d_z, -centre, &off_z)), width * b + c.M_z * a),
        ("H5", distance(&d_x, &slope), c.M_x * a + c.L_xy * b),
        ("H6 x", spread_x, c.zeta.x),
        ("H6 y", spread_y, c.zeta.y),
        ("H6 z", spread_z, c.zeta.z),
    ] {
        assert!(left <= right + SLACK, "{name}: {left} > {right} at {at:?}");
    }
}

/// What one pair of points shows of 1/μ, L, L_xy, M_x, M_z, L_y, L_z, L_phi, ℓ and the three ζ.
fn slopes(honest: &mut Honest, from: &Point<f64>, to: &Point<f64>) -> [f64; 12] {
    let lengths = [distance(&from.x, &to.x), distance(&from.y, &to.y), distance(&from.z, &to.z)];
    let (_, before) = honest.mean(from);
    // How much each direction changes with x alone, with y alone and with z alone.
    let [by_x, by_y, by_z] = [0, 1, 2].map(|changed| {
        let pick = |part| if part == changed { to } else { from };
        let at = Xyz { x: pick(0).x.clone(), y: pick(1).y.clone(), z: pick(2).z.clone() };
        let (_, after) = honest.mean(&at);
        [0, 1, 2].map(|part| distance(&before[part], &after[part]) / lengths[changed])
    });
    let ell = [by_x, by_y, by_z].as_flattened().iter().copied().fold(0.0, f64::max);
    let ((one, _, one_slope), (two, _, two_slope)) = (honest.solved(&from.x), honest.solved(&to.x));
    let [l_y, l_z, l_phi] = [(&one.y, &two.y), (&one.z, &two.z), (&one_slope, &two_slope)]
        .map(|(one, two)| distance(one, two) / lengths[0]);
    let [x, y, z] = honest.spread(from);
    [1.0 / by_y[1], by_y[1], by_z[0], by_y[0], by_y[2], l_y, l_z, l_phi, ell, x, y, z]
}

fn assert_exact<P: Problem>(problem: &P, constants_from: impl Fn(&Point<f64>) -> Constants) {
    let (mut honest, rng) = (Honest::of(problem), &mut ChaCha8Rng::seed_from_u64(0));
    let (c, dimension) = (constants_from(&problem.start()), problem.start().x.len());
    let mut steepest = [0.0f64; 12];
    for _ in 0..100 {
        let [from, to] = [(); 2].map(|()| random_point(rng, dimension));
        assert_hypotheses(&mut honest, &c, &from, &to.x);
        let found = slopes(&mut honest, &from, &to);
        steepest.iter_mut().zip(found).for_each(|(most, found)| *most = most.max(found));
    }
    let stated = [1.0 / c.mu, c.L, c.L_xy, c.M_x, c.M_z, c.L_y, c.L_z, c.L_phi, c.ell.unwrap()];
    for (index, stated) in stated.into_iter().chain(array(c.zeta)).enumerate() {
        let found = steepest[index];
        assert!(found <= stated + SLACK && found >= 0.99 * stated, "{index}: {found}, {c:?}");
    }

    let mut x = vec![0.0; dimension];
    for _ in 0..200 {
        x = plus(&x, -1.0 / c.L_phi, &honest.solved(&x).2);
    }
    let (_, least, _) = honest.solved(&x);
    for _ in 0..10 {
        let start = random_point(rng, dimension);
        let (c, (best, value, _)) = (constants_from(&start), honest.solved(&start.x));
        let found = [value - least, distance(&start.y, &best.y), distance(&start.z, &best.z)];
        assert_abs_diff_eq!([c.gap, c.a0, c.b0][..], found[..], epsilon = SLACK);
        let first = honest.mean(&start).1.map(|direction| norm(&direction));
        assert_abs_diff_eq!(array(c.d0.unwrap())[..], first[..], epsilon = SLACK);
    }
}

#[test]
fn the_quadratics_constants_hold_and_are_attained() {
    for (n, f, dimension, seed) in [(5, 2, 1, 0), (4, 0, 2, 1), (7, 2, 2, 2), (3, 1, 2, 3)] {
        let problem = Quadratic::new(n, f, dimension, Heterogeneity::new(0.7, 1.9), seed).unwrap();
        assert_exact(&problem, |start| problem.constants_from(start).unwrap());
        let from_start = problem.constants_from(&problem.start()).unwrap();
        assert_eq!(problem.constants().unwrap(), from_start);
    }
}

#[test]
fn each_scenarios_constants_hold_and_are_attained() {
    for (form, f) in [Form::OneSided, Form::Symmetric].into_iter().flat_map(|f| [(f, 0), (f, 2)]) {
        let instance = LowerBound::new(form, 7, f, Heterogeneity::new(0.4, 1.1)).unwrap();
        for instance in [instance, instance.huber()] {
            let own = instance.scenarios().map(|scenario| {
                assert_exact(&scenario, |start| scenario.constants_from(start).unwrap());
                scenario.constants_from(&scenario.start()).unwrap()
            });
            let varying = |c: Constants| [[c.gap, c.a0, c.b0], array(c.zeta), array(c.d0.unwrap())];
            let [both, one, two] =
                [instance.constants().unwrap(), own[0], own[1]].map(|c| varying(c).concat());
            assert!((0..9).all(|index| both[index] == one[index].max(two[index])), "{both:?}");
        }
    }
}

#[test]
fn the_papers_assumptions_give_constants_that_hold() {
    let (zeta, rng) = (Xyz { x: 0.3, y: 0.5, z: 0.4 }, &mut ChaCha8Rng::seed_from_u64(0));
    let problem = Hardest { n: 7, f: 2, mu: 1.0, couplings: [0.8, 0.0, 0.0], zeta, first_x: 1.0 };
    // Here ∇_y f is constant. Each client's is below 2, and the Hessians of g have a norm below 2.
    let c = Constants::from_assumptions(1.0, 1.0, 2.0, 2.0, 0.5, 0.5, 0.0).unwrap();
    for _ in 0..50 {
        let [from, to] = [(); 2].map(|()| random_point(rng, 1));
        assert_hypotheses(&mut Honest::of(&problem), &c, &from, &to.x);
    }

    // With L_g/μ_g = 4/3, the root of 1 + L_y² is 5/3.
    let c = Constants::from_assumptions(1.5, 3.0, 2.0, 1.125, 0.5, 2.0, 4.0).unwrap();
    let found = [c.mu, c.L, c.L_xy, c.M_x, c.M_z, c.L_y, c.L_z, c.L_phi, c.radius, c.ell.unwrap()];
    let expected = [1.5, 2.0, 2.0, 4.5, 4.5, 4.0 / 3.0, 5.0, 17.5, 0.75, 4.5];
    assert_abs_diff_eq!(found[..], expected[..], epsilon = 1e-12);
    assert_eq!((array(c.zeta), array(c.sigma)), ([2.0; 3], [5.0, 4.0, 5.0]));
}
