//! The table of the weights that hyper-cleaning has learnt.

use std::path::Path;

use byzopt_formats::inert;
use byzopt_tasks::{Dataset, Setup, Weight};
use itertools::chain;

use crate::error::Result;
use crate::text::write_csv;

const HEADING: [&str; 7] =
    ["row", "line", "client", "label", "weight", "predicted", "original_label"];

pub fn write(path: &Path, weights: &[Weight], data: &Dataset, setup: &Setup) -> Result<()> {
    let is_named = setup.split.is_by_client();
    let columns = HEADING.len() - usize::from(setup.corruption == 0.0);
    let class = |class: usize| inert(&data.classes()[class]);
    let cells = |&Weight { row, client, label, predicted, weight, .. }: &Weight| {
        let origin = data.origin(row).expect("the row is one of this data set");
        [
            origin.row.to_string(),
            origin.line.map(|line| line.to_string()).unwrap_or_default(),
            if is_named { inert(&data.clients()[client]) } else { client.to_string() },
            class(label),
            format!("{:?}", weight as f32),
            class(predicted),
            class(data.labels()[row] as usize),
        ]
    };
    let rows = chain([HEADING.map(String::from)], weights.iter().map(cells));
    write_csv(path, rows.map(|row| row[..columns].to_vec()))
}
