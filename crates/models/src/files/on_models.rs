//! Running a job on one file for each client.

use std::hint;

use byzopt::Aggregator;
use byzopt_formats::wording::{count, quoted_list};
use byzopt_formats::{Error, Result};

use super::job::{Job, TextOptions};
use super::limits::require_few_values;
use super::models::{FileNode, Files, Model};
use super::remarks::Remark::{self, Note, Warning};
use super::result::{Aggregate, Finished};
use crate::error::{self, room_for};
use crate::structure::Structure;
use crate::table::Table;
use crate::values::{Values, Working};

pub(super) fn run<R>(
    job: &Job,
    remarks: &mut Vec<Remark>,
    finish: impl FnOnce(Finished) -> Result<R>,
) -> Result<R> {
    if job.text != TextOptions::default() {
        remarks.push(Warning("each file is one client, so the flags for text do nothing".into()));
    }
    let files = Files::new(&job.paths, job.policy()?)?;
    let structure = Structure::vote(files.updates(), None, job.context.f(), &files.policy)
        .map_err(|cause| explain(job, cause))?;
    let total = job.paths.len().saturating_mul(structure.size());
    require_few_values(total)?;
    // Too little memory shows now, and not after most files have been read.
    hint::black_box(room_for::<f32>(total)?);
    let mut values = Values::read(&structure, false).map_err(|cause| explain(job, cause))?;
    match values.is_double() {
        true => run_rules(job, &files, &structure, values.table::<f64>()?, remarks, finish),
        false => run_rules(job, &files, &structure, values.table::<f32>()?, remarks, finish),
    }
}

/// Runs the rules, and says what the result alone does not show.
fn run_rules<T: Working, R>(
    job: &Job,
    files: &Files,
    structure: &Structure<FileNode>,
    mut table: Table<T>,
    remarks: &mut Vec<Remark>,
    finish: impl FnOnce(Finished) -> Result<R>,
) -> Result<R> {
    let mut aggregators: Vec<_> = files.policy.rules().iter().map(Aggregator::new).collect();
    let mut row = vec![T::zero(); table.width()];
    let report = table
        .aggregate(&files.policy, &mut Vec::from_iter(&mut aggregators), &job.context, &mut row)
        .map_err(|cause| explain(job, cause))?;
    for (&client, cause) in &report.faults {
        let (fault, n, f) = (name_fault(job, client, cause), report.n, report.f);
        remarks.push(Warning(format!("dropped {fault}; n={n} and f={f} remain")));
    }
    if !report.uncovered.is_empty() {
        remarks.push(Note(format!(
            "a kappa covers only floats; the lower median serves for {}, where the clients differ",
            quoted_list("tensor", &report.uncovered)
        )));
    }
    if !report.repaired.is_empty() {
        remarks.push(Note(format!(
            "repaired {} with cwtm, since the rule's values were far below the clients'",
            quoted_list("tensor", &report.repaired)
        )));
    }
    remarks.extend(report.warnings.iter().cloned().map(Warning));
    finish(Finished {
        report,
        aggregate: &|| {
            Model::new(files, structure.output(&table, &row)?, &row).map(Aggregate::Model)
        },
        certify: &|kappa| Ok(table.certify(&row, kappa)?),
    })
}

/// As in `client 2: c.npz has no tensors`.
fn name_fault(job: &Job, client: usize, cause: &str) -> String {
    let file = job.paths[client].display().to_string().replace(char::is_control, " ");
    format!("client {client}: {file} {cause}")
}

/// Adds the files' names to a refusal.
fn explain(job: &Job, cause: error::Error) -> Error {
    const SHOWN: usize = 30;
    let (error::Error::TooManyFaulty(faults) | error::Error::NoUpdates(faults)) = cause else {
        return cause.into();
    };
    let line = |(&client, cause): (_, &String)| format!("\n  {}", name_fault(job, client, cause));
    let lines: String = faults.iter().take(SHOWN).map(line).collect();
    let faulty = count(faults.len(), "faulty client");
    Error::new(format!("{faulty}, but f is {}:{lines}", job.context.f()))
}
