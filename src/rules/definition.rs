//! What a built-in rule or pre-aggregator provides, and the forms in which they are stored.
//!
//! The stored forms have no type parameter, so the kernels are compiled here, once, and not again
//! in every crate that aggregates.

use std::sync::Arc;

#[cfg(feature = "exact")]
use num_rational::BigRational;

use super::naive::Number;
use crate::context::Context;
use crate::engine::Fault;
use crate::engine::source::{Source, Transform};
use crate::error::Error;
use crate::guarantee::Guarantee;
use crate::real::Real;

/// The guarantee that a call achieved, if it fell short of the rule's.
pub(super) type Outcome = Result<Option<Guarantee>, Fault>;

/// The facts about a rule. Everywhere 2f < n.
pub trait RuleFacts: Send + Sync {
    /// The rule in the grammar, without default parameters.
    fn text(&self) -> String;

    fn guarantee(&self, n: usize, f: usize) -> Result<Guarantee, Error>;

    /// Whether the rule fails even on n − f equal rows, with the others between them and the origin.
    /// Every pre-aggregator leaves such an input of the same kind, so none can repair the rule.
    fn is_beyond_repair(&self) -> bool {
        false
    }

    /// The row that the rule trusts, by its index as given.
    fn pivot(&self) -> Option<usize> {
        None
    }

    /// Whether the rule starts from its last output, which it then finds in `out`.
    fn remembers(&self) -> bool {
        false
    }
}

pub(super) fn require_rows(
    rule: &impl RuleFacts,
    needed: usize,
    n: usize,
    f: usize,
) -> Result<(), Error> {
    if n >= needed {
        return Ok(());
    }
    Err(Error::RowCount(format!("`{}` needs {needed} rows for f={f}, but n={n}", rule.text())))
}

pub(super) fn limit_rows(rule: &impl RuleFacts, most: usize, n: usize) -> Result<(), Error> {
    if n <= most {
        return Ok(());
    }
    Err(Error::RowCount(format!("the limit for `{}` is {most} rows, but n={n}", rule.text())))
}

/// The computations of a rule.
pub(super) trait RuleBody: RuleFacts + 'static {
    /// The tuned path. It must fail with [`Fault::NonFinite`] if any value is not finite.
    fn tuned<T: Real>(&self, source: &Source<T>, context: &Context, out: &mut [T]) -> Outcome;

    /// The definition, written plainly. None if it needs a square root that `N` lacks.
    fn twin<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<N>>;
}

/// The facts about a pre-aggregator.
pub trait StageFacts: Send + Sync {
    fn text(&self) -> String;

    /// The guarantee of this stage on `n` rows, followed by a rule with the guarantee `inner`.
    fn guarantee(&self, inner: Guarantee, n: usize, f: usize) -> Guarantee;

    /// The number of rows that `n` become.
    fn rows_left(&self, n: usize) -> usize {
        n
    }

    /// Whether a row still stands for its client afterwards.
    fn keeps_order(&self) -> bool {
        true
    }

    /// As for [`RuleFacts::is_beyond_repair`], whatever rule follows.
    fn is_beyond_repair(&self) -> bool {
        false
    }
}

/// The computations of a pre-aggregator, under the same terms as [`RuleBody`].
pub(super) trait StageBody: StageFacts + 'static {
    fn tuned<T: Real>(&self, source: &Source<T>, context: &Context) -> Result<Transform, Fault>;

    fn twin<N: Number>(&self, rows: &[Vec<N>], f: usize) -> Option<Vec<Vec<N>>>;
}

pub trait Run<T> {
    fn run(&self, source: &Source<T>, context: &Context, out: &mut [T]) -> Outcome;
}

pub trait Plan<T> {
    fn plan(&self, source: &Source<T>, context: &Context) -> Result<Transform, Fault>;
}

pub trait AnyRule: RuleFacts + Run<f32> + Run<f64> {
    fn reference(&self, rows: &[Vec<f64>], f: usize) -> Vec<f64>;

    #[cfg(feature = "exact")]
    fn exact(&self, rows: &[Vec<BigRational>], f: usize) -> Option<Vec<BigRational>>;
}

pub trait AnyStage: StageFacts + Plan<f32> + Plan<f64> {
    fn reference(&self, rows: &[Vec<f64>], f: usize) -> Vec<Vec<f64>>;

    #[cfg(feature = "exact")]
    fn exact(&self, rows: &[Vec<BigRational>], f: usize) -> Option<Vec<Vec<BigRational>>>;
}

impl<T: Real, R: RuleBody> Run<T> for R {
    fn run(&self, source: &Source<T>, context: &Context, out: &mut [T]) -> Outcome {
        self.tuned(source, context, out)
    }
}

impl<T: Real, S: StageBody> Plan<T> for S {
    fn plan(&self, source: &Source<T>, context: &Context) -> Result<Transform, Fault> {
        self.tuned(source, context)
    }
}

impl<R: RuleBody> AnyRule for R {
    fn reference(&self, rows: &[Vec<f64>], f: usize) -> Vec<f64> {
        self.twin(rows, f).expect("f64 has square roots")
    }

    #[cfg(feature = "exact")]
    fn exact(&self, rows: &[Vec<BigRational>], f: usize) -> Option<Vec<BigRational>> {
        self.twin(rows, f)
    }
}

impl<S: StageBody> AnyStage for S {
    fn reference(&self, rows: &[Vec<f64>], f: usize) -> Vec<Vec<f64>> {
        self.twin(rows, f).expect("f64 has square roots")
    }

    #[cfg(feature = "exact")]
    fn exact(&self, rows: &[Vec<BigRational>], f: usize) -> Option<Vec<Vec<BigRational>>> {
        self.twin(rows, f)
    }
}

/// Picks a float type's side of a stored rule.
pub trait Dispatch: Sized {
    fn rule(rule: &dyn AnyRule) -> &dyn Run<Self>;
    fn stage(stage: &dyn AnyStage) -> &dyn Plan<Self>;
}

macro_rules! dispatch {
    ($($float:ty),*) => { $(
        impl Dispatch for $float {
            fn rule(rule: &dyn AnyRule) -> &dyn Run<Self> {
                rule
            }

            fn stage(stage: &dyn AnyStage) -> &dyn Plan<Self> {
                stage
            }
        }
    )* };
}
dispatch!(f32, f64);

/// One link of a chain such as `nnm+cwtm`.
pub(crate) enum Part {
    Rule(Arc<dyn AnyRule>),
    Stage(Arc<dyn AnyStage>),
}

impl Part {
    pub(super) fn rule(rule: impl RuleBody) -> Self {
        Self::Rule(Arc::new(rule))
    }

    pub(super) fn stage(stage: impl StageBody) -> Self {
        Self::Stage(Arc::new(stage))
    }

    /// The pre-aggregator, or else the rule.
    pub(crate) fn into_stage(self) -> Result<Arc<dyn AnyStage>, Arc<dyn AnyRule>> {
        match self {
            Self::Stage(stage) => Ok(stage),
            Self::Rule(rule) => Err(rule),
        }
    }
}
