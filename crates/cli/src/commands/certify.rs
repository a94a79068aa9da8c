//! `byzopt certify`: the worst that a rule's output does against any n − f rows of a file.

use byzopt::{EXACT_SUBSET_LIMIT, Real};
use clap::Args;
use serde_json::json;

use super::caveat::weaker_kappa;
use super::input::{Aggregated, Input};
use crate::console;
use crate::error::{Error, Result};
use crate::files::{Clients, Values};
use crate::outcome::Outcome;
use crate::table::{Table, figure};

#[derive(Args)]
#[command(after_help = super::examples(&["certify updates.csv --rule krum -f 2"]))]
pub struct Certify {
    /// Test this kappa instead of the rule's own
    #[arg(long, value_name = "K", allow_negative_numbers = true, value_parser = super::parse_kappa)]
    kappa: Option<f64>,

    #[command(flatten)]
    input: Input,
}

impl Certify {
    pub fn run(self) -> Result<Outcome> {
        let updates = self.input.read()?;
        match &updates.values {
            Values::Single(values) => self.run_on(values, &updates.clients),
            Values::Double(values) => self.run_on(values, &updates.clients),
        }
    }

    fn run_on<T: Real>(&self, values: &[T], clients: &Clients) -> Result<Outcome> {
        let Aggregated { rows, value, report } = self.input.aggregate(values, clients)?;
        let kappa = self.kappa.or(report.guarantee.kappa());
        weaker_kappa(&self.input.rule, report.guarantee).inspect(|text| console::note(text));
        let certificate = byzopt::certify(&rows, &value, self.input.f, kappa)
            .map_err(|cause| self.input.place(Error::new(cause)))?;
        if !certificate.exact {
            console::warning(format!(
                "there are over {EXACT_SUBSET_LIMIT} subsets, so they were searched and not all \
                 visited: the ratio is a lower bound"
            ));
        }

        let unbounded = certificate.ratio.is_infinite();
        let ratio = match (unbounded, certificate.exact) {
            (true, _) => "unbounded".into(),
            (false, true) => figure(certificate.ratio),
            (false, false) => format!("at least {}", figure(certificate.ratio)),
        };
        let holds = match (certificate.holds, certificate.exact) {
            (Some(true), true) => "yes, on every subset",
            (Some(true), false) => "yes, on the subsets searched",
            (Some(false), _) => "no",
            (None, _) => "not tested: the rule has no kappa for every call; give one with --kappa",
        };
        let subset: Vec<String> = certificate.subset.iter().map(usize::to_string).collect();
        let mut table = Table::default();
        table
            .row(&[&"rule", &format!("{}, n={}, f={}", self.input.rule, report.n, report.f)])
            .row(&[&"ratio", &ratio])
            .row(&[&"subset", &subset.join(" ")])
            .row(&[&"kappa", &figure(kappa)])
            .row(&[&"holds", &holds]);
        let json = json!({
            "ratio": (!unbounded).then_some(certificate.ratio),
            "unbounded": unbounded,
            "subset": certificate.subset,
            "exact": certificate.exact,
            "kappa": kappa,
            "holds": certificate.holds,
            "n": report.n,
            "f": report.f,
            "dropped": report.dropped,
        });
        Ok(Outcome::new(table, json).failed_if(certificate.holds == Some(false)))
    }
}
