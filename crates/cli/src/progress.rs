//! Progress bars, on standard error if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar over `steps` pieces of work.
pub fn bar(what: &'static str, steps: usize) -> ProgressBar {
    let template = "{prefix} [{bar:30}] {pos}/{len}, {eta} left {msg}";
    styled(ProgressBar::new(steps as u64), template).with_prefix(what)
}

/// A bar over the rounds of a run or a sweep.
pub fn rounds(rounds: u64) -> ProgressBar {
    styled(ProgressBar::new(rounds), "{prefix}[{wide_bar}] {pos}/{len} rounds, {eta} left")
}

/// A bar over the bytes of a file, or just their count if its length is unknown.
pub fn bytes(name: &str, length: Option<u64>) -> ProgressBar {
    let (bar, template) = match length {
        Some(bytes) => (ProgressBar::new(bytes), "{msg} [{wide_bar}] {total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{msg} {bytes}"),
    };
    styled(bar, template).with_message(name.to_owned())
}

/// Every bar disappears when it is dropped.
fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    bar.with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear)
}
