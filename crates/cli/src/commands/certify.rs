//! `byzopt certify`: the worst that a rule's output does against any n − f rows of a file.

use byzopt::EXACT_SUBSET_LIMIT;
use clap::Args;
use serde_json::json;

use super::arguments::{examples, parse_kappa};
use super::caveat::weaker_kappa;
use super::input::{Input, with_remarks};
use crate::console;
use crate::outcome::{Outcome, Result};
use crate::table::{Table, figure};

#[derive(Args)]
#[command(after_help = examples(&["certify updates.csv --rule krum -f 2"]))]
pub struct Certify {
    /// Test this kappa instead of the rule's own
    #[arg(long, value_name = "K", allow_negative_numbers = true, value_parser = parse_kappa)]
    kappa: Option<f64>,

    #[command(flatten)]
    input: Input,
}

impl Certify {
    pub fn run(self) -> Result<Outcome> {
        let job = self.input.into_job()?;
        let (certificate, report) = with_remarks(&job, |remarks| job.certify(self.kappa, remarks))?;
        let (policy, kappa) = (job.policy()?, self.kappa.or(report.guarantee.kappa()));
        for &(rule, guarantee) in &report.parts {
            weaker_kappa(&policy.rules()[rule], guarantee).inspect(|text| console::note(text));
        }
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
            .row(&[&"rule", &format!("{}, n={}, f={}", job.rule, report.n, report.f)])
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
