//! Starting a job: whether its files are rows or models.

use std::path::Path;

use byzopt::Certificate;
use byzopt_formats::read::read_within;
use byzopt_formats::tensor_file::has_names;
use byzopt_formats::tensor_writer::TensorFormat;
use byzopt_formats::{Format, Result};

use super::job::{Done, Goal, Job, Remark};
use super::result::Aggregate;
use crate::aggregate::Report;

impl Job {
    /// Runs the rules. With `out`, the result is written there, whole or not at all. That name is
    /// checked first, so that a bad one fails before long work.
    pub fn aggregate(
        &self,
        out: Option<&Path>,
        remarks: &mut Vec<Remark>,
    ) -> Result<(Aggregate, Report)> {
        let done = self.start(Goal::Aggregate(out), remarks)?;
        Ok((done.aggregate.expect("it was the goal"), done.report))
    }

    /// Measures the aggregate against every choice of f hostile clients, and tests `kappa`, or
    /// without it the κ of the report.
    pub fn certify(
        &self,
        kappa: Option<f64>,
        remarks: &mut Vec<Remark>,
    ) -> Result<(Certificate, Report)> {
        let done = self.start(Goal::Certificate(kappa), remarks)?;
        Ok((done.certificate.expect("it was the goal"), done.report))
    }

    fn start(&self, goal: Goal, remarks: &mut Vec<Remark>) -> Result<Done> {
        let path = match &self.paths[..] {
            [path] if !path.is_dir() => path,
            _ => return Ok(self.on_models_with_remarks(goal, remarks)?),
        };
        // Rows have no names to write, so a lone file is a client if it and the output have them.
        // A pipe can be read only once, so it is not looked into.
        let wants_names = |out| TensorFormat::of(out).is_ok() && Format::of(out).is_err();
        let is_named = || read_within(path, |_| None).is_ok_and(|start| has_names(&start));
        if matches!(goal, Goal::Aggregate(Some(out)) if wants_names(out))
            && path.is_file()
            && is_named()
        {
            remarks.push(Remark::Warning(format!(
                "{}: read as the only client's model; if it holds one row a client, let --out end \
                 in .npy or .csv",
                path.display()
            )));
            return Ok(self.on_models_with_remarks(goal, remarks)?);
        }
        self.on_rows(path, goal, remarks)
    }
}
