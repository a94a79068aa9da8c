//! `byzopt bound`: the lower bound, and a solver's error beside it.

use byzopt::{Aggregator, RuleSpec};
use byzopt_fed::Solver;
use byzopt_proofs::instances::{Form, Heterogeneity, LowerBound};
use clap::{Args, ValueEnum};
use serde_json::json;

use super::arguments::examples;
use crate::console;
use crate::outcome::{Outcome, Result};
use crate::table::{Table, figure};

#[derive(Args)]
#[command(allow_negative_numbers = true)]
#[command(after_help = examples(&[
    "bound --instance symmetric -n 25 -f 7 --zeta-f 1 --zeta-g 1 --solver br-fedbim --rule cwtm",
]))]
pub struct Bound {
    /// The instance
    #[arg(long)]
    instance: Instance,

    /// Number of clients
    #[arg(short)]
    n: u32,

    /// Number of Byzantine clients
    #[arg(short)]
    f: u32,

    /// Heterogeneity of the upper loss
    #[arg(long, value_name = "ZETA")]
    zeta_f: f64,

    /// Heterogeneity of the lower loss
    #[arg(long, value_name = "ZETA")]
    zeta_g: f64,

    /// How the upper heterogeneity grows with the gradient: B, not its square
    #[arg(long, value_name = "B", default_value_t = 0.0)]
    b_f: f64,

    /// The same for the lower loss
    #[arg(long, value_name = "B", default_value_t = 0.0)]
    b_g: f64,

    /// Also run this solver to convergence in both scenarios [default with --rule: br-fedbi]
    #[arg(long)]
    solver: Option<Solver>,

    /// The solver's rule [default with --solver: cwtm]
    #[arg(long)]
    rule: Option<RuleSpec>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Instance {
    /// The nearest to the paper's, with its constant
    OneSided,
    /// Four times that bound, which cwtm attains
    Symmetric,
}

impl Instance {
    pub fn form(self) -> Form {
        match self {
            Self::OneSided => Form::OneSided,
            Self::Symmetric => Form::Symmetric,
        }
    }
}

impl Bound {
    pub fn run(self) -> Result<Outcome> {
        let form = self.instance.form();
        let given = Heterogeneity::new(self.zeta_f, self.zeta_g).growing(self.b_f, self.b_g);
        let instance = LowerBound::new(form, self.n as usize, self.f as usize, given)?;
        let (bound, mut table) = (instance.bound(), Table::default());
        table.row(&[&"lower bound", &figure(bound)]);
        if self.solver.is_none() && self.rule.is_none() {
            return Ok(Outcome::new(table, json!({ "bound": bound, "error": null })));
        }

        let solver = self.solver.map_or_else(|| "br-fedbi".parse(), Ok)?;
        let rule = self.rule.map_or_else(|| "cwtm".parse(), Ok)?;
        let limit = instance.solve(solver, &Aggregator::new(&rule))?;
        let diverged = limit.error.is_infinite();
        if !limit.converged {
            console::warning(match diverged {
                true => "the run diverged",
                false => "the run had not come to rest; the error is that of its last iterate",
            });
        }
        table.row(&[&format!("error of {solver} with {rule}"), &figure(limit.error)]);
        let json = json!({ "bound": bound, "error": limit.error, "converged": limit.converged });
        Ok(Outcome::new(table, json).failed_if(diverged || limit.error < bound * (1.0 - 1e-9)))
    }
}
