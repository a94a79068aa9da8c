//! `byzopt estimate`: how much an experiment's honest clients differ, and how far it is from rest.

use byzopt_fed::Xyz;
use clap::{Args, value_parser};
use serde_json::json;

use super::arguments::DataDir;
use super::experiment::Source;
use crate::outcome::{Outcome, Result};
use crate::table::{Table, figure};

#[derive(Args)]
pub struct Estimate {
    #[command(flatten)]
    source: Source,

    /// The batches that each client evaluates. More make the estimates steadier
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = value_parser!(u32).range(2..))]
    draws: u32,

    #[command(flatten)]
    data: DataDir,
}

impl Estimate {
    pub fn run(self) -> Result<Outcome> {
        let found = self.data.lab().estimate(&self.source.draft()?, self.draws as usize)?;
        let mut table = Table::default();
        table.row(&[&"estimate", &"x", &"y", &"z"]);
        for (name, Xyz { x, y, z }) in
            [("zeta", found.zeta), ("residual", found.residual), ("noise", found.noise)]
        {
            table.row(&[&name, &figure(x), &figure(y), &figure(z)]);
        }
        let text =
            format!("{table}\nThese are estimates at the last iterate. They certify nothing.");
        let estimate =
            json!({ "zeta": found.zeta, "residual": found.residual, "noise": found.noise });
        Ok(Outcome::new(text, json!({ "estimate": estimate })))
    }
}
