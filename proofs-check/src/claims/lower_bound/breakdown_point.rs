use byzopt::Rows;
use byzopt_fed::{Settings, Xyz};

use crate::claims::helpers::lower_bound_checks::{Declared, declared_assumptions, min_max_error};
use crate::claims::helpers::statistics::max_or_nan;
use crate::claims::types::{AtLeast, AtMost, Claim, Evidence, Fallible, Trial, Verdict};
use crate::instances::{Form, Heterogeneity, LowerBound, Problem, Scenario};

pub(super) const CLAIM: Claim = Claim {
    id: "breakdown-point",
    title: "BR-FedBi attains the breakdown point 1/(2+B²)",
    statement: "Under Assumption 8, without noise, BR-FedBi with a κ-robust rule keeps the mean of \
        ‖∇Φ‖² over its rounds below an explicit bound, against any attack, if κB_f² < 1 and κB_g² \
        < 1. For `cwtm` that is δ < min(1/(2 + B_f²), 1/(2 + B_g²)), the breakdown point of Remark \
        1. It assumes a finite radius for z, short enough steps, and the \
        [inequalities](dissimilarity.md#what-it-assumes) that stand for Assumptions 1 and 2; the \
        repaired instances meet them. At or past the breakdown point of a level with ζ > 0, and \
        for δ < ½, every algorithm can be made to err by any amount, on problems whose C_f and \
        1/μ_g may grow with it.",
    method: "`br-fedbi` runs 2000 rounds with `cwtm` and the theorem's steps, on the symmetric \
        instance in its Huber form, under the `protocol` and `far` attacks. It has n=25, f=7, ζ=1 \
        and B up to 1.2, where the breakdown point is at B = 1.254. Each round's aggregation \
        errors and the mean of ‖∇Φ‖² are compared with their bounds. The latter is loose. Then the \
        assumptions with B = 1.26 are evaluated on instances that force an error above 10⁶.",
    negative_control: "The bounds and the steps are those of B = 0.",
    verdict: Verdict::Holds,
    evidence: Evidence::Sampled,
    theorems: &[
        "dissimilar_converges",
        "cwtm_condition",
        "breakdown_point_attained",
        "instances_meet_dissimilar_hypotheses",
        "past_breakdown_every_error_forced",
    ],
    run,
};

const N: usize = 25;
const F: usize = 7;
/// The κ of `cwtm`. The breakdown point is at κB² = 1, or B = 1.254.
const KAPPA: f64 = F as f64 / (N - 2 * F) as f64;
const ROUNDS: usize = 2000;

/// What `dissimilar_converges` gives on the symmetric instance in its Huber form. There
/// μ = L = L_xy = L_y = L_z = k_y = k_z = 1 and L_Φ = 2, and the mean Hessians are 1.
struct Promise {
    settings: Settings,
    /// In each round, the aggregate d and the honest mean D of a variable have
    /// ‖d − D‖² ≤ ε² + (1 − R)‖D‖². These are ε and R for x, y and z.
    epsilon: [f64; 3],
    retained: [f64; 3],
    /// The bound on the mean of ‖∇Φ‖² over the rounds.
    error: f64,
}

impl Promise {
    /// `gap` is the root of the instance's lower bound.
    fn new(given: Heterogeneity, gap: f64) -> Fallible<Self> {
        let (Heterogeneity { zeta_f, zeta_g, b_f, b_g }, rounds) = (given, ROUNDS as f64);
        // The radius is the largest |z*|. It also bounds the mean of ∇_y f, and B_f times it the
        // deviation of ∇_y f.
        let radius = (1.0 + 1.5 * gap) / 2.0;
        let from_hessians = radius * zeta_g.hypot(b_g);
        let retained = [1.0 - KAPPA.sqrt() * b_f, 1.0 - KAPPA * b_g * b_g, 1.0];
        let of_x = (zeta_f + 2.0 * b_f * radius + from_hessians) / retained[0].sqrt();
        let epsilon =
            [of_x, zeta_g, b_f * radius + from_hessians].map(|spread| KAPPA.sqrt() * spread);

        // With η_y = ½ and η_z = 1, this step of x has L_Φ η_x + 2γ = ½.
        let step_x = 0.25 / (2.0 + 5.0 / retained[1]);
        let mut settings = Settings::new("br-fedbi".parse()?, Xyz { x: step_x, y: 0.5, z: 1.0 });
        (settings.tolerated, settings.radius) = (F, radius);

        // Bounds on how far the start x = 1, y = z = 0 is from the optima of Φ and of g.
        let (upper_gap, lower_gap) = ((2.0 + gap).powi(2) / 4.0, (1.0 + gap).powi(2) / 2.0);
        let bias = epsilon[0]
            + (epsilon[1] + (4.0 * lower_gap / rounds).sqrt()) / retained[1].sqrt()
            + (epsilon[2] + radius / rounds.sqrt());
        let error = (2.0 * upper_gap / (step_x * rounds) + 2.0 * bias * bias) / retained[0];
        Ok(Self { settings, epsilon, retained, error })
    }

    /// Runs BR-FedBi. It gives the largest share of its bound that each variable's ‖d − D‖² took,
    /// and then the share that the mean of ‖∇Φ‖² took.
    fn shares(&self, scenario: Scenario, attack: &str) -> Fallible<[f64; 4]> {
        let mut run = scenario.simulate(&"cwtm".parse()?, attack.parse()?, &self.settings)?;
        let (mut shares, attackers) = ([0.0; 4], scenario.attackers());
        for _ in 0..ROUNDS {
            shares[3] += scenario.error(&run.server().point().x) / (self.error * ROUNDS as f64);
            run.run(1)?;
            let messages = run.messages();
            // A coordinate-wise rule gives the same for the whole message as for its blocks.
            let aggregate = byzopt::aggregate(&Rows::from_slices(messages)?, "cwtm", F)?;
            for block in 0..3 {
                let honest = (0..N).filter(|client| !attackers.contains(client));
                let mean =
                    honest.map(|client| messages[client][block]).sum::<f64>() / (N - F) as f64;
                let allowed =
                    self.epsilon[block].powi(2) + (1.0 - self.retained[block]) * mean * mean;
                shares[block] =
                    max_or_nan(shares[block], (aggregate[block] - mean).powi(2) / allowed);
            }
        }
        Ok(shares)
    }
}

fn run(trial: &mut Trial) -> Fallible {
    let instance = |b_f, b_g| -> Fallible<LowerBound> {
        let given = Heterogeneity::new(1.0, 1.0).growing(b_f, b_g);
        Ok(LowerBound::new(Form::Symmetric, N, F, given)?.huber())
    };

    let mut worst = [0.0; 4];
    for (b_f, b_g) in [(0.5, 0.5), (1.2, 0.0), (0.0, 1.2), (1.2, 1.2)] {
        let instance = instance(b_f, b_g)?;
        let given = trial.pick(instance.heterogeneity, Heterogeneity::new(1.0, 1.0));
        let promise = Promise::new(given, instance.bound().sqrt())?;
        for (scenario, attack) in instance.scenarios().into_iter().zip(["protocol", "far"]) {
            let shares = promise.shares(scenario, attack)?;
            worst = std::array::from_fn(|index| max_or_nan(worst[index], shares[index]));
        }
    }
    for (name, share) in ["x", "y", "z"].into_iter().zip(worst) {
        let what = format!("aggregation error of {name} over its bound, in the worst round");
        trial.expect(&what, share, AtMost, 1.0 + 1e-9);
    }
    trial.expect("mean of ‖∇Φ‖² over its bound, in the worst run", worst[3], AtMost, 1.0);

    // An instance just below the breakdown point also meets Assumption 8 with a B that is past it.
    let (below, past, mut problems) = (((1.0 - 1e-7) / KAPPA).sqrt(), 1.26, Vec::new());
    for (name, [upper, lower]) in [("B_f", [1.0, 0.0]), ("B_g", [0.0, 1.0])] {
        let instance = instance(upper * below, lower * below)?;
        let given = instance.heterogeneity.growing(upper * past, lower * past);
        problems.extend(Declared::scenarios(&instance, 1.0, given));
        let what = format!("an error that {name} = {past} forces");
        trial.expect(&what, min_max_error(&instance)?, AtLeast, 1e6);
    }
    declared_assumptions(trial, problems, &mut trial.rng())
}
