//! Figures and tables from the results of a run or a sweep.

mod cell;
mod curves;
mod files;
mod grid;
mod heat;
mod layout;
mod score;
mod table;
mod trend;
