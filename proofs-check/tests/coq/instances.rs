//! The instances of Instances.v are those of `LowerBound`.

use byzopt_fed::{Batch, Lower, Oracle, Upper};
use byzopt_proofs::instances::{Form, Heterogeneity, LowerBound, Problem};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{assert_near, float};

const FIELDS: &str = "[upper c x y; upper_x c x y; upper_y c x y; \
    lower c x y; lower_y c x y; lower_xy c x y; lower_yy c x y]";

/// The values of [`FIELDS`].
fn fields(mut oracle: impl Oracle<f64>, x: f64, y: f64) -> [f64; 7] {
    let ([mut f_x, mut f_y, mut g_y, mut g_xy, mut g_yy], batch) = ([[0.0]; 5], Batch::new(0, 1));
    let (mut upper, mut lower) = (Upper::default(), Lower::default());
    (upper.gradient_x, upper.gradient_y) = (Some(&mut f_x[..]), Some(&mut f_y[..]));
    (lower.gradient, lower.direction) = (Some(&mut g_y[..]), &[1.0][..]);
    (lower.cross_product, lower.hessian_product) = (Some(&mut g_xy[..]), Some(&mut g_yy[..]));
    let f = oracle.upper(&[x], &[y], &batch, upper).unwrap();
    let g = oracle.lower(&[x], &[y], &batch, lower).unwrap();
    [f, f_x[0], f_y[0], g, g_y[0], g_xy[0], g_yy[0]]
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_instances_have_the_same_clients_and_bounds() {
    let (mut rng, mut cases) = (ChaCha8Rng::seed_from_u64(0), Vec::new());
    for (n, f) in [(3, 1), (4, 1), (5, 2), (7, 2), (10, 3), (11, 1)] {
        for (form, is_huber) in
            [Form::OneSided, Form::Symmetric].into_iter().flat_map(|f| [(f, false), (f, true)])
        {
            // B ≤ 0.7 keeps every size below its breakdown point.
            let [zeta_f, b_f, zeta_g, b_g] = [2.0, 0.7, 2.0, 0.7].map(|b| rng.random_range(0.0..b));
            let [x, y] = [(); 2].map(|()| rng.random_range(-6.0..6.0));
            let given = Heterogeneity::new(zeta_f, zeta_g).growing(b_f, b_g);
            let instance = LowerBound::new(form, n, f, given).unwrap();
            let instance = if is_huber { instance.huber() } else { instance };

            let mut values = vec![instance.bound()];
            for scenario in instance.scenarios() {
                values.extend(scenario.hypergradient(&[x]));
                let honest = (0..n).filter(|i| !scenario.attackers().contains(i));
                values.extend(honest.map(|i| i as f64));
                values.extend(scenario.oracles().into_iter().flat_map(|c| fields(c, x, y)));
            }

            let given = format!("{n} {f} {}", [zeta_f, b_f, zeta_g, b_g].map(float).join(" "));
            let radius =
                if is_huber { format!("Some (huber_radius {given})") } else { "None".into() };
            let (x, y, problem) = (float(x), float(y), format!("{form:?} {given} ({radius})"));
            let term = format!(
                "let x := {x} in let y := {y} in least_error {form:?} {given} :: flat_map (fun s => \
                 hypergradient {problem} s x :: map Arithmetic.count (honest_in {n} {f} s) ++ \
                 flat_map (fun c => {FIELDS}) (map (instance {problem}) (seq 0 {n}))) [true; false]"
            );
            cases.push((term, values));
        }
    }
    assert_near("Clients", cases, 1e-12);
}
