//! Figures and tables from the results of a run or a sweep.

mod cell;
mod curves;
mod grid;
mod heat;
mod layout;
mod score;
mod table;
mod trend;

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::experiment::Results;
use crate::progress;
use grid::Grid;
use score::Score;

/// Writes all that the results allow into `folder`, and returns the paths.
pub fn write(results: &Results, folder: &Path, png: bool) -> Result<Vec<PathBuf>> {
    let mut written = Vec::new();
    // A sweep over `task` can hold both kinds of score, which share no axis.
    for score in [Score::Accuracy, Score::Error] {
        let Some(grid) = Grid::new(results, score) else { continue };
        written.extend(table::write(&grid, folder)?);
        let (mut figures, maps) = (curves::figures(&grid), heat::maps(&grid));
        figures.extend(trend::figures(&grid));
        let bar = progress::bar("figures", figures.len() + maps.len());
        let figures = figures.iter().map(|(name, figure)| figure.save(folder, name, png));
        let maps = maps.iter().map(|(name, map)| map.save(folder, name, png));
        for paths in bar.wrap_iter(figures.chain(maps)) {
            written.extend(paths?);
        }
    }
    Ok(written)
}
