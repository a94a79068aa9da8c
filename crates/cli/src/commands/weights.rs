//! The flags that give each client a weight.

use byzopt::{Aggregator, RuleSpec, Weights, cap_weights};
use clap::Args;

use crate::console;
use crate::outcome::Result;
use crate::table::figure;

#[derive(Args)]
pub struct WeightFlags {
    /// The server's own weight for each client, such as its number of examples, as in 4,3,3. For
    /// mean, cwmed, cwtm, gm, rfa and nnm+
    #[arg(long, value_name = "W,W,...", value_delimiter = ',', allow_negative_numbers = true)]
    weights: Option<Vec<f64>>,

    /// Lower the greatest weights to one cap, so that the f heaviest hold at most this share, as in
    /// 1/3 or 0.3
    #[arg(long, value_name = "SHARE", requires = "weights", value_parser = parse_share)]
    cap_weights: Option<f64>,
}

impl WeightFlags {
    /// The weights after any cap. It fails if `f` clients can hold half of them.
    pub fn resolve(&self, f: usize) -> Result<Option<Weights>> {
        let Some(mut sizes) = self.weights.clone() else { return Ok(None) };
        if let Some(share) = self.cap_weights {
            sizes = cap_weights(&sizes, f, share)?;
            let shown = Vec::from_iter(sizes.iter().map(|&size| figure(size)));
            console::note(format!("the capped weights are {}", shown.join(",")));
        }
        let weights = Weights::new(&sizes)?;
        if 2 * f < sizes.len() && weights.hostile_share(f) >= 0.5 {
            let refusal =
                weighted(&"cwtm".parse()?, Some(weights.clone()))?.guarantee(sizes.len(), f);
            refusal.map_err(|cause| format!("{cause}, or here with --cap-weights 1/3"))?;
        }
        Ok(Some(weights))
    }

    /// The flags as they were given, after a space.
    pub fn text(&self) -> String {
        let list = |sizes: &Vec<f64>| Vec::from_iter(sizes.iter().map(f64::to_string)).join(",");
        let weights = self.weights.iter().map(|sizes| format!(" --weights {}", list(sizes)));
        weights.chain(self.cap_weights.map(|share| format!(" --cap-weights {share}"))).collect()
    }
}

/// `rule`, ready to run with these `weights`.
pub fn weighted(
    rule: &RuleSpec,
    weights: Option<Weights>,
) -> Result<Aggregator<f64>, byzopt::Error> {
    let mut aggregator = Aggregator::new(rule);
    aggregator.set_weights(weights).map(|()| aggregator)
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    let parts = above.trim().parse::<f64>().ok().zip(below.trim().parse::<f64>().ok());
    parts.map(|(above, below)| above / below).ok_or("write a fraction, such as 1/3 or 0.3")
}
