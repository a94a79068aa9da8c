//! `byzopt certify`: the worst that a rule's output does against any n − f rows of a file.

use byzopt::{Certificate, EXACT_SUBSET_LIMIT, Real};
use byzopt_models::{Report, Working};
use clap::Args;
use serde_json::json;

use super::caveat::weaker_kappa;
use super::input::{Aggregated, Input};
use crate::console;
use crate::error::{Error, Result};
use crate::files::{Clients, Models, Updates, Values};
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
        if self.input.files.len() > 1 {
            let (models, mut values) = self.input.read_models()?;
            return match values.is_double() {
                true => self.run_on_models(&models, values.table::<f64>().map_err(Error::new)?),
                false => self.run_on_models(&models, values.table::<f32>().map_err(Error::new)?),
            };
        }
        let Updates { values, clients } = self.input.read_rows()?;
        match &values {
            Values::Single(values) => self.run_on_rows(values, &clients),
            Values::Double(values) => self.run_on_rows(values, &clients),
        }
    }

    fn run_on_rows<T: Real>(&self, values: &[T], clients: &Clients) -> Result<Outcome> {
        let Aggregated { rows, value, report } = self.input.aggregate(values, clients)?;
        self.judge(&Report::of_rows(&self.input.rule, &report), |kappa| {
            byzopt::certify(&rows, &value, self.input.f, kappa)
                .map_err(|cause| self.input.place(Error::new(cause)))
        })
    }

    fn run_on_models<T: Working>(
        &self,
        models: &Models,
        mut table: byzopt_models::Table<T>,
    ) -> Result<Outcome> {
        let (row, report) = self.input.aggregate_models(models, &mut table)?;
        self.judge(&report, |kappa| table.certify(&row, kappa).map_err(Error::new))
    }

    /// `certify` is given the κ to test.
    fn judge(
        &self,
        report: &Report,
        certify: impl FnOnce(Option<f64>) -> Result<Certificate>,
    ) -> Result<Outcome> {
        let (policy, kappa) = (self.input.policy()?, self.kappa.or(report.guarantee.kappa()));
        let terms = report
            .parts
            .iter()
            .filter_map(|&(rule, guarantee)| weaker_kappa(&policy.rules()[rule], guarantee));
        terms.for_each(console::note);
        let certificate = certify(kappa)?;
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
            (None, _) if report.parts.is_empty() => {
                "not tested: integers have no kappa; give one with --kappa"
            }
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
            "dropped": Vec::from_iter(report.faults.keys()),
        });
        Ok(Outcome::new(table, json).failed_if(certificate.holds == Some(false)))
    }
}
