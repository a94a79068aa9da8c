//! Progress bars, on standard error if that is a terminal.

use std::sync::{Mutex, MutexGuard, PoisonError};

use byzopt_lab::{Lab, Observer, Progress, Work};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::console;

const STEPS: &str = "{prefix} [{bar:30}] {pos}/{len}, {eta} left {msg}";
const ROUNDS: &str = "{prefix}[{wide_bar}] {pos}/{len} rounds, {eta} left";

/// A bar over `steps` pieces of work.
pub fn bar(what: &'static str, steps: usize) -> ProgressBar {
    styled(Some(steps as u64), STEPS).with_prefix(what)
}

/// A lab that reports on standard error.
pub fn lab() -> Lab {
    Lab::default().observer(Terminal(Mutex::new(None)))
}

/// Holds the bar of the work that is under way.
struct Terminal(Mutex<Option<ProgressBar>>);

impl Terminal {
    fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Terminal {
    fn note(&self, text: &str) {
        self.bar().clone().unwrap_or_else(ProgressBar::hidden).suspend(|| console::note(text));
    }

    fn warning(&self, text: &str) {
        self.bar().clone().unwrap_or_else(ProgressBar::hidden).suspend(|| console::warning(text));
    }

    fn progress(&self, &Progress { work, done, total, .. }: &Progress) {
        let (prefix, template) = match work {
            Work::Run => ("", ROUNDS),
            Work::Sweep(run, runs) => (&*format!("run {run}/{runs} "), ROUNDS),
            Work::Download(name) if total.is_none() => (name, "{prefix} {bytes}"),
            Work::Download(name) => (name, "{prefix} [{wide_bar}] {total_bytes}, {eta} left"),
            Work::Plot => ("figures", STEPS),
            _ => ("figure", STEPS),
        };
        let mut held = self.bar();
        let bar =
            held.get_or_insert_with(|| styled(total, template).with_prefix(prefix.to_owned()));
        if bar.prefix() != prefix {
            bar.set_prefix(prefix.to_owned());
            total.inspect(|&total| bar.set_length(total));
        }
        let steps = done - bar.position();
        if steps > 0 {
            bar.inc(steps);
        }
        // The rounds of a checkpoint arrive at once, and say nothing about the speed.
        if template == ROUNDS && steps > 1 {
            bar.reset_eta();
        }
    }

    fn progress_ended(&self) {
        *self.bar() = None;
    }
}

/// Every bar disappears when it is dropped.
fn styled(length: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = length.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear)
}
