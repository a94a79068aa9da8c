//! Reading back the folder of a run or a sweep, finished or not.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::checkpoint::{self, Record};
use super::folder::{CHECKPOINT, RUN, RUNS, SWEEP};
use super::{Config, Draft, Metrics, Status};
use crate::error::{Error, Result};

pub struct Results {
    /// The dotted keys that the sweep varies, the slowest first. A single run has none.
    pub swept: Vec<&'static str>,
    /// In the order of the grid, without the points that were skipped.
    pub runs: Vec<Run>,
}

pub struct Run {
    /// The name of its folder.
    pub name: String,
    pub config: Config,
    pub status: Status,
    /// By rising round. Empty until the run's first checkpoint.
    pub metrics: Vec<Metrics>,
}

impl Run {
    pub(super) fn new(folder: &Path, config: Config, record: Option<Record>) -> Self {
        let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy().into();
        let (status, metrics) = record
            .map_or((Status::Unfinished, Vec::new()), |record| (record.status, record.metrics));
        Self { name, config, status, metrics }
    }

    /// The latest row, or zeros and blanks before there is one.
    pub fn last(&self) -> Metrics {
        self.metrics.last().copied().unwrap_or_default()
    }
}

/// Needs neither the data nor the lock, so it works while the experiment is under way.
pub fn load(folder: &Path) -> Result<Results> {
    if let Some(run) = load_run(folder)? {
        return Ok(Results { swept: Vec::new(), runs: vec![run] });
    }
    let foreign = || Error::new("this is not the folder of a run or a sweep").in_file(folder);
    let (text, file) = SWEEP.stored(folder).ok_or_else(foreign)?;
    let parent = folder.join(RUNS);
    let places = sorted_entries(&parent)
        .map_err(|cause| Error::new(format!("cannot read it: {cause}")).in_file(&parent))?;
    let runs = places.iter().filter_map(|place| load_run(place).transpose());
    Ok(Results { swept: Draft::parse(&text, &file)?.swept(), runs: runs.collect::<Result<_>>()? })
}

fn load_run(folder: &Path) -> Result<Option<Run>> {
    let Some((text, file)) = RUN.stored(folder) else { return Ok(None) };
    let record = checkpoint::read(&folder.join(CHECKPOINT))?.map(|checkpoint| checkpoint.record);
    let config = Config::stored(record.as_ref().map_or(&text, |record| &record.config), &file)?;
    Ok(Some(Run::new(folder, config, record)))
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::{Library, sweep};

    #[test]
    fn a_sweep_loads_in_grid_order_with_its_unfinished_runs() {
        let (folder, mut library) = (tempfile::tempdir().unwrap(), Library::new("".into()));
        let text =
            "task = 'quadratic'\nrounds = 4\n[sweep]\nrule = ['krum', 'gm']\nstep.x = [1, 0]";
        let draft = Draft::parse(text, Path::new("")).unwrap();
        sweep(&draft, &mut library, folder.path(), None).unwrap();
        let last = folder.path().join("runs/4_gm_step.x-0.0");
        fs::remove_file(last.join(CHECKPOINT)).unwrap();

        let Results { swept, runs } = load(folder.path()).unwrap();
        let describe = |run: &Run| {
            let [rule, step] = ["rule", "step.x"].map(|key| run.config.shown(key));
            format!("{rule} {step} {} {}", run.status, run.metrics.len())
        };
        assert_eq!(swept, ["rule", "step.x"]);
        assert_eq!(
            runs.iter().map(describe).collect::<Vec<_>>(),
            [
                "krum 1.0 finished 5",
                "krum 0.0 finished 5",
                "gm 1.0 finished 5",
                "gm 0.0 unfinished 0"
            ]
        );
        assert_eq!(load(&last).unwrap().runs[0].config, runs[3].config);
        assert!(load(&folder.path().join(RUNS)).is_err());
    }
}
