//! The final scores as the paper lays them out: a row for each rule and solver, a column for each
//! attack, and the worst of the row.

use std::path::{Path, PathBuf};

use byzopt_formats::{inert, write_whole};
use itertools::{Itertools, chain};

use super::cell::{Cell, Ending};
use super::grid::{Grid, group};
use crate::config::keys::{ATTACK, BYZANTINE, RULE, SOLVER};
use crate::error::Result;
use crate::text::write_csv;

/// The values of the keys that name it, and an ending for each column and for the worst.
type Row = (Vec<String>, Vec<Ending>);

/// Writes the table as CSV and as Markdown.
pub fn write(grid: &Grid, folder: &Path) -> Result<[PathBuf; 2]> {
    let (score, (keys, columns, rows)) = (grid.score, arrange(grid));
    let lines = |show: &dyn Fn(Ending) -> String, escape: fn(&str) -> String| {
        let heading = chain!(keys.iter().copied(), columns.iter().map(String::as_str), ["Worst"]);
        let line = |(name, endings): &Row| {
            let cells = chain(name.clone(), endings.iter().copied().map(show));
            cells.map(|cell| escape(&cell)).collect_vec()
        };
        chain([heading.map(escape).collect()], rows.iter().map(line)).collect_vec()
    };
    let paths = ["csv", "md"].map(|end| folder.join(format!("{}-table.{end}", score.word())));
    let exact = |end: Ending| end.value().map_or(end.to_string(), |value| format!("{value:?}"));
    write_csv(&paths[0], lines(&exact, inert))?;

    let mut lines = lines(&|ending| ending.shown(score), escaped);
    let alignment = [("---", keys.len()), ("---:", columns.len() + 1)];
    lines.insert(1, alignment.map(|(rule, count)| vec![rule.to_owned(); count]).concat());
    let settings = escaped(&grid.describe(&grid.cells.iter().collect_vec()));
    write_whole(&paths[1], |out| {
        writeln!(out, "The final {}. {settings}\n", score.label())?;
        lines.iter().try_for_each(|line| writeln!(out, "| {} |", line.join(" | ")))
    })?;
    Ok(paths)
}

/// The keys that name a row, the headings of the columns, and the rows.
fn arrange(grid: &Grid) -> (Vec<&'static str>, Vec<String>, Vec<Row>) {
    // Under a single attack, the paper's columns are the numbers of attackers.
    let across = grid.dimension(ATTACK).or(grid.dimension(BYZANTINE));
    let heading = |cell: &Cell| match across {
        Some(index) => cell.labels[index].clone(),
        None => cell.config().attack.to_string(),
    };
    let columns = grid.cells.iter().map(heading).unique().collect_vec();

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
    (keys, columns, rows)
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
