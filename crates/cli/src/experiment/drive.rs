//! Taking one run from wherever it stands to its end.

use std::path::Path;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::engine::{self, Engine};
use super::folder::{CHECKPOINT, LEARNT, METRICS, RunFolder};
use super::{Config, Library, Metrics, Run, Status, metrics};
use crate::console;
use crate::error::Result;

const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
/// Work for this many times as long as a checkpoint took, so that they cost 2% at most.
const WORK_PER_SAVE: u32 = 50;

/// How a run shows and saves its progress. Neither affects its result.
pub struct Pace {
    /// Counts rounds.
    pub bar: ProgressBar,
    /// The time between checkpoints, if the user chose it.
    pub pause: Option<Duration>,
}

/// Runs `config` in the folder `out`, going on from its checkpoint if there is one.
pub fn run(config: &Config, library: &mut Library, out: &Path, pace: &Pace) -> Result<Run> {
    // Whatever can be refused is refused before the folder is touched.
    let data = engine::data(config, library)?;
    let mut engine = engine::build(config, data)?;
    let mut folder = RunFolder::claim(out, config, data.and_then(|data| data.fingerprint.clone()))?;
    if folder.record.status == Status::Unfinished {
        begin(engine.as_mut(), &mut folder, &pace.bar)?;
        complete(engine.as_mut(), config.whole("evaluate_every"), &mut folder, pace)?;
    } else {
        look_over(&folder)?;
    }
    Ok(Run::new(out, config.clone(), Some(folder.record)))
}

fn begin(engine: &mut dyn Engine, folder: &mut RunFolder, bar: &ProgressBar) -> Result<()> {
    let Some(state) = folder.state.take() else { return evaluate(engine, folder) };
    engine.restore(&state).map_err(|error| error.in_file(&folder.path.join(CHECKPOINT)))?;
    let (place, round) = (folder.path.display(), engine.round());
    bar.suspend(|| console::note(format!("{place}: going on from round {round}")));
    bar.inc(round);
    bar.reset_eta();
    Ok(())
}

fn complete(
    engine: &mut dyn Engine,
    every: u64,
    folder: &mut RunFolder,
    pace: &Pace,
) -> Result<()> {
    let (mut saved, mut pause) = (Instant::now(), SHORTEST_PAUSE);
    loop {
        let started = Instant::now();
        folder.record.status = engine.advance()?;
        folder.record.seconds += started.elapsed().as_secs_f64();
        pace.bar.inc(1);
        if folder.record.status != Status::Unfinished {
            break;
        }
        if engine.round().is_multiple_of(every) {
            evaluate(engine, folder)?;
        }
        if saved.elapsed() >= pace.pause.unwrap_or(pause) {
            let started = Instant::now();
            folder.save(&engine.save()?)?;
            pause = SHORTEST_PAUSE.max(started.elapsed() * WORK_PER_SAVE);
            saved = Instant::now();
        }
    }
    evaluate(engine, folder)?;
    engine.write_learnt(&folder.path)?;
    // Nothing goes on from here, so the clients' state, the bulk of a checkpoint, is left out.
    folder.save(&[])
}

fn evaluate(engine: &dyn Engine, folder: &mut RunFolder) -> Result<()> {
    let row = Metrics { seconds: folder.record.seconds, ..engine.measure()? };
    // A round that diverged does not count, so the one before it may have its row already.
    folder.record.metrics.pop_if(|last| last.round == row.round);
    folder.record.metrics.push(row);
    Ok(())
}

/// Checks the files of a run that had already ended.
fn look_over(folder: &RunFolder) -> Result<()> {
    let place = folder.path.display();
    console::note(format!("{place}: the run had already ended"));
    for name in LEARNT.into_iter().filter(|name| !folder.path.join(name).exists()) {
        console::warning(format!("{place}: {name} is gone; delete {CHECKPOINT} to run again"));
    }
    let table = folder.path.join(METRICS);
    if table.exists() { Ok(()) } else { metrics::write(&table, &folder.record.metrics) }
}
