//! Running every point of a grid.

use std::path::Path;
use std::time::Duration;

use super::folder::{RUNS, RunFolder, SUMMARY, SWEEP};
use super::summary::{self, Line};
use super::{Config, Draft, Library, Pace, Run, Status, engine, grid};
use crate::error::{Error, Result};
use crate::{console, progress};

/// Runs what is left of the sweep in the folder `out`, and returns the number of skipped points.
pub fn sweep(
    draft: &Draft,
    library: &mut Library,
    out: &Path,
    pause: Option<Duration>,
) -> Result<usize> {
    let parent = out.join(RUNS);
    let mut lines = plan(draft, library, &parent)?;
    if SWEEP.stored(out).is_none() {
        let mut runs = lines.iter().filter_map(|(_, run)| run.as_ref().ok());
        runs.try_for_each(|run| run.config.require_startable())?;
    }
    let _lock = SWEEP.claim(out, &draft.listing())?;
    // Every folder is checked now, so that a changed table or a damaged file shows at once.
    for run in lines.iter_mut().filter_map(|(_, run)| run.as_mut().ok()) {
        let table = engine::data(&run.config, library)?.and_then(|data| data.fingerprint.clone());
        let folder = RunFolder::claim(&parent.join(&run.name), &run.config, table)?;
        (run.status, run.metrics) = (folder.record.status, folder.record.metrics);
    }
    let (file, swept) = (out.join(SUMMARY), draft.swept());
    summary::write(&file, &swept, &lines)?;

    let runs = lines.iter().enumerate().filter_map(|(at, (_, run))| Some((at, run.as_ref().ok()?)));
    let total = runs.clone().count();
    let unfinished = runs.filter(|(_, run)| run.status == Status::Unfinished);
    let waiting: Vec<(usize, Config)> =
        unfinished.map(|(at, run)| (at, run.config.clone())).collect();
    let ended = total - waiting.len();
    if ended > 0 {
        console::note(format!("{ended} of {total} runs had already ended"));
    }
    let rounds = waiting.iter().map(|(_, config)| config.whole("rounds"));
    let pace = Pace { bar: progress::rounds(rounds.fold(0, u64::saturating_add)), pause };
    for (number, (at, config)) in (ended + 1..).zip(waiting) {
        let end = pace.bar.position().saturating_add(config.whole("rounds"));
        pace.bar.set_prefix(format!("run {number}/{total} "));
        let run = super::run(&config, library, &parent.join(&lines[at].0.name), &pace)?;
        // A run that diverged leaves rounds that will never be counted.
        let unused = end - pace.bar.position();
        pace.bar.dec_length(unused);
        pace.bar
            .suspend(|| console::note(format!("{number}/{total} {}: {}", run.name, run.status)));
        lines[at].1 = Ok(run);
        summary::write(&file, &swept, &lines)?;
    }
    Ok(lines.len() - total)
}

/// Resolves and builds every point, before anything is written.
fn plan(draft: &Draft, library: &mut Library, parent: &Path) -> Result<Vec<Line>> {
    let (mut lines, mut warned) = (Vec::new(), Vec::new());
    for point in grid::expand(draft)? {
        let config = Config::resolve(&point.values, library)?.for_folder(&parent.join(&point.name));
        for warning in config.warnings(&point.values) {
            if !warned.contains(&warning) {
                console::warning(&warning);
                warned.push(warning);
            }
        }
        let run = match engine::build(&config, engine::data(&config, library)?) {
            Ok(_) => Ok(Run::new(Path::new(&point.name), config, None)),
            Err(reason) => {
                console::note(format!("skipped {}: {reason}", point.name));
                Err(reason.to_string())
            }
        };
        lines.push((point, run));
    }
    if lines.iter().all(|(_, run)| run.is_err()) {
        return Err(Error::new("no point of the grid can run"));
    }
    Ok(lines)
}
