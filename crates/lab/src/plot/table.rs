//! The final scores as the paper lays them out: a row for each rule and solver, a column for each
//! attack, and the worst of the row.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use byzopt_formats::{inert, write_whole};
use itertools::{Itertools, chain};

use super::cell::{Cell, Ending};
use super::grid::{Grid, group};
use crate::config::keys::{ATTACK, BYZANTINE, RULE, SOLVER};
use crate::error::Result;
use crate::text::write_csv;

struct Table {
    /// The keys that name a row.
    keys: Vec<&'static str>,
    columns: Vec<String>,
    rows: Vec<(Vec<String>, Vec<Ending>)>,
}

pub fn write(grid: &Grid, folder: &Path) -> Result<[PathBuf; 2]> {
    let table = Table::new(grid);
    let paths = ["csv", "md"].map(|end| folder.join(format!("{}-table.{end}", grid.score.word())));
    table.csv(&paths[0])?;
    write_whole(&paths[1], |out| table.markdown(grid, out))?;
    Ok(paths)
}

impl Table {
    fn new(grid: &Grid) -> Self {
        // Under a single attack, the paper's columns are the numbers of attackers.
        let across = grid.dimension(ATTACK).or(grid.dimension(BYZANTINE));
        let heading = |cell: &Cell| match across {
            Some(index) => cell.labels[index].clone(),
            None => cell.config().attack.to_string(),
        };
        let mut columns = grid.cells.iter().map(heading).unique().collect_vec();

        let others = grid.dimensions_except(across.as_slice());
        let others = others.iter().flat_map(|&index| &grid.dimensions[index]).copied();
        let keys = chain!([RULE, SOLVER], others, grid.tuned.clone()).unique().collect_vec();

        let name = |cell: &&Cell| keys.iter().map(|key| cell.config().shown(key)).collect();
        let row = |(name, cells): (Vec<String>, Vec<&Cell>)| {
            let ending = |column: &String| {
                let cell = cells.iter().find(|cell| heading(cell) == *column);
                cell.map_or(Ending::Absent, |cell| cell.ending(grid.score))
            };
            let mut endings: Vec<Ending> = columns.iter().map(ending).collect();
            endings.push(Ending::worst(&endings, grid.score));
            (name, endings)
        };
        // The rows of a rule stand together, whichever list the sweep varied first.
        let by_rule = group(&grid.cells, |cell| cell.config().rule.to_string());
        let rows = group(by_rule.into_values().flatten(), name).into_iter().map(row).collect();
        columns.push("Worst".into());
        Self { keys, columns, rows }
    }

    /// The heading and then the rows.
    fn lines(&self, show: impl Fn(Ending) -> String) -> Vec<Vec<String>> {
        let heading = self.keys.iter().map(ToString::to_string).chain(self.columns.clone());
        let rows = self.rows.iter().map(|(name, endings)| {
            name.iter().cloned().chain(endings.iter().copied().map(&show)).collect()
        });
        [heading.collect()].into_iter().chain(rows).collect()
    }

    fn csv(&self, path: &Path) -> Result<()> {
        let exact = |ending: Ending| match ending {
            Ending::Finished(value) => format!("{value:?}"),
            _ => ending.word().into(),
        };
        let mut lines = self.lines(exact);
        lines.iter_mut().flatten().for_each(|cell| *cell = inert(cell));
        write_csv(path, lines)
    }

    fn markdown(&self, grid: &Grid, out: &mut dyn Write) -> io::Result<()> {
        let settings = escaped(&grid.describe(&grid.cells.iter().collect::<Vec<_>>()));
        writeln!(out, "The final {}. {settings}\n", grid.score.label())?;
        let mut lines = self.lines(|ending| ending.shown(grid.score));
        let alignment = [("---", self.keys.len()), ("---:", self.columns.len())];
        lines.insert(1, alignment.map(|(rule, count)| vec![rule.to_owned(); count]).concat());
        let cells = |line: &Vec<String>| line.iter().map(|cell| escaped(cell)).join(" | ");
        lines.iter().try_for_each(|line| writeln!(out, "| {} |", cells(line)))
    }
}

/// Markdown that shows `text` as it is, on one line.
fn escaped(text: &str) -> String {
    let mut shown = String::new();
    for letter in text.chars() {
        // Right after a letter or a digit, an underscore opens no emphasis.
        let opens = letter == '_' && !shown.ends_with(char::is_alphanumeric);
        if opens || r"\`*[]<>|&~$".contains(letter) {
            shown.push('\\');
        }
        shown.push(if letter.is_control() { ' ' } else { letter });
    }
    shown
}
