//! `multikrum`: the mean of the `keep` rows with the best Krum scores; by default n − f.
//!
//! With h = n − f, m = n − 2f and r = f/m, the default has κ = (√(hfn/m) + f·√r + √(fh))²/h². Fewer
//! rows have (√(2 + 2r) + √r)², and so has `variant=blanchard`, with r = (f + 1)/(m − 1). One row has
//! Krum's κ, and more than h have none (proofs in docs/theory/guarantees.md). The rule is from
//! Blanchard et al. 2017. Ties go to the lowest index. Cost: O(n²d).
//!
//! ```
//! let rows = byzopt::Rows::from_flat(&[0.0, 1.0, 3.0, 4.0, 90.0], 5)?;
//! assert_eq!(byzopt::aggregate(&rows, "multikrum", 1)?, [2.0]);
//! # Ok::<(), byzopt::Error>(())
//! ```

use super::definition::{Context, Error, Guarantee, Outcome, Part, RuleDefinition, require_rows};
use super::krum::{self, Krum};
use super::naive::{self, Number};
use crate::floats::least;
use crate::grammar::Call;
use crate::passes::{Passes, Point};

struct MultiKrum {
    keep: Option<usize>,
    krum: Krum,
}

pub(super) fn build(call: &mut Call) -> Result<Part, String> {
    let keep = call.optional("keep", "a whole number from 1", |keep: usize| keep > 0)?;
    Ok(Part::rule(MultiKrum { keep, krum: Krum::from_call(call)? }))
}

impl MultiKrum {
    fn kept(&self, n: usize, f: usize) -> usize {
        self.keep.unwrap_or(n - f)
    }
}

impl RuleDefinition for MultiKrum {
    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        let kept = self.kept(n, f);
        let needed = if self.krum.is_blanchard { kept.max(f + 3) } else { kept };
        require_rows(&self.krum.text, needed, n, f)?;
        if kept > n - f {
            return Ok(Guarantee::NotRobust);
        }
        if kept < n - f || self.krum.is_blanchard {
            let (2.., Some(r)) = (kept, self.krum.odds_of_missing(n, f)?) else {
                return self.krum.guarantee(n, f);
            };
            let source = if self.krum.is_blanchard {
                "(sqrt(2(n-f)) + sqrt(f+1))^2/(n-2f-1)"
            } else {
                "(sqrt(2(n-f)) + sqrt(f))^2/(n-2f)"
            };
            return Ok(Guarantee::at_most(((2.0 + 2.0 * r).sqrt() + r.sqrt()).powi(2), source));
        }
        let [n, f, h, m] = [n, f, n - f, n - 2 * f].map(|count| count as f64);
        let kappa = (((h * f * n / m).sqrt() + f * (f / m).sqrt() + (f * h).sqrt()) / h).powi(2);
        let source = "(sqrt(hfn/m) + f sqrt(f/m) + sqrt(fh))^2/h^2 with h = n-f, m = n-2f";
        Ok(Guarantee::at_most(kappa, source))
    }

    fn run(&self, passes: &mut dyn Passes, context: &Context) -> Outcome {
        let scores = self.krum.scores(passes, context.f())?;
        passes.move_to(Point::Mean(&least(&scores, self.kept(passes.n(), context.f()))))?;
        Ok(None)
    }

    fn naive<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>> {
        let ranking = krum::naive_ranking(rows, self.krum.neighbours(rows.len(), f));
        Some(naive::mean_of(rows, &ranking[..self.kept(rows.len(), f)]))
    }
}
