//! Running a job on its only file.

use byzopt::{Aggregator, Real, Rows};
use byzopt_formats::wording::count;
use byzopt_formats::{Error, Result};

use super::job::Job;
use super::remarks::{Remark, Remarks};
use super::result::{Aggregate, Finished};
use super::rows::{Clients, Floats, Updates};
use crate::aggregate::Report;

pub(super) fn run<R>(
    job: &Job,
    remarks: &mut Vec<Remark>,
    finish: impl FnOnce(Finished) -> Result<R>,
) -> Result<R> {
    if !job.entries.is_empty() {
        return Err(Error::new("--entry names tensors, so it needs one file a client"));
    }
    let (path, mut own) = (&job.paths[0], Remarks::default());
    let updates = Updates::read(path, job.text, job.context.f(), &mut own);
    let placed = |remark: &String| format!("{}: {remark}", path.display());
    remarks.extend(own.notes.iter().map(placed).map(Remark::Note));
    remarks.extend(own.warnings.iter().map(placed).map(Remark::Warning));
    let Updates { values, clients } = updates?;
    match values {
        Floats::Single(values) => run_rule(job, &values, &clients, Floats::Single, remarks, finish),
        Floats::Double(values) => run_rule(job, &values, &clients, Floats::Double, remarks, finish),
    }
}

/// Runs the rule, and names the rows that it dropped.
fn run_rule<T: Real, R>(
    job: &Job,
    values: &[T],
    clients: &Clients,
    as_floats: fn(Vec<T>) -> Floats,
    remarks: &mut Vec<Remark>,
    finish: impl FnOnce(Finished) -> Result<R>,
) -> Result<R> {
    let rows = Rows::from_flat(values, clients.count()).map_err(Error::new)?;
    let mut row = vec![T::zero(); rows.d()];
    let report = Aggregator::new(&job.rule)
        .aggregate(&rows, &job.context, &mut row)
        .map_err(|cause| explain(cause, clients, rows.d()))?;
    if !report.dropped.is_empty() {
        remarks.push(Remark::Warning(format!(
            "{}: dropped {} for a NaN, an infinity or an empty cell; n={} and f={} remain",
            job.paths[0].display(),
            clients.describe(&report.dropped),
            report.n,
            report.f
        )));
    }
    finish(Finished {
        report: Report::of_rows(&job.rule, &report),
        aggregate: &|| Ok(Aggregate::Row(as_floats(row.clone()))),
        certify: &|kappa| byzopt::certify(&rows, &row, job.context.f(), kappa).map_err(Error::new),
    })
}

/// Adds what only the file knows to the kernel's refusal.
fn explain(cause: byzopt::Error, clients: &Clients, d: usize) -> Error {
    match &cause {
        byzopt::Error::TooManyFaulty { rows, f, .. } => Error::new(format!(
            "{}, but f is {f}: a NaN, an infinity or an empty cell in {}",
            count(rows.len(), "faulty row"),
            clients.describe(rows)
        )),
        byzopt::Error::NoHonestMajority { n: 1, .. } if d > 1 => Error::new(format!(
            "{cause}. The file is one row of {d} values; give each client a row or a file of its own"
        )),
        _ => Error::new(cause),
    }
}
