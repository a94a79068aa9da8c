//! Virtual time, and AFBO on stored replies.

use std::sync::{Arc, Mutex};

use byzopt_fed::{
    Attack, Batch, Lower, Oracle, OracleError, Settings, Simulation, Status, Timing, Upper,
};

use crate::problems::{Scalar, clients, constants};
use crate::{assert_close, scalars, settings, simulate, start};

const CURVATURES: [f64; 7] = [1.0, 2.0, 3.0, 2.5, 1.5, 2.0, 1.0];

fn timed(solver: &str, tolerated: usize, change: impl FnOnce(&mut Timing)) -> Settings {
    let mut settings = settings(solver, tolerated);
    (settings.timing.median, settings.timing.stragglers) = (1.0, 2);
    change(&mut settings.timing);
    settings
}

fn after(rounds: u64, settings: &Settings) -> Simulation<f64, Scalar> {
    let mut run = simulate(clients(&CURVATURES, 0.5), "cwtm", settings);
    assert_eq!(run.run(rounds).unwrap(), Status::Finished);
    run
}

#[test]
fn without_delay_or_staleness_afbo_is_the_synchronous_solver() {
    let expected = scalars(after(40, &settings("bilantine(inner=2)", 1)).server().point());
    let afbo = |change: fn(&mut Timing)| {
        scalars(after(40, &timed("afbo(inner=2)", 1, change)).server().point())
    };
    assert_close(&afbo(|timing| timing.median = 0.0), &expected, 1e-12);
    let bounded = afbo(|timing| (timing.outer_staleness, timing.inner_staleness) = (0, 0));
    assert_close(&bounded, &expected, 1e-12);
    assert_close(&afbo(|timing| timing.quorum = Some(7)), &expected, 1e-12);
    assert!((afbo(|_| ())[0] - expected[0]).abs() > 1e-4);

    let [adbo, sdbo] = ["adbo", "sdbo"]
        .map(|solver| after(40, &timed(solver, 1, |timing| timing.outer_staleness = 0)));
    assert_eq!((adbo.server().point(), adbo.time()), (sdbo.server().point(), sdbo.time()));
}

#[test]
fn a_synchronous_solver_waits_for_the_slowest_and_keeps_its_bits() {
    // The exchanges of a round, those for x, and the batches.
    let rounds = [
        ("br-fedbi", [1.0, 1.0, 2.0]),
        ("bilantine", [8.0, 1.0, 9.0]),
        ("fednest", [10.0, 2.0, 25.0]),
        ("sdbo(every=1)", [11.0, 1.0, 11.0]),
        ("prometheus(period=1,refresh=3)", [1.0, 1.0, 21.0]),
    ];
    for (solver, [exchanges, outer, batches]) in rounds {
        let run = after(3, &timed(solver, 1, |timing| (timing.sigma, timing.compute) = (0.0, 0.5)));
        assert_eq!(run.time(), 3.0 * 5.0 * (exchanges + 0.5 * batches), "{solver}");
        assert_eq!(run.cost().samples as f64, 3.0 * 7.0 * batches, "{solver}");
        assert_eq!(run.server().state(), after(3, &settings(solver, 1)).server().state());
        let run = after(3, &timed(solver, 1, |timing| (timing.sigma, timing.inner) = (0.0, false)));
        assert_eq!(run.time(), 3.0 * 5.0 * outer, "{solver}");
    }
}

#[test]
fn delays_are_log_normal() {
    let settings = timed("br-fedbi", 0, |timing| (timing.median, timing.stragglers) = (3.0, 0));
    let mut run = simulate(constants(&[[0.0; 3]]), "mean", &settings);
    let mut sums = [0.0; 2];
    for _ in 0..10_000 {
        let before = run.time();
        run.run(1).unwrap();
        let normal = ((run.time() - before) / 3.0).ln();
        sums = [sums[0] + normal / 1e4, sums[1] + normal * normal / 1e4];
    }
    assert_close(&sums, &[0.0, 1.0], 0.05);
}

/// With steps of 1, y falls by 1 in each of its steps and x by 1 in each round, whatever is stored:
/// the rule follows a client that sends constants. A witness sends the point that it was
/// asked at, so its slot shows its age.
struct Witness(bool);

impl Oracle<f64> for Witness {
    fn lower(&mut self, _: &[f64], y: &[f64], _: &Batch, out: Lower<f64>) -> Loss {
        out.gradient.into_iter().for_each(|out| out[0] = if self.0 { y[0] } else { 1.0 });
        out.hessian_product.into_iter().chain(out.cross_product).for_each(|out| out[0] = 0.0);
        Ok(0.0)
    }

    fn upper(&mut self, x: &[f64], _: &[f64], _: &Batch, out: Upper<f64>) -> Loss {
        out.gradient_x.into_iter().for_each(|out| out[0] = if self.0 { x[0] } else { 1.0 });
        out.gradient_y.into_iter().for_each(|out| out[0] = 0.0);
        Ok(0.0)
    }
}

type Loss = Result<f64, OracleError>;

/// A rule that records the first client's row, and outputs the last one's.
#[derive(Clone)]
struct Recorder(Arc<Mutex<Vec<f64>>>);

impl byzopt::Rule<f64> for Recorder {
    fn combine(
        &mut self,
        rows: &byzopt::Rows<f64>,
        _: &byzopt::Context,
        out: &mut [f64],
    ) -> Result<(), byzopt::Error> {
        self.0.lock().unwrap().extend(rows.row(0));
        out[0] = rows.row(rows.n() - 1).sum();
        Ok(())
    }
}

/// The ages of a straggler's slots for y, in steps of y, and for x, in rounds.
fn ages(rounds: usize, change: impl FnOnce(&mut Timing)) -> [Vec<f64>; 2] {
    let (mut settings, seen) = (timed("afl(inner=3)", 0, change), Arc::default());
    settings.step = byzopt_fed::Xyz::all(1.0);
    let (oracles, rule) = ([true, false, false, false].map(Witness), Recorder(Arc::clone(&seen)));
    let rule = byzopt::Aggregator::custom(rule);
    Simulation::new(oracles.into(), start(1), rule, &settings).unwrap().run(rounds as u64).unwrap();
    let (seen, mut ages) = (seen.lock().unwrap(), [Vec::new(), Vec::new()]);
    for (round, seen) in (0..).zip(seen.chunks(4)) {
        ages[0].extend((3 * round..).zip(&seen[..3]).map(|(step, y)| y + f64::from(step)));
        ages[1].push(seen[3] - 4.0 + f64::from(round));
    }
    ages
}

#[test]
fn staleness_reaches_its_bounds_and_never_passes_them() {
    // A bound of τ rounds also holds y's replies to 3τ + 2 of its steps.
    for (outer, inner, expected) in
        [(4, 7, [7, 4]), (3, 0, [0, 3]), (1, 100, [5, 1]), (0, 1, [1, 0])]
    {
        let oldest = ages(400, |timing| {
            (timing.outer_staleness, timing.inner_staleness) = (outer, inner);
            (timing.stragglers, timing.quorum) = (1, Some(1));
        });
        let oldest = oldest.map(|ages| ages.into_iter().fold(0.0, f64::max));
        // Waiting for every step of y leaves no job under way for long.
        let is_reached = inner == 0 || oldest == expected.map(f64::from);
        assert!(
            is_reached && oldest[0] <= expected[0].into() && oldest[1] <= expected[1].into(),
            "{oldest:?}"
        );
    }
}

#[test]
fn a_schedule_without_chance_is_the_one_worked_by_hand() {
    // Three clients take 1 and the straggler 2.5, for x only. Round 0 waits for all, until 2.5.
    // The straggler takes up round 1 and is back at 5, in round 3, whose request it then takes up.
    // That reply comes at 7.5, with the quorum of round 5, so its next request is that of round 6.
    let change = |timing: &mut Timing| {
        (timing.sigma, timing.stragglers, timing.slowdown, timing.inner) = (0.0, 1, 2.5, false);
    };
    let [inner, outer] = ages(9, change);
    assert_eq!(outer, [0.0, 1.0, 2.0, 2.0, 3.0, 2.0, 3.0, 4.0, 2.0]);
    assert!(inner.iter().all(|&age| age == 0.0));
}

#[test]
fn stragglers_slow_afbo_less_than_its_synchronous_form() {
    let [afbo, synchronous] = ["afbo", "bilantine"].map(|solver| {
        [0, 2].map(|count| after(200, &timed(solver, 1, |timing| timing.stragglers = count)).time())
    });
    assert!(afbo[1] < 2.0 * afbo[0] && synchronous[1] > 2.5 * synchronous[0]);
    assert!(afbo[0] < synchronous[0] / 3.0, "{afbo:?} {synchronous:?}");
}

#[test]
fn each_client_takes_its_own_number_of_local_steps() {
    let mut settings = settings("afl(terms=0,local=9,step=0.25)", 0);
    settings.timing.local_steps = vec![1, 3];
    let mut run = simulate(clients(&[2.0; 3], 0.0), "mean", &settings);
    run.run(1).unwrap();
    // From x = 4 and y = 0 the gradients 2y − x along local steps are −4, −2 and −1.
    assert_close(&run.server().point().y, &[0.1 * (4.0 + 7.0 / 3.0 + 4.0) / 3.0], 1e-15);
    assert_eq!(run.cost().samples, (1 + 3 + 1) + 3 * 2);
}

#[test]
fn a_robust_rule_holds_over_the_stored_replies() {
    // Honest clients agree, so no attack may leave a trace once their replies are all alike.
    for attack in Attack::all().into_iter().chain(["ipm(eta=search)".parse().unwrap()]) {
        let mut settings = timed("afbo(terms=2)", 2, |_| ());
        settings.step.z = 0.3;
        let run = simulate(clients(&[2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 1.0], 0.0), "cwtm", &settings);
        let mut run = run.attacked(attack, [5, 6]).unwrap();
        assert_eq!(run.run(1500).unwrap(), Status::Finished, "{attack}");
        assert!((run.server().point().x[0] - 2.0).abs() < 1e-6, "{attack}");
    }
}

#[test]
fn a_timing_out_of_range_is_named() {
    type Change = fn(&mut Timing);
    let changes: [(Change, &str); 5] = [
        (|timing| timing.median = f64::NAN, "the median delay"),
        (|timing| timing.sigma = 11.0, "from 0 to 10"),
        (|timing| timing.stragglers = 8, "at most 7"),
        (|timing| timing.quorum = Some(0), "from 1 to 7"),
        (|timing| timing.local_steps = vec![2, 0], "local steps"),
    ];
    for (change, cause) in changes {
        let (oracles, rule) = (clients(&CURVATURES, 0.0), "mean".parse().unwrap());
        let refusal = Simulation::new(oracles, start(1), rule, &timed("afbo", 0, change));
        assert!(refusal.unwrap_err().to_string().contains(cause), "{cause}");
    }
}
