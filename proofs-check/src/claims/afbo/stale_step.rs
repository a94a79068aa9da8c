use num_rational::BigRational;

use crate::claims::helpers::scalar_problem::{UNIT, delayed_descent, outer_only, path, start};
use crate::claims::types::{AtMost, Claim, Evidence, Exceeds, Fallible, Trial, Verdict};
use crate::rational::{fraction, whole};

pub(super) const CLAIM: Claim = Claim {
    id: "afbo-stale-step",
    title: "AFBO: a stale step is a fresh one on average",
    statement: "A.4 replaces the mean of the stored hypergradients by the one at the current \
        point. Without noise or inner error it concludes that Φ changes by at most (Lη² − η)‖∇Φ‖² \
        + Lη²D(3τ + 12/m)/m, where D bounds their squares. We have only the paper's appendix, so \
        this form of its Lemma 1 is inferred from that proof. Both are false: the error of a stale \
        gradient does not shrink with the number of clients m. What holds is that it is at most L \
        times the path of x over the last τ rounds. The 12/m comes from Proposition 1, whose last \
        step drops a factor m, but the bound fails with 12 too.",
    method: "On Φ = x²/2 with m = 10,000 equal clients, η = 1/2 and every gradient one round old, in \
        rationals: x goes 1, 1/2, 0, −1/4. `afbo` itself runs 200 rounds on that Φ without noise, \
        with 18 clients, τ = 10 and η = 1/5. Φ rises in some of them, and each step's error is \
        compared with the path.",
    negative_control: "Fresh gradients throughout.",
    verdict: Verdict::Refuted,
    evidence: Evidence::Exact,
    theorems: &[],
    run,
};

/// The change of Φ in the third step, and the bound of A.4 on it, with L = D = τ = 1. The last is
/// that bound with the factor m that Proposition 1 drops.
fn third_step(age: usize) -> [BigRational; 3] {
    let (step, clients, x) = (fraction(1, 2), whole(10_000), delayed_descent(age, 3));
    let bound = |from_proposition_1: BigRational| {
        let delay = step.pow(2) * (whole(3) + from_proposition_1) / &clients;
        (step.pow(2) - &step) * x[2].pow(2) + delay
    };
    [(x[3].pow(2) - x[2].pow(2)) / whole(2), bound(whole(12) / &clients), bound(whole(12))]
}

fn run(trial: &mut Trial) -> Fallible {
    const STEP: f64 = 0.2;
    let ([change, bound, mended], staleness) = (third_step(trial.pick(1, 0)), trial.pick(10, 0));
    let settings = outer_only(STEP, staleness as u64, 1, trial.seed)?;
    let x = path(start(vec![UNIT; 18], (1.0, 0.0), &settings)?, 200)?;
    let rises = x.windows(2).filter(|pair| pair[1].abs() > pair[0].abs()).count();
    let share = |round: usize| {
        let recent = x[round.saturating_sub(staleness)..=round].windows(2);
        let error = (x[round] - x[round + 1]) / STEP - x[round];
        error.abs() / recent.map(|pair| (pair[1] - pair[0]).abs()).sum::<f64>()
    };
    let worst = (1..200).map(share).fold(0.0, f64::max);
    trial.expect("change of Φ in the third step", &change, Exceeds, &bound);
    trial.expect("the same, with 12 for 12/m", &change, Exceeds, &mended);
    trial.expect("rounds of `afbo` in which Φ rises", rises as f64, Exceeds, 0.0);
    trial.expect("error of its step over the recent path", worst, AtMost, 1.0 + 1e-9);
    trial.witness("Φ = x²/2, m = 10,000, η = 1/2, every gradient one round old");
    Ok(())
}
