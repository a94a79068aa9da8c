//! A job on one file with a row for each client.

use std::path::Path;

use byzopt::{Aggregator, Rows, certify, certify_weighted};
use byzopt_formats::wording::count;
use byzopt_formats::{Error, Format, Result, write_vector};

use super::job::Remark::{self, Note, Warning};
use super::job::{Done, Goal, Job};
use super::result::Aggregate;
use super::rows::{Floats, Reading, Updates};
use crate::aggregate::Report;
use crate::table::Table;
use crate::values::Values;
use crate::view::Working;

impl Job {
    pub(super) fn on_rows(
        &self,
        path: &Path,
        goal: Goal,
        remarks: &mut Vec<Remark>,
    ) -> Result<Done> {
        if let Goal::Aggregate(Some(out)) = goal {
            self.refuse_overwriting_inputs(out)?;
            Format::of(out)?;
        }
        if !self.entries.is_empty() || self.lora {
            let flag = if self.lora { "--lora" } else { "--entry" };
            let cause = format!("{flag} names tensors, so it needs one file a client");
            return Err(Error::new(cause).in_file(path));
        }
        let file = self.read(path, remarks)?;
        let base =
            self.base.as_ref().map(|base| self.read_base(base, &file, remarks)).transpose()?;
        let done = match &file.values {
            Floats::Single(values) => self.on_values(&file, values, base, goal, Floats::Single),
            Floats::Double(values) => self.on_values(&file, values, base, goal, Floats::Double),
        }?;
        let Report { n, f, faults, .. } = &done.report;
        if !faults.is_empty() {
            let dropped = file.describe(&Vec::from_iter(faults.keys().copied()));
            remarks.push(Warning(format!(
                "{}: dropped {dropped} for a NaN, an infinity or an empty cell; n={n} and f={f} remain",
                path.display()
            )));
        }
        Ok(done)
    }

    fn read(&self, path: &Path, remarks: &mut Vec<Remark>) -> Result<Updates> {
        let mut reading = Reading::new(self.text, self.context.f());
        let updates = Updates::read(path, &mut reading);
        let placed = |remark: &String| format!("{}: {remark}", path.display());
        remarks.extend(reading.notes.iter().map(placed).map(Note));
        remarks.extend(reading.warnings.iter().map(placed).map(Warning));
        updates.map_err(|error| error.in_file(path))
    }

    /// The values of a base, which may be one row or one column.
    fn read_base(
        &self,
        path: &Path,
        rows: &Updates,
        remarks: &mut Vec<Remark>,
    ) -> Result<Vec<f64>> {
        let base = self.read(path, remarks)?;
        let width = base.width();
        let values: Vec<f64> = match base.values {
            Floats::Single(values) => values.into_iter().map(f64::from).collect(),
            Floats::Double(values) => values,
        };
        // Here a row of empty cells cannot be a faulty client, so it is a gap.
        let is_gap = |row: &&[f64]| width > 1 && row.iter().all(|value| value.is_nan());
        let values =
            Vec::from_iter(values.chunks(width).filter(|row| !is_gap(row)).flatten().copied());
        let refusal = |cause: String| Err(Error::new(cause).in_file(path));
        match (values.len(), rows.width()) {
            (own, d) if own != d => {
                refusal(format!("the base has {}, but each row has {d}", count(own, "value")))
            }
            _ if values.iter().all(|value| value.is_finite()) => Ok(values),
            _ => refusal("the base holds a NaN, an infinity or an empty cell".into()),
        }
    }

    fn on_values<T: Working>(
        &self,
        file: &Updates,
        values: &[T],
        base: Option<Vec<f64>>,
        goal: Goal,
        wrap: fn(Vec<T>) -> Floats,
    ) -> Result<Done> {
        let mut row = vec![T::zero(); file.width()];
        let done = match (base, self.explain) {
            (None, false) => self.on_plain_rows(values, goal, &mut row),
            (base, _) => {
                let base = base.map(|base| Vec::from_iter(base.into_iter().map(T::narrow)));
                self.on_table(values, base.as_deref(), goal, &mut row)
            }
        };
        let mut done =
            done.map_err(|cause| file.explain(cause, self.context.f()).in_file(&self.paths[0]))?;
        done.aggregate = match goal {
            Goal::Aggregate(Some(out)) => write_vector(out, &row)
                .map(|()| Some(Aggregate::Written(count(row.len(), "value"))))?,
            Goal::Aggregate(None) => Some(Aggregate::Row(wrap(row))),
            Goal::Certificate(_) => None,
        };
        Ok(done)
    }

    /// The kernel alone serves here, and needs less memory for each of millions of rows.
    fn on_plain_rows<T: Working>(
        &self,
        values: &[T],
        goal: Goal,
        row: &mut [T],
    ) -> Result<Done, crate::Error> {
        let (rows, f) = (Rows::from_flat(values, values.len() / row.len())?, self.context.f());
        let mut aggregator = Aggregator::new(&self.rule);
        aggregator.set_weights(self.weights.clone())?;
        let report = aggregator.aggregate(&rows, &self.context, row)?;
        let mut certificate = None;
        if let Goal::Certificate(kappa) = goal {
            let kappa = kappa.or(report.guarantee.kappa());
            certificate = Some(match &self.weights {
                Some(weights) => certify_weighted(&rows, weights, row, f, kappa)?,
                None => certify(&rows, row, f, kappa)?,
            });
        }
        Ok(Done { report: Report::of_rows(&self.rule, &report), aggregate: None, certificate })
    }

    /// Takes the rows as models of one entry.
    fn on_table<T: Working>(
        &self,
        values: &[T],
        base: Option<&[T]>,
        goal: Goal,
        row: &mut [T],
    ) -> Result<Done, crate::Error> {
        let (options, shape) = (self.options()?, (values.len() / row.len(), row.len()));
        let rows = values.chunks(row.len()).chain(base).map(bytemuck::cast_slice::<T, u8>);
        let values = Values::of_rows(rows.collect(), shape, T::DTYPE, options.f);
        let mut table = Table::new(&values, &options)?;
        let buffers = table.buffers();
        let done = self.solve(&mut table, goal, Some(&buffers))?;
        T::DTYPE.decode_into(&buffers.take(0), row);
        Ok(done)
    }
}
