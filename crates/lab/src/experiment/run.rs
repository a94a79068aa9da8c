//! Taking one run from wherever it stands to its end.

use std::path::Path;
use std::time::{Duration, Instant};

use super::engine::{self, Engine};
use super::folder::{CHECKPOINT, LEARNT, METRICS, RUN, RunFolder};
use super::metrics::{Metrics, Status};
use super::results::Run;
use crate::config::keys::Values;
use crate::config::{Config, Draft};
use crate::datasets::Datasets;
use crate::error::{Error, Result};
use crate::lab::Lab;
use crate::observer::{Meter, Work};
use crate::text::write_csv;

const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
/// Work for this many times as long as a checkpoint took, so that they cost 2% at most.
const WORK_PER_SAVE: u32 = 50;
/// For starting a run. A stored one goes on whatever its length.
const MOST_ROUNDS: u64 = 100_000_000_000;

impl Lab {
    /// Runs `draft` in the folder `out`, going on from its checkpoint if there is one. A folder that
    /// was started with other settings is refused. To diverge is no error, but a [`Status`].
    pub fn run(&self, draft: &Draft, out: &Path) -> Result<Run> {
        if !draft.axes.is_empty() {
            self.observer
                .note("`run` leaves the [sweep] table aside; `byzopt sweep` runs its grid");
        }
        let mut datasets = Datasets::new(self);
        let config = resolve(&draft.values, &mut datasets, out)?;
        if RUN.stored(out).is_none() {
            require_startable(&config)?;
        }
        config.warnings(&draft.values).iter().for_each(|text| self.observer.warning(text));
        let mut meter = Meter::start(&*self.observer, Work::Run, Some(config.rounds));
        let run = self.drive(&config, &mut datasets, out, &mut meter)?;
        drop(meter);
        let last = run.last();
        if last.is_mostly_projected() {
            self.warn_of_projection(&format!("{} of {} rounds", last.projections, last.round));
        }
        Ok(run)
    }

    pub(super) fn warn_of_projection(&self, rounds: &str) {
        self.observer.warning(&format!(
            "the projection shortened z in {rounds}, which biases the hypergradient; raise `radius` \
             or lower `step.z`"
        ));
    }

    pub(super) fn drive(
        &self,
        config: &Config,
        datasets: &mut Datasets,
        out: &Path,
        meter: &mut Meter,
    ) -> Result<Run> {
        // Whatever can be refused is refused before the folder is touched.
        let table = datasets.table_sha256(config)?;
        let mut engine = engine::build(config, datasets)?;
        let mut folder = RunFolder::claim(out, config, table)?;
        if folder.record.status != Status::Unfinished {
            self.check_ended(&folder)?;
            return Ok(Run::new(out, config.clone(), Some(folder.record)));
        }
        if let Some(state) = folder.state.take() {
            engine.restore(&state).map_err(|error| error.in_file(&out.join(CHECKPOINT)))?;
            let round = engine.round();
            self.observer.note(&format!("{}: going on from round {round}", out.display()));
            meter.advance(round);
        } else {
            evaluate(&*engine, &mut folder)?;
        }

        let (mut saved, mut pause) = (Instant::now(), SHORTEST_PAUSE);
        loop {
            let started = Instant::now();
            folder.record.status = engine.advance()?;
            folder.record.seconds += started.elapsed().as_secs_f64();
            meter.advance(1);
            if folder.record.status != Status::Unfinished {
                break;
            }
            if engine.round().is_multiple_of(config.evaluate_every) {
                evaluate(&*engine, &mut folder)?;
            }
            if saved.elapsed() >= self.checkpoint_every.unwrap_or(pause) {
                let started = Instant::now();
                folder.save(&engine.save()?)?;
                pause = SHORTEST_PAUSE.max(started.elapsed() * WORK_PER_SAVE);
                saved = Instant::now();
            }
        }
        evaluate(&*engine, &mut folder)?;
        engine.write_learnt(out)?;
        // Nothing goes on from here, so the clients' state, the bulk of a checkpoint, is left out.
        folder.save(&[])?;
        Ok(Run::new(out, config.clone(), Some(folder.record)))
    }

    /// Checks the files of a run that had already ended.
    fn check_ended(&self, folder: &RunFolder) -> Result<()> {
        let place = folder.path.display();
        self.observer.note(&format!("{place}: the run had already ended"));
        for name in LEARNT.into_iter().filter(|name| !folder.path.join(name).exists()) {
            let text = format!("{place}: {name} is gone; delete {CHECKPOINT} to run again");
            self.observer.warning(&text);
        }
        let table = folder.path.join(METRICS);
        if table.exists() { Ok(()) } else { write_csv(&table, &folder.record.metrics) }
    }
}

/// The config of the run in the folder `out`.
pub(super) fn resolve(given: &Values, datasets: &mut Datasets, out: &Path) -> Result<Config> {
    let mut config = Config::resolve(given, &mut |source| Ok(datasets.open(source)?.0))?;
    config.default_to_owners(|| {
        RUN.stored(out).and_then(|(text, file)| Config::stored(&text, &file).ok())
    });
    Ok(config)
}

pub(super) fn require_startable(config: &Config) -> Result<()> {
    match config.rounds {
        ..=MOST_ROUNDS => Ok(()),
        rounds => Err(Error::new(format!("`rounds` is {rounds}; the limit is {MOST_ROUNDS}"))),
    }
}

fn evaluate(engine: &dyn Engine, folder: &mut RunFolder) -> Result<()> {
    let row = Metrics { seconds: folder.record.seconds, ..engine.measure()? };
    // A round that diverged does not count, so the one before it may have its row already.
    folder.record.metrics.pop_if(|last| last.round == row.round);
    folder.record.metrics.push(row);
    Ok(())
}
