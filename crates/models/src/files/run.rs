//! Running a job, on rows or on models as its files suggest.

use std::path::Path;

use byzopt::Certificate;
use byzopt_formats::read::read_within;
use byzopt_formats::tensor_file::{TensorFormat, has_names};
use byzopt_formats::{Format, Result, refuse_overwriting};

use super::job::Job;
use super::models::output_format;
use super::remarks::Remark;
use super::result::{Aggregate, Finished};
use super::{on_models, on_rows};
use crate::aggregate::Report;

/// These add to `remarks` even if they fail, since what was skipped often explains the error.
impl Job {
    /// Runs the rules. `out` is where the caller will [write](Aggregate::write) the result. It is
    /// checked first, so that a bad name fails before long work.
    pub fn aggregate(
        &self,
        out: Option<&Path>,
        remarks: &mut Vec<Remark>,
    ) -> Result<(Aggregate, Report)> {
        let (aggregate, report) =
            self.run(out, remarks, |run| Ok(((run.aggregate)()?, run.report)))?;
        if report.parts.is_empty() {
            let warning = "the models have no floats, so no rule has run and there is no kappa";
            remarks.push(Remark::Warning(warning.into()));
        }
        Ok((aggregate, report))
    }

    /// Measures the aggregate against every choice of f hostile clients, and tests `kappa`, or
    /// without it the κ of the report.
    pub fn certify(
        &self,
        kappa: Option<f64>,
        remarks: &mut Vec<Remark>,
    ) -> Result<(Certificate, Report)> {
        self.run(None, remarks, |Finished { report, certify, .. }| {
            Ok((certify(kappa.or(report.guarantee.kappa()))?, report))
        })
    }

    fn run<R>(
        &self,
        out: Option<&Path>,
        remarks: &mut Vec<Remark>,
        finish: impl FnOnce(Finished) -> Result<R>,
    ) -> Result<R> {
        match self.has_models(out, remarks)? {
            true => on_models::run(self, remarks, finish),
            false => {
                on_rows::run(self, remarks, finish).map_err(|error| error.in_file(&self.paths[0]))
            }
        }
    }

    /// Whether each file is one client.
    fn has_models(&self, out: Option<&Path>, remarks: &mut Vec<Remark>) -> Result<bool> {
        let Some(out) = out else { return Ok(self.paths.len() != 1) };
        self.paths.iter().try_for_each(|path| refuse_overwriting(path, out))?;
        let [path] = &self.paths[..] else { return output_format(out).map(|_| true) };
        // Rows have no names to write, so a lone file is a client if it and the output have them.
        // A pipe can be read only once, so it is not looked into.
        let wants_names = TensorFormat::of(out).is_some_and(|format| format != TensorFormat::Npy);
        let is_named = || read_within(path, |_| None).is_ok_and(|start| has_names(&start));
        if !(wants_names && path.is_file() && is_named()) {
            return Format::of(out).map(|_| false);
        }
        remarks.push(Remark::Warning(format!(
            "{}: read as the only client's model; if it holds one row a client, let --out end in \
             .npy or .csv",
            path.display()
        )));
        Ok(true)
    }
}
