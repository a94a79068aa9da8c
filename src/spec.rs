//! A rule by name.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::error::{Error, require_majority};
use crate::grammar::Call;
use crate::guarantee::Guarantee;
use crate::rows::Rows;
use crate::rules::{self, AnyRule, AnyStage, Part};

/// The most pre-aggregators in one rule.
const MAX_STAGES: usize = 8;

/// A built-in rule with its parameters, parsed from text such as `cwtm`, `nnm+krum` or
/// `rfa(steps=8)`. Case and spaces do not matter.
///
/// | Name | Output | Parameters |
/// |---|---|---|
/// | `mean` | The average. | |
/// | `cwmed` | The coordinate-wise median. | |
/// | `cwtm` | The coordinate-wise mean without the f smallest and f largest values. | |
/// | `krum` | The row that is closest to its n − f − 1 nearest others. | `variant=paper\|blanchard` |
/// | `gm` | The geometric median. | |
/// | `tm` | The mean without the f rows nearest to the mean and the f farthest. | |
/// | `rfa` | Smoothed Weiszfeld steps. | `steps=3`, `nu=1e-6`, `start=cwtm\|mean\|zero` |
/// | `nnm+` | Before a rule: each row becomes the mean of its n − f nearest. | |
///
/// ```
/// let rule: byzopt::RuleSpec = "NNM + rfa(steps = 8)".parse()?;
/// assert_eq!(rule.to_string(), "nnm+rfa(steps=8)");
/// assert!(rule.guarantee(25, 7)?.kappa().is_some());
/// # Ok::<(), byzopt::Error>(())
/// ```
#[derive(Clone)]
pub struct RuleSpec {
    pub(crate) stages: Stages,
    pub(crate) rule: Arc<dyn AnyRule>,
}

impl RuleSpec {
    /// Every built-in rule with its default parameters, alone and then behind each pre-aggregator.
    pub fn all() -> Vec<Self> {
        let parts = || rules::CATALOGUE.iter().filter_map(|entry| entry.with_defaults());
        let fronts = parts().filter_map(|part| part.into_stage().ok()).map(|stage| vec![stage]);
        let behind = |stages: Vec<Arc<dyn AnyStage>>| {
            let rules = parts().filter_map(|part| part.into_stage().err());
            rules.map(move |rule| Self { stages: Stages(stages.clone()), rule })
        };
        std::iter::once(Vec::new()).chain(fronts).flat_map(behind).collect()
    }

    /// What is proved for `n` rows of which `f` may be Byzantine.
    ///
    /// # Errors
    ///
    /// If 2f ≥ n, or the rule needs more rows.
    pub fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error> {
        require_majority(n, f)?;
        Ok(self.stages.compose(self.rule.guarantee(n, f)?, self.rule.moved_off_consensus(), n, f))
    }

    /// The rule's naive twin: its definition, written plainly in `f64`, to test against.
    /// It is slow, and makes no provision for overflow or underflow.
    ///
    /// # Errors
    ///
    /// As for [`guarantee`](Self::guarantee), and if the rows differ in length or are not finite.
    pub fn reference(&self, rows: &[Vec<f64>], f: usize) -> Result<Vec<f64>, Error> {
        self.guarantee(rows.len(), f)?;
        Rows::from_slices(rows)?.drop_faulty(0)?;
        let rows =
            self.stages.0.iter().fold(rows.to_vec(), |rows, stage| stage.reference(&rows, f));
        Ok(self.rule.reference(&rows, f))
    }

    /// The rule's naive twin in rational arithmetic.
    ///
    /// # Errors
    ///
    /// As for [`guarantee`](Self::guarantee), if the rows differ in length, and for `gm` and `rfa`,
    /// which take square roots.
    #[cfg(feature = "exact")]
    pub fn exact(
        &self,
        rows: &[Vec<num_rational::BigRational>],
        f: usize,
    ) -> Result<Vec<num_rational::BigRational>, Error> {
        self.guarantee(rows.len(), f)?;
        crate::rows::common_length(rows.iter().map(Vec::len))?;
        let rows = self.stages.0.iter().fold(rows.to_vec(), |rows, stage| stage.exact(&rows, f));
        self.rule.exact(&rows, f).ok_or_else(|| {
            Error::Invalid(format!("`{self}` takes square roots, so it has no exact form"))
        })
    }
}

impl FromStr for RuleSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut parts = parse_parts(text)?;
        let last = parts.pop().and_then(|part| part.into_stage().err());
        let rule = last.ok_or_else(|| {
            Error::Invalid(format!("`{text}` ends in a pre-aggregator; add a rule, as in nnm+cwtm"))
        })?;
        Ok(Self { stages: Stages::default().behind(parts)?, rule })
    }
}

impl fmt::Display for RuleSpec {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&(self.stages.text() + &self.rule.text()))
    }
}

impl fmt::Debug for RuleSpec {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "RuleSpec({self})")
    }
}

impl PartialEq for RuleSpec {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

/// Pre-aggregators, in the order in which they run.
#[derive(Clone, Default)]
pub(crate) struct Stages(pub(crate) Vec<Arc<dyn AnyStage>>);

impl Stages {
    /// These stages with `parts` in front of them.
    pub(crate) fn behind(self, parts: Vec<Part>) -> Result<Self, Error> {
        let misplaced = |rule: Arc<dyn AnyRule>| {
            let rule = rule.text();
            Error::Invalid(format!("`{rule}` is a rule; only a pre-aggregator can precede `+`"))
        };
        let front = parts.into_iter().map(|part| part.into_stage().map_err(misplaced));
        let stages = front.chain(self.0.into_iter().map(Ok)).collect::<Result<Vec<_>, _>>()?;
        if stages.len() > MAX_STAGES {
            let count = stages.len();
            return Err(Error::Invalid(format!(
                "{count} pre-aggregators; the limit is {MAX_STAGES}"
            )));
        }
        Ok(Self(stages))
    }

    /// The stages as they are written before a rule.
    pub(crate) fn text(&self) -> String {
        self.0.iter().map(|stage| stage.text() + "+").collect()
    }

    /// The guarantee of these stages followed by a rule whose own is `last`.
    pub(crate) fn compose(
        &self,
        last: Guarantee,
        moved_off_consensus: bool,
        n: usize,
        f: usize,
    ) -> Guarantee {
        self.0.iter().rfold(last, |inner, stage| stage.guarantee(inner, moved_off_consensus, n, f))
    }
}

pub(crate) fn parse_parts(text: &str) -> Result<Vec<Part>, Error> {
    let calls = Call::parse_chain(text)
        .map_err(|cause| Error::Invalid(format!("cannot read the rule `{text}`: {cause}")))?;
    calls.into_iter().map(|call| rules::build(call).map_err(Error::Invalid)).collect()
}
