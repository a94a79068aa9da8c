//! Running the rules on files, which hold rows or models.

use std::hint;
use std::path::{Path, PathBuf};

use byzopt::{Aggregator, Certificate, Context, Real, Rows, RuleSpec};
use byzopt_formats::read::read_within;
use byzopt_formats::tensor_file::{TensorFormat, has_names};
use byzopt_formats::wording::{count, quoted_list};
use byzopt_formats::{Error, Format, Result, refuse_overwriting};

use self::Remark::{Note, Warning};
use super::limits::{MOST_VALUES, require_at_most};
use super::node::{FileNode, Files};
use super::result::{Aggregate, Model};
use super::rows::{Floats, Reading, TextOptions, Updates};
use crate::aggregate::Report;
use crate::error::{self, room_for};
use crate::policy::Policy;
use crate::structure::Structure;
use crate::values::{Values, Working};

/// Files of updates, and the rules to run on them.
pub struct Job {
    /// One file with a row for each client, or one file for each client.
    pub paths: Vec<PathBuf>,
    /// The default rule.
    pub rule: RuleSpec,
    /// Pairs of a glob, and a rule or `skip`.
    pub entries: Vec<(String, String)>,
    /// The number of hostile clients to tolerate, and the seed.
    pub context: Context,
    /// How to read a text file.
    pub text: TextOptions,
}

/// One thing to tell the user. A job that fails leaves them too: they often explain the error.
#[derive(Clone, Debug, PartialEq)]
pub enum Remark {
    /// What was done.
    Note(String),
    /// Why the result may not be the one that the user wants.
    Warning(String),
}

/// A job under way.
struct Run<'a, R> {
    job: &'a Job,
    remarks: &'a mut Vec<Remark>,
    /// Takes what it wants from the end of the run, while the updates are still in memory.
    finish: &'a dyn Fn(Finished) -> Result<R>,
}

/// The end of a run. It hides whether the updates are rows or models, and in which precision.
struct Finished<'a> {
    report: Report,
    aggregate: &'a dyn Fn() -> Result<Aggregate>,
    /// It is given the κ to test.
    certify: &'a dyn Fn(Option<f64>) -> Result<Certificate>,
}

impl Job {
    /// Which rule each entry gets. It is an error if one of `entries` names no rule.
    pub fn policy(&self) -> Result<Policy> {
        Ok(Policy::new(self.rule.clone(), &self.entries)?)
    }

    /// Runs the rules. `out` is where the caller will [write](Aggregate::write) the result. It is
    /// checked first, so that a bad name fails before long work.
    pub fn aggregate(
        &self,
        out: Option<&Path>,
        remarks: &mut Vec<Remark>,
    ) -> Result<(Aggregate, Report)> {
        let finish = &|run: Finished| Ok(((run.aggregate)()?, run.report));
        let (aggregate, report) = Run { job: self, remarks, finish }.start(out)?;
        if report.parts.is_empty() {
            let warning = "the models have no floats, so no rule has run and there is no kappa";
            remarks.push(Warning(warning.into()));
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
        let finish = &|Finished { report, certify, .. }: Finished| {
            Ok((certify(kappa.or(report.guarantee.kappa()))?, report))
        };
        Run { job: self, remarks, finish }.start(None)
    }
}

impl<R> Run<'_, R> {
    fn start(self, out: Option<&Path>) -> Result<R> {
        let paths = &self.job.paths;
        if let Some(out) = out {
            paths.iter().try_for_each(|path| refuse_overwriting(path, out))?;
        }
        let [path] = &paths[..] else {
            out.map(TensorFormat::of).transpose()?;
            return self.read_models();
        };
        // Rows have no names to write, so a lone file is a client if it and the output have them.
        // A pipe can be read only once, so it is not looked into.
        let wants_names = |out| TensorFormat::of(out).is_ok() && Format::of(out).is_err();
        let is_named = || read_within(path, |_| None).is_ok_and(|start| has_names(&start));
        if out.is_some_and(wants_names) && path.is_file() && is_named() {
            self.remarks.push(Warning(format!(
                "{}: read as the only client's model; if it holds one row a client, let --out end \
                 in .npy or .csv",
                path.display()
            )));
            return self.read_models();
        }
        out.map(Format::of).transpose()?;
        self.read_rows(path).map_err(|error| error.in_file(path))
    }

    fn read_rows(self, path: &Path) -> Result<R> {
        if !self.job.entries.is_empty() {
            return Err(Error::new("--entry names tensors, so it needs one file a client"));
        }
        let mut reading = Reading::new(self.job.text, self.job.context.f());
        let updates = Updates::read(path, &mut reading);
        let placed = |remark: &String| format!("{}: {remark}", path.display());
        self.remarks.extend(reading.notes.iter().map(placed).map(Note));
        self.remarks.extend(reading.warnings.iter().map(placed).map(Warning));
        let updates = updates?;
        match &updates.values {
            Floats::Single(values) => self.on_rows(&updates, values, Floats::Single),
            Floats::Double(values) => self.on_rows(&updates, values, Floats::Double),
        }
    }

    /// Runs the rule, and names the rows that it dropped.
    fn on_rows<T: Real>(
        self,
        file: &Updates,
        values: &[T],
        wrap: fn(Vec<T>) -> Floats,
    ) -> Result<R> {
        let Job { paths, rule, context, .. } = self.job;
        let rows = Rows::from_flat(values, file.count).map_err(Error::new)?;
        let mut row = vec![T::zero(); rows.d()];
        let report = Aggregator::new(rule)
            .aggregate(&rows, context, &mut row)
            .map_err(|cause| file.explain(cause, rows.d()))?;
        if !report.dropped.is_empty() {
            let (path, dropped) = (paths[0].display(), file.describe(&report.dropped));
            self.remarks.push(Warning(format!(
                "{path}: dropped {dropped} for a NaN, an infinity or an empty cell; n={} and f={} \
                 remain",
                report.n, report.f
            )));
        }
        (self.finish)(Finished {
            report: Report::of_rows(rule, &report),
            aggregate: &|| Ok(Aggregate::Row(wrap(row.clone()))),
            certify: &|kappa| byzopt::certify(&rows, &row, context.f(), kappa).map_err(Error::new),
        })
    }

    fn read_models(self) -> Result<R> {
        let Job { paths, context, text, .. } = self.job;
        if *text != TextOptions::default() {
            let warning = "each file is one client, so the flags for text do nothing";
            self.remarks.push(Warning(warning.into()));
        }
        let files = Files::new(paths, self.job.policy()?)?;
        let structure = Structure::vote(files.updates(), None, context.f(), &files.policy)
            .map_err(|cause| self.explain(cause))?;
        let total = paths.len().saturating_mul(structure.size());
        require_at_most(total, MOST_VALUES, "values")?;
        // Too little memory shows now, and not after most files have been read.
        hint::black_box(room_for::<f32>(total)?);
        let values = Values::read(&structure, false).map_err(|cause| self.explain(cause))?;
        match values.is_double() {
            true => self.on_models::<f64>(&files, &structure, values),
            false => self.on_models::<f32>(&files, &structure, values),
        }
    }

    /// Runs the rules, and says what the result alone does not show.
    fn on_models<T: Working>(
        self,
        files: &Files,
        structure: &Structure<FileNode>,
        mut values: Values<Vec<u8>>,
    ) -> Result<R> {
        let (policy, mut table) = (&files.policy, values.table::<T>()?);
        let mut aggregators: Vec<_> = policy.rules().iter().map(Aggregator::new).collect();
        let mut row = vec![T::zero(); table.width()];
        let report = table
            .aggregate(policy, &mut Vec::from_iter(&mut aggregators), &self.job.context, &mut row)
            .map_err(|cause| self.explain(cause))?;
        for fault in &report.faults {
            let (fault, n, f) = (self.name_fault(fault), report.n, report.f);
            self.remarks.push(Warning(format!("dropped {fault}; n={n} and f={f} remain")));
        }
        if !report.uncovered.is_empty() {
            self.remarks.push(Note(format!(
                "a kappa covers only floats; the lower median serves for {}, where the clients \
                 differ",
                quoted_list("tensor", &report.uncovered)
            )));
        }
        if !report.repaired.is_empty() {
            self.remarks.push(Note(format!(
                "repaired {} with cwtm, since the rule's values were far below the clients'",
                quoted_list("tensor", &report.repaired)
            )));
        }
        self.remarks.extend(report.warnings.iter().cloned().map(Warning));
        let model = || Model::new(files, structure.output(&table, &row)?, &row);
        (self.finish)(Finished {
            report,
            aggregate: &|| model().map(Aggregate::Model),
            certify: &|kappa| Ok(table.certify(&row, kappa)?),
        })
    }

    /// As in `client 2: c.npz has no tensors`.
    fn name_fault(&self, (&client, cause): (&usize, &String)) -> String {
        let file = self.job.paths[client].display().to_string().replace(char::is_control, " ");
        format!("client {client}: {file} {cause}")
    }

    /// Adds the names of the models' files to a refusal.
    fn explain(&self, cause: error::Error) -> Error {
        const SHOWN: usize = 30;
        let (error::Error::TooManyFaulty(faults) | error::Error::NoUpdates(faults)) = cause else {
            return cause.into();
        };
        let lines = Vec::from_iter(faults.iter().take(SHOWN).map(|fault| self.name_fault(fault)));
        let (faulty, f) = (count(faults.len(), "faulty client"), self.job.context.f());
        Error::new(format!("{faulty}, but f is {f}:\n  {}", lines.join("\n  ")))
    }
}
