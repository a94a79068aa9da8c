//! `byzopt kappa`: what is proved about the rules for given n and f.

use byzopt::{RuleSpec, kappa_lower_bound};
use clap::Args;
use serde_json::json;

use super::arguments::examples;
use super::weights::{WeightFlags, weighted};
use crate::console;
use crate::outcome::{Outcome, Result};
use crate::table::{Table, figure};

#[derive(Args)]
#[command(after_help = examples(&["kappa -n 25 -f 7", "kappa --rule cwtm -n 25 -f 7"]))]
pub struct Kappa {
    /// The rule [default: a table of all]
    #[arg(long)]
    rule: Option<RuleSpec>,

    /// Number of clients
    #[arg(short, allow_negative_numbers = true)]
    n: u32,

    /// Number of Byzantine clients to tolerate
    #[arg(short, allow_negative_numbers = true)]
    f: u32,

    #[command(flatten)]
    weights: WeightFlags,
}

impl Kappa {
    pub fn run(self) -> Result<Outcome> {
        let (chosen, n, f) = (self.rule, self.n as usize, self.f as usize);
        let (unweighted, weights) = (kappa_lower_bound(n, f)?, self.weights.resolve(f)?);
        weighted(&"mean".parse()?, weights.clone())?.guarantee(n, f)?;
        let lower_bound = weights.is_none().then_some(unweighted);
        let mut table = Table::default();
        table.row(&[&"rule", &"guarantee", &"kappa", &"source"]);
        let mut entries = Vec::new();
        for rule in chosen.clone().map_or_else(RuleSpec::catalogue, |rule| vec![rule]) {
            let guarantee =
                match weighted(&rule, weights.clone()).and_then(|rule| rule.guarantee(n, f)) {
                    // Most rules take no weights.
                    Err(_) if chosen.is_none() && weights.is_some() => continue,
                    Err(cause) if chosen.is_none() => {
                        console::note(format!("left out `{rule}`: {cause}"));
                        continue;
                    }
                    guarantee => guarantee?,
                };
            let (kappa, source) = (guarantee.stated_kappa(), guarantee.source());
            table.row(&[&rule, &guarantee, &figure(kappa), &source.unwrap_or("-")]);
            entries.push(json!({
                "rule": rule.to_string(),
                "guarantee": guarantee.to_string(),
                "kappa": kappa,
                "source": source,
                "lower_bound": lower_bound,
            }));
        }
        let json = match chosen {
            Some(_) => entries.swap_remove(0),
            None => json!({ "rules": entries, "lower_bound": lower_bound }),
        };
        let end = match weights {
            None => format!(
                "At n={n}, f={f} no rule has a kappa below f/(n-2f) = {}.",
                figure(lower_bound)
            ),
            Some(weights) => format!(
                "The f={f} heaviest hold the share w = {}.",
                figure(weights.hostile_share(f))
            ),
        };
        let text = format!("{table}\n{end}");
        Ok(Outcome::new(text, json))
    }
}
