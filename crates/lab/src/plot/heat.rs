//! The final score of each rule under each attack.

use super::cell::{Cell, Ending};
use super::grid::Grid;
use super::layout::{self, Sheet};
use crate::chart::{HeatMap, Tile};
use crate::config::keys::{ATTACK, RULE};

const MOST_PANELS: usize = 6;

pub fn maps(grid: &Grid) -> Vec<(String, HeatMap)> {
    let (Some(rule), Some(attack)) = (grid.dimension(RULE), grid.dimension(ATTACK)) else {
        return Vec::new();
    };
    let (score, rows, columns) = (grid.score, grid.labels(&[rule]), grid.labels(&[attack]));
    // One scale for every file, so that a colour means the same in all.
    let mut values: Vec<f64> =
        grid.cells.iter().filter_map(|cell| cell.ending(score).value()).collect();
    values.sort_by(|&a, &b| score.merit(a).total_cmp(&score.merit(b)));
    let ends = values.first().zip(values.last()).map(|(&worst, &best)| [worst, best]);
    let shade = |value: f64| {
        let [worst, best] = ends?.map(|end| score.merit(end));
        Some(if best > worst { (score.merit(value) - worst) / (best - worst) } else { 1.0 })
    };
    let tile = |cells: &[&Cell], row: &String, column: &String| {
        let is_here = |cell: &&&Cell| cell.labels[rule] == *row && cell.labels[attack] == *column;
        let ending = cells.iter().find(is_here).map_or(Ending::Absent, |cell| cell.ending(score));
        let value = ending.value();
        Tile { text: ending.shown(score), value, shade: value.and_then(shade) }
    };
    let panel = |(title, cells): (String, Vec<&Cell>)| {
        let line = |row| columns.iter().map(|column| tile(&cells, row, column)).collect();
        (title, rows.iter().map(line).collect())
    };
    let map = |sheet: Sheet<String>| {
        let map = HeatMap {
            caption: format!(
                "The final {} of each rule (rows) under each attack (columns). {} A cell has a \
                 number only if all its seeds finished.",
                score.label(),
                sheet.settings
            ),
            headings: [RULE, ATTACK, score.column()],
            rows: rows.clone(),
            columns: columns.clone(),
            ends: ends.map(|[worst, best]| {
                [format!("worst {}", score.shown(worst)), format!("{} best", score.shown(best))]
            }),
            panels: sheet.panels.into_iter().map(panel).collect(),
        };
        (sheet.name, map)
    };
    let others = grid.dimensions_except(&[rule, attack]);
    let (in_panels, in_files) = layout::split(grid, &others, MOST_PANELS, layout::LONGEST_LABEL);
    let stem = format!("{}-heat-map", score.word());
    let sheets = layout::sheets(grid, &stem, in_files, |cell| cell.label(in_panels));
    sheets.into_iter().map(map).collect()
}
