//! A job on one model for each client.

use std::hint;
use std::path::Path;

use byzopt_formats::wording::{count, quoted_list};

use super::clients::Clients;
use super::destination::{Destination, is_folder};
use super::job::Remark::{self, Note, Warning};
use super::job::{Done, Goal, Job};
use super::limits::{MOST_PARAMETERS, MOST_VALUES, require_at_most};
use super::node::FileNode;
use super::rows::TextOptions;
use crate::aggregate::Report;
use crate::error::{Error, Result, room_for};
use crate::lora::{self, LORA_ADVICE};
use crate::models::Models;
use crate::store::Store;

impl Job {
    /// Takes each path as one client's model, and writes their aggregate to the file or folder `out`,
    /// whole or not at all.
    ///
    /// # Errors
    ///
    /// As for [`Models::read`] and [`Table::aggregate`](crate::Table::aggregate), and if `out` cannot
    /// be written or would replace an input.
    pub fn merge(&self, out: &Path) -> Result<Report> {
        Ok(self.on_models(Goal::Aggregate(Some(out)))?.report)
    }

    fn on_models(&self, goal: Goal) -> Result<Done> {
        if let Goal::Aggregate(Some(out)) = goal {
            self.refuse_overwriting_inputs(out)?;
            is_folder(out, &self.paths)?;
        }
        let (options, n) = (self.options()?, self.paths.len());
        let clients = Clients::open(&self.paths, self.base.as_deref(), self.lora)?;
        let node = |client| FileNode::new(&clients, &options.policy, client);
        let (updates, base) = ((0..n).map(node).collect(), self.base.as_ref().map(|_| node(n)));
        let models = Models::read(updates, base, &options, |size| self.approve(size, goal))?;
        let mut table = models.table()?;
        let destination = match goal {
            Goal::Aggregate(out) => Some(Destination::new(
                self,
                out,
                &clients,
                models.output(&table),
                &models.layers(),
            )?),
            Goal::Certificate(_) => None,
        };
        let mut done =
            self.solve(&mut table, goal, destination.as_ref().map(|own| own as &dyn Store))?;
        clients.files().try_for_each(|file| file.verify())?;
        if let Some(mut destination) = destination {
            done.report.warnings.append(&mut destination.warnings);
            done.report.notes.append(&mut destination.notes);
            done.aggregate = Some(destination.finish()?);
        }
        Ok(done)
    }

    /// Refuses models of `size` values that are past a limit, before any value is read.
    fn approve(&self, size: usize, goal: Goal) -> Result<()> {
        require_at_most(size, MOST_PARAMETERS, "values in a model")?;
        if matches!(goal, Goal::Aggregate(None)) && !self.lora {
            let advice = |cause: &dyn ToString| {
                Error::Invalid(cause.to_string() + "; write the result with --out")
            };
            let total = self.paths.len().saturating_mul(size);
            require_at_most(total, MOST_VALUES, "values").map_err(|cause| advice(&cause))?;
            hint::black_box(room_for::<serde_json::Value>(size).map_err(|cause| advice(&cause))?);
        }
        Ok(())
    }

    /// Runs the job, and says what the result alone does not show.
    pub(super) fn on_models_with_remarks(
        &self,
        goal: Goal,
        remarks: &mut Vec<Remark>,
    ) -> Result<Done> {
        if self.text != TextOptions::default() {
            remarks
                .push(Warning("each file is one client, so the flags for text do nothing".into()));
        }
        let done = self.on_models(goal).map_err(|cause| self.with_names(cause))?;
        let report = &done.report;
        for fault in &report.faults {
            let (fault, n, f) = (self.name_fault(fault), report.n, report.f);
            remarks.push(Warning(format!("dropped {fault}; n={n} and f={f} remain")));
        }
        if !report.uncovered.is_empty() {
            remarks.push(Note(format!(
                "a kappa covers only floats; the lower median serves for {}, where the clients \
                 differ",
                quoted_list("tensor", &report.uncovered)
            )));
        }
        if !report.repaired.is_empty() {
            remarks.push(Note(format!(
                "repaired {} with cwtm, since the rule's values were far below the clients'",
                quoted_list("tensor", &report.repaired)
            )));
        }
        remarks.extend(report.notes.iter().cloned().map(Note));
        remarks.extend(report.warnings.iter().chain(&report.advice).cloned().map(Warning));
        if report.parts.is_empty() && matches!(goal, Goal::Aggregate(_)) {
            let warning = "the models have no floats, so no rule has run and there is no kappa";
            remarks.push(Warning(warning.into()));
        }
        Ok(done)
    }

    /// As in `client 2: c.npz has no tensors`.
    fn name_fault(&self, (&client, cause): (&usize, &String)) -> String {
        let file = self.paths[client].display().to_string().replace(char::is_control, " ");
        format!("client {client}: {file} {cause}")
    }

    /// Adds the names of the models' files to a refusal.
    fn with_names(&self, cause: Error) -> Error {
        const SHOWN: usize = 30;
        let faults = match (cause, &self.base) {
            (Error::TooManyFaulty(faults) | Error::NoUpdates(faults), _) => faults,
            (Error::Like(cause), Some(base)) => {
                return Error::Invalid(format!("the base {} {cause}", base.display()));
            }
            (other, _) => return other,
        };
        let lines = Vec::from_iter(faults.iter().take(SHOWN).map(|fault| self.name_fault(fault)));
        let (faulty, f) = (count(faults.len(), "faulty client"), self.context.f());
        let differ_in_rank = |cause: &String| cause.contains("the shape") && lora::is_factor(cause);
        let advice =
            if !self.lora && faults.values().all(differ_in_rank) { LORA_ADVICE } else { "" };
        Error::Invalid(format!("{faulty}, but f is {f}:\n  {}{advice}", lines.join("\n  ")))
    }
}
