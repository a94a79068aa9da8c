//! The `byzopt` command.

mod chart;
mod commands;
mod console;
mod download;
mod error;
mod experiment;
mod figures;
mod files;
mod outcome;
mod plot;
mod progress;
mod table;

use std::process::ExitCode;

use clap::{Parser, value_parser};

use commands::Command;
use error::{Error, Result};

const CHECK_FAILED: u8 = 1;
/// clap uses the same code for bad arguments.
const BAD_INPUT: u8 = 2;

/// Byzantine-robust aggregation and federated bilevel optimization, with checked guarantees
///
/// Without a command, it checks the theory and draws out/error-vs-delta.svg.
#[derive(Parser)]
#[command(name = "byzopt", version)]
#[command(after_help = "Exit codes: 0 done, 1 a check failed, 2 bad input.")]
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
        console::error(error);
        ExitCode::from(BAD_INPUT)
    })
}

fn run(cli: Cli) -> Result<ExitCode> {
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.into())
            .build_global()
            .map_err(|cause| Error::new(format!("cannot start {threads} threads: {cause}")))?;
    }
    let outcome = cli.command.map_or_else(commands::main_job::run, Command::run)?;
    outcome.print(cli.json)?;
    Ok(if outcome.passed() { ExitCode::SUCCESS } else { ExitCode::from(CHECK_FAILED) })
}
