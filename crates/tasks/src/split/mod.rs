//! From a data set's training rows to each client's share.

mod partition;
mod spec;

use rand::Rng;
use rand::seq::SliceRandom;

use crate::error::Error;
use crate::stream::{Purpose, stream};
use partition::{Groups, LEAST_ROWS};
use spec::Scheme;
pub use spec::Split;

/// One client's rows, as indices into [`Dataset::labels`](crate::Dataset::labels). Neither part is
/// empty. They are disjoint, except in hyper-cleaning without [trusted](crate::Setup::trusted) rows,
/// where both are whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Share {
    rows: Vec<usize>,
    validating: usize,
    training_from: usize,
}

impl Share {
    /// The rows of the lower loss.
    pub fn training(&self) -> &[usize] {
        &self.rows[self.training_from..]
    }

    /// The rows of the upper loss.
    pub fn validation(&self) -> &[usize] {
        &self.rows[..self.validating]
    }
}

/// The rows to divide, and the choices of a [`Setup`](crate::Setup) that say how.
pub(crate) struct Plan<'a> {
    pub(crate) labels: &'a [u32],
    pub(crate) classes: usize,
    /// For a table with a client column, each row's index into `owner_names`.
    pub(crate) owners: &'a [u32],
    pub(crate) owner_names: &'a [String],
    pub(crate) split: Split,
    pub(crate) clients: usize,
    pub(crate) holdout: f64,
    pub(crate) validation: Option<f64>,
    /// Whether every row of a client serves both losses.
    pub(crate) overlaps: bool,
    pub(crate) seed: u64,
}

pub(crate) struct Division {
    pub(crate) shares: Vec<Share>,
    pub(crate) holdout: Vec<usize>,
    /// Of the rows that there were to divide.
    pub(crate) class_counts: Vec<usize>,
}

pub(crate) fn divide(plan: &Plan) -> Result<Division, Error> {
    let Plan { labels, owners, split, clients, .. } = *plan;
    let (pool, holdout) = set_aside(labels, owners, (plan.holdout, 0), Purpose::Holdout);
    if plan.holdout > 0.0 && holdout.is_empty() {
        let part = plan.holdout;
        return Err(Error::Invalid(format!("a holdout of {part} is too small to get any row")));
    }
    let mut by_class = vec![Vec::new(); plan.classes];
    pool.into_iter().for_each(|row| by_class[labels[row] as usize].push(row));
    if let Some(ratio) = split.tail_ratio {
        thin(&mut by_class, ratio);
    }

    let stream = &mut stream(plan.seed, Purpose::Split);
    by_class.iter_mut().for_each(|rows| rows.shuffle(stream));
    let groups = partition(plan, &by_class, stream).map_err(|cause| {
        Error::Invalid(format!("the split `{split}` cannot serve {clients} clients: {cause}"))
    })?;
    let usual = if matches!(split.scheme, Scheme::Shards { .. }) { 0.2 } else { 0.5 };
    let share = |mut rows: Vec<usize>| {
        rows.shuffle(stream);
        if plan.overlaps {
            return Share { validating: rows.len(), training_from: 0, rows };
        }
        let validating = (plan.validation.unwrap_or(usual) * rows.len() as f64) as usize;
        let validating = validating.clamp(1, rows.len() - 1);
        Share { validating, training_from: validating, rows }
    };
    let class_counts = by_class.iter().map(Vec::len).collect();
    Ok(Division { shares: groups.into_iter().map(share).collect(), holdout, class_counts })
}

fn partition(plan: &Plan, by_class: &Groups, stream: &mut impl Rng) -> Result<Groups, String> {
    const NEED: &str = "each needs a row to train on and one to validate on";
    let Plan { owners, owner_names, split, clients, .. } = *plan;
    let rows: usize = by_class.iter().map(Vec::len).sum();
    if clients > rows / LEAST_ROWS {
        return Err(format!("there are {rows} rows, and {NEED}"));
    }
    let shares = match split.scheme {
        Scheme::Iid => partition::iid(by_class, clients, stream),
        Scheme::Dirichlet { alpha } => partition::dirichlet(by_class, clients, alpha, stream),
        Scheme::Classes { each } => partition::classes(by_class, clients, each, stream)?,
        Scheme::Shards { count, each } => {
            partition::shards(by_class, clients, (count, each), stream)?
        }
        Scheme::ByClient => match owner_names.len() {
            0 => return Err("the data has no client column".into()),
            named if named != clients => return Err(format!("the client column names {named}")),
            _ => {
                let mut shares = vec![Vec::new(); clients];
                by_class.iter().flatten().for_each(|&row| shares[owners[row] as usize].push(row));
                shares
            }
        },
    };
    let Some(short) = shares.iter().position(|share| share.len() < LEAST_ROWS) else {
        return Ok(shares);
    };
    let name = match split.scheme {
        Scheme::ByClient => format!("`{}`", owner_names[short]),
        _ => short.to_string(),
    };
    Err(format!("{NEED}, but client {name} gets {}", shares[short].len()))
}

/// Class c of C keeps its first ⌈mean size · ratio^(−c/(C−1))⌉ rows.
fn thin(by_class: &mut Groups, ratio: f64) {
    let classes = by_class.len() as f64;
    let mean = by_class.iter().map(Vec::len).sum::<usize>() as f64 / classes;
    for (class, rows) in by_class.iter_mut().enumerate() {
        let size = mean / ratio.powf(class as f64 / (classes - 1.0));
        // Rounding must not lift a whole number to the next.
        rows.truncate((size * (1.0 - 1e-12)).ceil() as usize);
    }
}

/// The rows that stay and those set aside, each in order. Every owner gives `part` of its rows,
/// rounded down and spread evenly over its classes. `owners` may be empty. No seed enters, so all
/// runs are scored on the same rows. Each `fold` below 1/`part` takes other rows.
pub(crate) fn set_aside(
    labels: &[u32],
    owners: &[u32],
    (part, fold): (f64, usize),
    purpose: Purpose,
) -> (Vec<usize>, Vec<usize>) {
    let mut order: Vec<usize> = (0..labels.len()).collect();
    order.shuffle(&mut stream(0, purpose));
    order.sort_by_key(|&row| (owners.get(row), labels[row]));
    let mut aside = vec![false; labels.len()];
    let due = |rows: usize| (rows as f64 * part) as usize;
    for owned in order.chunk_by(|&a, &b| owners.get(a) == owners.get(b)) {
        for (seen, &row) in (fold..).zip(owned) {
            aside[row] = due(seen + 1) > due(seen);
        }
    }
    (0..labels.len()).partition(|&row| !aside[row])
}
