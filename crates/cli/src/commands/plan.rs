//! `byzopt plan`: step sizes with a certified error.

use byzopt::{Aggregator, RuleSpec};
use byzopt_fed::{Attack, Settings, Solver, Xyz};
use byzopt_proofs::convergence::{Bound, Constants, bound, plan_for};
use byzopt_proofs::instances::{Heterogeneity, LowerBound, Problem};
use clap::{ArgGroup, Args};
use serde_json::json;

use super::arguments::examples;
use super::bound::Instance;
use super::constants;
use crate::console;
use crate::outcome::{Outcome, Result};
use crate::table::{Table, figure};

/// The limits of `--run`: the clients, and their replies in all rounds.
const MOST_CLIENTS: u32 = 10_000;
const MOST_REPLIES: u64 = 1_000_000_000;

#[derive(Args)]
#[command(allow_negative_numbers = true)]
#[command(group(ArgGroup::new("problem").required(true).args(["instance", "constants", "assumptions"])))]
#[command(after_help = examples(&[
    "plan --instance symmetric -n 25 -f 7 --zeta-f 1 --zeta-g 1 --rule cwtm --rounds 600 --run",
    "plan --instance symmetric -n 25 -f 7 --zeta-f 1 --zeta-g 1 --rounds 600 --step 0.25,1,1",
    "plan --assumptions mu_g=1,L_f=1,L_g=2,C_f=1,zeta_f=0.1,zeta_g=0.1,gap=1,a0=1,b0=1 -n 25 -f 7 --rounds 100000",
]))]
pub struct Plan {
    /// The problem is this lower-bound instance
    #[arg(long, requires_all = ["zeta_f", "zeta_g"])]
    instance: Option<Instance>,

    /// The problem has these constants: mu, L, L_xy, M_x, M_z, L_y, L_z, L_phi, zeta, gap, a0, b0,
    /// and optionally radius, sigma, ell, d0. zeta.x and the like set one of three values
    #[arg(long, value_name = "NAME=VALUE,...", value_delimiter = ',')]
    constants: Vec<String>,

    /// The problem meets the paper's assumptions with mu_g, L_f, L_g, C_f, zeta_f, zeta_g and
    /// optionally sigma, and starts at gap, a0, b0
    #[arg(long, value_name = "NAME=VALUE,...", value_delimiter = ',')]
    assumptions: Vec<String>,

    /// Number of clients
    #[arg(short)]
    n: u32,

    /// Number of Byzantine clients
    #[arg(short)]
    f: u32,

    /// Number of rounds
    #[arg(long, value_name = "K")]
    rounds: u64,

    /// The rule
    #[arg(long, default_value = "cwtm")]
    rule: RuleSpec,

    /// The solver: br-fedbi, br-fedbim or br-fedbip
    #[arg(long, default_value = "br-fedbi")]
    solver: Solver,

    /// The batch size
    #[arg(long, value_name = "B", default_value_t = 1)]
    batch: u32,

    /// Certify these step sizes, or one for all three, instead of choosing them
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_steps, allow_hyphen_values = true)]
    step: Option<Xyz<f64>>,

    /// The momentum of br-fedbim that goes with --step [default: 0.9]
    #[arg(long, value_name = "BETA", requires = "step")]
    momentum: Option<f64>,

    #[command(flatten)]
    on_instance: OnInstance,
}

#[derive(Args)]
#[group(conflicts_with_all = ["constants", "assumptions"])]
#[command(next_help_heading = "With --instance")]
struct OnInstance {
    /// Heterogeneity of the upper loss
    #[arg(long, value_name = "ZETA")]
    zeta_f: Option<f64>,

    /// Heterogeneity of the lower loss
    #[arg(long, value_name = "ZETA")]
    zeta_g: Option<f64>,

    /// The noise of one sample
    #[arg(long, default_value_t = 0.0)]
    sigma: f64,

    /// Also run the solver in both scenarios, and show the worse mean error over the rounds
    #[arg(long)]
    run: bool,

    /// The attack of that run
    #[arg(long, default_value = "protocol", requires = "run")]
    attack: Attack,
}

impl Plan {
    pub fn run(self) -> Result<Outcome> {
        let (instance, rule) = (self.instance()?, Aggregator::new(&self.rule));
        let constants = match instance {
            Some(instance) => instance.constants()?,
            None if self.assumptions.is_empty() => constants::given(&self.constants)?,
            None => constants::assumed(&self.assumptions)?,
        };
        let (settings, bound) = self.certified(&constants, &rule)?;
        let lower_bound = instance.map(|instance| instance.bound());
        let run = instance.filter(|_| self.on_instance.run);
        let error = run.map(|instance| self.worse_error(instance, &rule, &settings)).transpose()?;

        let Xyz { x, y, z } = settings.step;
        let momentum = self.has_momentum().then_some(settings.momentum.x);
        let radius = Some(settings.radius).filter(|radius| radius.is_finite());
        // Settings are shown in full, since rounding a step can break its conditions.
        let full = |value: f64| format!("{value:?}");
        let lines = [
            ("step of x, y, z", Some([x, y, z].map(full).join(","))),
            ("momentum", momentum.map(full)),
            ("radius", radius.map(full)),
            ("bound on the mean error", Some(figure(bound.total))),
            ("floor of that bound", Some(figure(bound.floor))),
            ("lower bound", lower_bound.map(figure)),
            ("mean error of the run", error.map(figure)),
        ];
        let table = lines.into_iter().filter_map(|(name, value)| Some(vec![name.into(), value?]));
        let json = json!({
            "step": settings.step,
            "momentum": momentum,
            "radius": radius,
            "bound": bound.total,
            "floor": bound.floor,
            "lower_bound": lower_bound,
            "error": error,
        });
        let is_above = error.is_some_and(|error| error > bound.total * (1.0 + 1e-9));
        let is_noisy = self.on_instance.sigma > 0.0;
        if is_above && is_noisy {
            console::note("with noise the bound is on the expected error; one run may exceed it");
        }
        Ok(Outcome::new(Table(table.collect()), json).failed_if(is_above && !is_noisy))
    }

    fn has_momentum(&self) -> bool {
        self.solver.name() == "br-fedbim"
    }

    fn instance(&self) -> Result<Option<LowerBound>> {
        let OnInstance { zeta_f, zeta_g, sigma, .. } = self.on_instance;
        let (Some(instance), Some(zeta_f), Some(zeta_g)) = (self.instance, zeta_f, zeta_g) else {
            return Ok(None);
        };
        let (n, f, given) = (self.n as usize, self.f as usize, Heterogeneity::new(zeta_f, zeta_g));
        Ok(Some(LowerBound::new(instance.form(), n, f, given)?.noisy(sigma)?))
    }

    /// The planned settings, or else those of the flags, with their bound.
    fn certified(
        &self,
        constants: &Constants,
        rule: &Aggregator<f64>,
    ) -> Result<(Settings, Bound)> {
        let (n, f, batch) = (self.n as usize, self.f as usize, self.batch as usize);
        let Some(step) = self.step else {
            return Ok(plan_for(self.solver, batch, constants, rule, n, f, self.rounds)?);
        };
        if self.momentum.is_some() && !self.has_momentum() {
            return Err(format!("--momentum is for br-fedbim, not for `{}`", self.solver).into());
        }
        let mut settings = Settings::new(self.solver, step);
        (settings.tolerated, settings.radius, settings.batch) = (f, constants.radius, batch);
        settings.momentum = self.momentum.map_or(settings.momentum, Xyz::all);
        let bound = bound(constants, rule, n, f, &settings, self.rounds)?;
        Ok((settings, bound))
    }

    fn worse_error(
        &self,
        instance: LowerBound,
        rule: &Aggregator<f64>,
        settings: &Settings,
    ) -> Result<f64> {
        let (n, rounds, attack) = (self.n, self.rounds, self.on_instance.attack);
        if n > MOST_CLIENTS || rounds.saturating_mul(n.into()) > MOST_REPLIES {
            return Err(format!(
                "--run takes at most {MOST_CLIENTS} clients and {MOST_REPLIES} replies in all, not \
                 {n} clients for {rounds} rounds"
            )
            .into());
        }
        let [first, second] = instance.scenarios();
        let (first, second) = rayon::join(
            || first.measure(rule, attack, settings, rounds),
            || second.measure(rule, attack, settings, rounds),
        );
        Ok(first?.average.max(second?.average))
    }
}

fn parse_steps(text: &str) -> Result<Xyz<f64>, &'static str> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    match numbers.as_deref() {
        Some(&[all]) => Ok(Xyz::all(all)),
        Some(&[x, y, z]) => Ok(Xyz { x, y, z }),
        _ => Err("it must be one number, or three with commas between them"),
    }
}
