//! The bounds of Bounds.v are those that the library certifies.

use byzopt::Aggregator;
use byzopt_fed::{Settings, Xyz};
use byzopt_proofs::convergence::{Constants, bound, residual_bound};
use byzopt_proofs::instances::{Form, Heterogeneity, LowerBound};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{assert_near, evaluate, float};

/// The fields of Coq's record, in its order.
fn fields(c: &Constants) -> [f64; 8] {
    [c.mu, c.L, c.L_xy, c.M_x, c.M_z, c.L_y, c.L_z, c.L_phi]
}

fn record(constants: &Constants) -> String {
    format!("(Build_constants _ {})", fields(constants).map(float).join(" "))
}

fn by_part(Xyz { x, y, z }: Xyz<f64>) -> String {
    format!("(by_part {})", [x, y, z].map(float).join(" "))
}

fn three(rng: &mut ChaCha8Rng) -> Xyz<f64> {
    let [x, y, z] = [(); 3].map(|()| rng.random_range(0.0..2.0));
    Xyz { x, y, z }
}

fn drawn_constants(rng: &mut ChaCha8Rng) -> Constants {
    let mut c = Constants::unset();
    [c.mu, c.L, c.L_xy, c.M_x, c.M_z, c.L_y, c.L_z, c.L_phi, c.gap, c.a0, c.b0] =
        [(); 11].map(|()| rng.random_range(0.1..2.0));
    (c.L, c.zeta, c.sigma) = (c.L + c.mu, three(rng), three(rng));
    let first = three(rng);
    (c.ell, c.d0) = (Some(rng.random_range(0.1..2.0)), rng.random_bool(0.5).then_some(first));
    c
}

/// A rule, n, f and κ.
fn drawn_rule(rng: &mut ChaCha8Rng) -> (Aggregator<f64>, usize, usize, f64) {
    let (name, n) = (["cwtm", "gm", "nnm+cwmed"][rng.random_range(0..3)], rng.random_range(1..40));
    let (rule, f): (Aggregator<f64>, _) =
        (name.parse().unwrap(), rng.random_range(0..=(n - 1) / 2));
    let kappa = rule.guarantee(n, f).unwrap().kappa().unwrap();
    (rule, n, f, kappa)
}

/// A term for Coq's room, feedback and bound, and the library's bound unless it refuses the steps.
fn drawn_run(solver: &str, rng: &mut ChaCha8Rng) -> (String, Option<f64>) {
    let (c, (rule, n, f, kappa)) = (drawn_constants(rng), drawn_rule(rng));
    let [batch, refresh] = [8, 100].map(|most| rng.random_range(1..most));
    let [beta, chance] = [(); 2].map(|()| rng.random_range(0.01..1.0));
    // Steps over several decades fall on both sides of the conditions.
    let [x, y, z] = [-14.0, -7.0, -7.0].map(|least| f64::exp(rng.random_range(least..0.0)));
    let inner = 2.0 / (c.mu + c.L);
    let step = Xyz { x, y: y * inner, z: if solver == "br-fedbi" { z * inner } else { y * inner } };
    let rounds = rng.random_range(1..100_000);
    let page = format!("{solver}(refresh={refresh},p={chance})");
    let name = if solver == "br-fedbip" { &page } else { solver };
    let mut settings = Settings::new(name.parse().unwrap(), step);
    (settings.tolerated, settings.batch, settings.momentum) = (f, batch, Xyz::all(beta));
    let total = bound(&c, &rule, n, f, &settings, rounds).ok().map(|bound| bound.total);

    let away = Xyz { x: c.gap, y: c.a0, z: c.b0 };
    let [eta, away, zeta, sigma] = [step, away, c.zeta, c.sigma].map(by_part);
    let first = c.d0.map_or(format!("(first_directions c {away})"), by_part);
    let [h, batch, refresh, rounds] = [n - f, batch, refresh, rounds as usize].map(|k| k as f64);
    let [kappa, h, batch, refresh, rounds, beta, chance, ell] =
        [kappa, h, batch, refresh, rounds, beta, chance, c.ell.unwrap()].map(float);
    let (c, noise) = (record(&c), format!("{kappa} {h} {zeta} {sigma}"));
    let lagged = |tau: String, error: String| {
        format!(
            "let c := {c} in let eta := {eta} in let tau := {tau} in \
             [room c eta (lagged_drift c eta tau); feedback c eta tau; \
             lagged_bound c eta {away} {rounds} tau ({error})]"
        )
    };
    let term = match solver {
        "br-fedbi" => format!(
            "let c := {c} in let eta := {eta} in [room c eta (drift c eta); 0%float; \
             plain_bound c eta {away} {rounds} (sampled_error {noise} {batch})]"
        ),
        "br-fedbim" => lagged(
            format!("momentum_lag {ell} {beta}"),
            format!("momentum_error {noise} {batch} {beta} {rounds} {first}"),
        ),
        _ => lagged(
            format!("page_lag {kappa} {h} {ell} {chance} {batch}"),
            format!("sampled_error {noise} {refresh}"),
        ),
    };
    (term, total)
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_same_steps_are_certified_with_the_same_bound() {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    for (solver, name) in [("br-fedbi", "Plain"), ("br-fedbim", "Averaged"), ("br-fedbip", "Paged")]
    {
        let (cases, mut certified) = ((0..150).map(|_| drawn_run(solver, rng)).collect(), 0);
        for (term, coq, rust) in evaluate::<f64, _>(&format!("{name}Bounds"), cases) {
            let [room, feedback, total] = coq[..] else { panic!("{term}: {coq:?}") };
            assert_eq!(rust.is_some(), room > 0.0 && feedback < 1.0, "{term}: {coq:?}, {rust:?}");
            if let Some(rust) = rust {
                assert!((rust / total - 1.0).abs() < 1e-10, "{term}\n Coq: {total}\nRust: {rust}");
                certified += 1;
            }
        }
        assert!((15..135).contains(&certified), "{solver}: {certified} of 150 are certified");
    }
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_residual_bound_is_the_same() {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    let case = |_| {
        let (mut c, (rule, n, f, kappa), norms) =
            (drawn_constants(rng), drawn_rule(rng), three(rng));
        c.sigma = Xyz::all(0.0);
        let rust = [norms, Xyz::all(0.0)].map(|at| residual_bound(&c, &rule, n, f, at).unwrap());
        let (c, kappa, zeta, norms) = (record(&c), float(kappa), by_part(c.zeta), by_part(norms));
        let term = format!(
            "[Arithmetic.square (Bounds.weighted {c} (fun p => {norms} p + PrimFloat.sqrt {kappa} * \
             {zeta} p)%float); error_floor {c} {kappa} {zeta}]"
        );
        (term, rust.to_vec())
    };
    assert_near("Residuals", (0..20).map(case).collect(), 1e-12);
}

#[test]
#[ignore = "needs Coq: run .ci/coq"]
fn the_instances_have_the_same_constants() {
    let case = |form: Form| {
        let instance = LowerBound::new(form, 7, 2, Heterogeneity::new(0.5, 1.5)).unwrap();
        let rust = [instance, instance.huber()].map(|one| fields(&one.constants().unwrap()));
        let term = format!(
            "let c : constants float := instance_constants {form:?} in \
             let all := [Bounds.mu c; l_yy c; l_xy c; m_x c; m_z c; l_y c; l_z c; l_phi c] in all ++ all"
        );
        (term, rust.concat())
    };
    assert_near("InstanceConstants", [Form::OneSided, Form::Symmetric].map(case).into(), 0.0);
}
