//! The `byzopt` command.

mod commands;
mod console;
mod interrupt;
mod outcome;
mod progress;
mod table;

use std::process::ExitCode;

use clap::{Parser, value_parser};

use commands::Command;
use outcome::Result;

const CHECK_FAILED: u8 = 1;
/// clap uses the same code for bad arguments.
const BAD_INPUT: u8 = 2;

/// Byzantine-robust aggregation and federated bilevel optimization, with checked guarantees
///
/// Without a command, it checks the theory and draws out/error-vs-delta.svg.
#[derive(Parser)]
#[command(name = "byzopt", version)]
#[command(after_help = commands::arguments::examples(&["check", "kappa -n 25 -f 7", "run digits --out out/digits"])
    + "\n\nExit codes: 0 done, 1 a check failed, 2 bad input.")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,

    /// Print the result as one JSON object
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,

    /// Number of threads; results do not depend on it [default: one a core]
    #[arg(long, global = true, value_name = "N", help_heading = "Global options")]
    #[arg(value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        console::remark("error", error);
        ExitCode::from(BAD_INPUT)
    })
}

fn run(cli: Cli) -> Result<ExitCode> {
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.into())
            .build_global()
            .map_err(|cause| format!("cannot start {threads} threads: {cause}"))?;
    }
    let outcome = cli.command.map_or_else(commands::check::main_job, Command::run)?;
    let shown = if cli.json { outcome.json.to_string() } else { outcome.text };
    console::result(shown.trim_end())?;
    Ok(if outcome.passed { ExitCode::SUCCESS } else { ExitCode::from(CHECK_FAILED) })
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    fn require_examples(command: &mut clap::Command, path: &str) {
        let help = command.render_long_help().to_string();
        let examples = help.split_once("\nExamples:\n").map_or("", |(_, rest)| rest);
        let lines: Vec<&str> = examples.lines().map_while(|line| line.strip_prefix("  ")).collect();
        assert!(!lines.is_empty(), "`{path} --help` has no example");
        for line in lines {
            assert!(line.starts_with(&format!("{path} ")), "{path}: {line}");
            let words = line.split(' ').map(|word| word.trim_matches('\''));
            assert_eq!(Cli::try_parse_from(words).err().map(|cause| cause.to_string()), None);
        }
        for inner in command.get_subcommands_mut().filter(|inner| inner.get_name() != "help") {
            let path = format!("{path} {}", inner.get_name());
            require_examples(inner, &path);
        }
    }

    #[test]
    fn every_help_has_examples_that_parse() {
        require_examples(&mut Cli::command(), "byzopt");
    }
}
