//! The rows as seen from a centre, which is how they are multiplied.

use std::ops::Range;

use super::source::Source;
use super::tile::Tile;
use super::widen::subtract_halves;
use crate::error::Error;
use crate::floats::{Real, vectorised};

/// The columns from which the central row is chosen.
const SAMPLE: usize = 32;

/// A row that is likely to lie among the others: the nearest to the median on a few columns.
pub(super) fn central_row<T: Real>(source: &Source<T>) -> Result<usize, Error> {
    let first = source.d() / 2;
    let values = source.window(first..first + SAMPLE)?;
    let rows = values.as_chunks::<SAMPLE>().0;
    let mut gaps = vec![0.0; rows.len()];
    for j in 0..SAMPLE {
        let mut column: Vec<f64> = rows.iter().map(|row| row[j].widen()).collect();
        let median = *column.select_nth_unstable_by(rows.len() / 2, f64::total_cmp).1;
        gaps.iter_mut().zip(rows).for_each(|(gap, row)| *gap += (row[j].widen() - median).abs());
    }
    Ok((0..rows.len()).min_by(|&a, &b| gaps[a].total_cmp(&gaps[b])).unwrap_or(0))
}

/// A tile, and the same columns of the centre.
#[derive(Clone, Copy)]
pub(super) struct Centred<'a, T> {
    pub(super) tile: Tile<'a, T>,
    pub(super) centre: &'a [T],
}

impl<T: Real> Centred<'_, T> {
    /// Writes these `columns` of each row from `first` on, less the centre, to `values`, where the
    /// rows are `stride` apart. `U` is `T`, or else `f64` if the tile is not in half precision.
    pub(super) fn write<U: Real>(
        &self,
        first: usize,
        columns: Range<usize>,
        values: &mut [U],
        stride: usize,
    ) {
        let (tile, start, centre) = (&self.tile, columns.start, &self.centre[columns]);
        if size_of::<U>() != size_of::<T>() {
            let values = bytemuck::cast_slice_mut(values);
            return subtract_widened(tile.arch, tile, (first, start), centre, values, stride);
        }
        let values = bytemuck::cast_slice_mut(values);
        match tile.halves() {
            Some(halves) => {
                let (rows, start) = (&halves.rows[first..], halves.start + start);
                subtract_halves(tile.arch, halves.format, rows, start, centre, values, stride);
            }
            None => subtract(tile.arch, tile, (first, start), centre, values, stride),
        }
    }
}

vectorised! {
    /// `corner` is the first row and the first column to take.
    fn subtract<'a, T>(
        v,
        tile: &'a Tile<'a, T>,
        corner: (usize, usize),
        centre: &'a [T],
        values: &'a mut [T],
        stride: usize,
    ) -> () {
        let (width, centre) = (centre.len(), v.view(centre));
        for (i, target) in (corner.0..tile.n).zip(values.chunks_mut(stride)) {
            let row = v.view(&tile.row(i)[corner.1..][..width]);
            for ((target, &value), &centre) in v.view_mut(target).iter_mut().zip(row).zip(centre) {
                *target = v.sub(value, centre);
            }
        }
    }
}

vectorised! {
    fn subtract_widened<'a, T>(
        v,
        tile: &'a Tile<'a, T>,
        corner: (usize, usize),
        centre: &'a [T],
        values: &'a mut [f64],
        stride: usize,
    ) -> () {
        for (i, target) in (corner.0..tile.n).zip(values.chunks_mut(stride)) {
            let (v, row) = (v.wide(), &tile.row(i)[corner.1..][..centre.len()]);
            for (c, target) in v.view_mut(&mut target[..centre.len()]).iter_mut().enumerate() {
                *target = v.sub(v.widened(row, c), v.widened(centre, c));
            }
        }
    }
}
