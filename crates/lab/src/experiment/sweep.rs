//! Running every point of a grid.

use std::collections::HashSet;
use std::path::Path;

use byzopt_formats::wording::list;

use super::engine;
use super::folder::{RUNS, RunFolder, SUMMARY, SWEEP};
use super::metrics::Status;
use super::results::{Results, Run};
use super::run::{require_startable, resolve};
use super::summary::{self, Line};
use crate::config::Draft;
use crate::datasets::Datasets;
use crate::error::{Error, Result};
use crate::lab::Lab;
use crate::observer::{Meter, Work};

/// A sweep that has ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sweep {
    /// Its runs, diverged ones included.
    pub results: Results,
    /// The number of points whose settings do not go together, such as those with 2f ≥ n.
    pub skipped: usize,
}

impl Lab {
    /// Runs every combination of the draft's `sweep` lists in the folder `out`, or what is left of
    /// them. The whole grid is checked before anything is written.
    ///
    /// ```
    /// use byzopt_lab::{Draft, Lab};
    /// # let folder = tempfile::tempdir()?;
    /// # let out = folder.path();
    ///
    /// let mut draft: Draft = "task = 'quadratic'\nrounds = 5".parse()?;
    /// draft.set("sweep.rule", "[krum, gm]")?;
    /// let lab = Lab::default();
    /// let results = lab.sweep(&draft, out)?.results;
    /// assert_eq!(results.swept_values(&results.runs[1]), ["gm"]);
    /// assert!(lab.plot(out)?.contains(&out.join("plots/error-vs-rounds.svg")));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn sweep(&self, draft: &Draft, out: &Path) -> Result<Sweep> {
        let (parent, mut datasets) = (out.join(RUNS), Datasets::new(self));
        let mut lines = self.plan(draft, &mut datasets, &parent)?;
        if SWEEP.stored(out).is_none() {
            runs(&lines).try_for_each(|run| require_startable(&run.config))?;
        }
        let _lock = SWEEP.claim(out, &draft.listing())?;
        // Every folder is checked first, so that a changed table or a damaged file shows at once.
        for run in lines.iter_mut().filter_map(|(_, run)| run.as_mut().ok()) {
            let table = datasets.table_sha256(&run.config)?;
            let folder = RunFolder::claim(&parent.join(&run.name), &run.config, table)?;
            (run.status, run.metrics) = (folder.record.status, folder.record.metrics);
        }
        self.run_unfinished(&mut lines, &draft.swept(), &mut datasets, out)?;

        let results = Results::load(out)?;
        let projected = results.runs.iter().filter(|run| run.last().is_mostly_projected());
        let names: Vec<&str> = projected.map(|run| run.name.as_str()).collect();
        if !names.is_empty() {
            self.warn_of_projection(&format!("most rounds of {}", list("run", &names)));
        }
        Ok(Sweep { results, skipped: lines.len() - runs(&lines).count() })
    }

    /// Resolves and builds every point.
    fn plan(&self, draft: &Draft, datasets: &mut Datasets, parent: &Path) -> Result<Vec<Line>> {
        let (mut lines, mut warned) = (Vec::new(), HashSet::new());
        for point in draft.points()? {
            let config = resolve(&point.values, datasets, &parent.join(&point.name))?;
            for warning in config.warnings(&point.values) {
                if warned.insert(warning.clone()) {
                    self.observer.warning(&warning);
                }
            }
            // Data that cannot be read end the sweep, and do not just skip this point.
            datasets.table_sha256(&config)?;
            let run = match engine::build(&config, datasets) {
                Ok(_) => Ok(Run::new(Path::new(&point.name), config, None)),
                Err(reason) => {
                    self.observer.note(&format!("skipped {}: {reason}", point.name));
                    Err(reason.to_string())
                }
            };
            lines.push((point, run));
        }
        if runs(&lines).next().is_none() {
            return Err(Error::new("no point of the grid can run"));
        }
        Ok(lines)
    }

    /// Keeps the summary up to date as it goes.
    fn run_unfinished(
        &self,
        lines: &mut [Line],
        swept: &[&str],
        datasets: &mut Datasets,
        out: &Path,
    ) -> Result<()> {
        summary::write(&out.join(SUMMARY), swept, lines)?;
        let is_waiting = |run: &&Run| run.status == Status::Unfinished;
        let total = runs(lines).count();
        let mut ended = total - runs(lines).filter(is_waiting).count();
        if ended > 0 {
            self.observer.note(&format!("{ended} of {total} runs had already ended"));
        }
        let rounds = runs(lines).filter(is_waiting).map(|run| run.config.rounds);
        let rounds = rounds.fold(0, u64::saturating_add);
        let mut meter = Meter::start(&*self.observer, Work::Sweep(ended + 1, total), Some(rounds));
        for at in 0..lines.len() {
            let Some(run) = lines[at].1.as_ref().ok().filter(is_waiting) else { continue };
            ended += 1;
            meter.progress.work = Work::Sweep(ended, total);
            let end = meter.progress.done.saturating_add(run.config.rounds);
            let folder = out.join(RUNS).join(&run.name);
            let run = self.drive(&run.config, datasets, &folder, &mut meter)?;
            // A run that diverged leaves rounds that will never be counted.
            let unused = end.saturating_sub(meter.progress.done);
            meter.progress.total = meter.progress.total.map(|total| total.saturating_sub(unused));
            self.observer.note(&format!("{ended}/{total} {}: {}", run.name, run.status));
            lines[at].1 = Ok(run);
            summary::write(&out.join(SUMMARY), swept, lines)?;
        }
        Ok(())
    }
}

fn runs(lines: &[Line]) -> impl Iterator<Item = &Run> {
    lines.iter().filter_map(|(_, run)| run.as_ref().ok())
}
