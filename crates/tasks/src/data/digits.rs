//! The embedded digits. `data/README.md` has their credit and licence.

use super::aside::set_aside;
use super::contents::{Contents, Model, TEST_PART};
use super::samples::Samples;
use crate::stream::Purpose;

const TEXT: &str = include_str!("../../data/optdigits.tes");
const PIXELS: usize = 64;

pub(super) fn load() -> Contents {
    let cells = TEXT.lines().flat_map(|line| line.split(','));
    let values: Vec<u8> = cells.map(|cell| cell.parse().expect("the file is embedded")).collect();
    let (records, _) = values.as_chunks::<{ PIXELS + 1 }>();
    let labels: Vec<u32> = records.iter().map(|record| record[PIXELS].into()).collect();
    let (training, test) = set_aside(&labels, &[], (TEST_PART, 0), Purpose::Test);
    let samples = |rows: &[usize]| {
        let pixels = rows.iter().flat_map(|&row| &records[row][..PIXELS]).copied().collect();
        let labels: Vec<u8> = rows.iter().map(|&row| records[row][PIXELS]).collect();
        Samples::images(pixels, &labels, [16.0, 0.3, 0.375])
    };
    let contents =
        Contents::published(samples(&training), samples(&test), Model::Mlp { hidden: 32 });
    Contents { rows: training, ..contents }
}
