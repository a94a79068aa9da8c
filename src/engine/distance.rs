//! Distances between rows and points.
//!
//! Values are subtracted first, so rows that cluster far from the origin lose nothing. A sum that
//! overflowed, or may have underflowed, is done again at another scale.

use pulp::{Arch, Simd};

use super::tile::Tile;
use super::upcoming::Fetch;
use crate::floats::{Magnitude, Real, Vectors, vectorised};
use crate::passes::NonFinite;

/// The sums of squared differences between each of `left` and each of `right`, held in registers.
/// It takes only those whose right index is below the left one plus `REACH`.
#[inline(always)]
pub(super) fn block<
    T: Real,
    S: Simd,
    const L: usize,
    const R: usize,
    const REACH: usize,
    const N: usize,
>(
    v: Vectors<T, S>,
    left: [&[T]; L],
    right: [&[T]; R],
    fetch: Fetch<N>,
) -> [[T; R]; L] {
    let count = v.view(left[0]).len();
    let (left, right) = (views(v, left, count), views(v, right, count));
    let mut sums = [[v.zero(); R]; L];
    for c in 0..count {
        fetch.all(c);
        for i in 0..L {
            for j in 0..R {
                if j < i + REACH {
                    let difference = v.sub(left[i][c], right[j][c]);
                    sums[i][j] = v.mul_add(difference, difference, sums[i][j]);
                }
            }
        }
    }
    let mut totals = [[T::zero(); R]; L];
    for i in 0..L {
        for j in 0..R {
            totals[i][j] = v.total(sums[i][j]);
        }
    }
    totals
}

/// The first `count` vectors of each row. The common length spares the loops their bounds checks.
#[inline(always)]
pub(super) fn views<T: Real, S: Simd, const N: usize>(
    v: Vectors<T, S>,
    rows: [&[T]; N],
    count: usize,
) -> [&[T::Vector<S>]; N] {
    let mut views: [&[T::Vector<S>]; N] = [&[]; N];
    for i in 0..N {
        views[i] = &v.view(rows[i])[..count];
    }
    views
}

/// `N` rows from `first` on, repeating the last row if the tile ends before that.
#[inline(always)]
pub(super) fn rows_from<'a, T: Real, const N: usize>(
    tile: &Tile<'a, T>,
    first: usize,
) -> [&'a [T]; N] {
    let mut rows: [&[T]; N] = [&[]; N];
    for (i, row) in rows.iter_mut().enumerate() {
        *row = tile.row((first + i).min(tile.n - 1));
    }
    rows
}

/// The squared distance between `a` and `b`: the `sum` that [`block`] found, if it is in the safe
/// range, and otherwise the result of measuring again.
#[inline(always)]
pub(super) fn accept_or_rescale<T: Real>(
    arch: Arch,
    sum: T,
    a: &[T],
    b: &[T],
) -> Result<Magnitude, NonFinite> {
    if is_safe(sum) { Ok(Magnitude::new(sum.widen())) } else { rescaled(arch, sum, a, b) }
}

#[inline(always)]
fn is_safe<T: Real>(sum: T) -> bool {
    sum >= T::LEAST_SAFE_SUM && sum <= T::max_value()
}

#[inline(never)]
fn rescaled<T: Real>(arch: Arch, sum: T, a: &[T], b: &[T]) -> Result<Magnitude, NonFinite> {
    // Copies are common: colluding attackers send them, and mixing makes them.
    if sum.is_zero() && bytemuck::cast_slice::<T, u8>(a) == bytemuck::cast_slice::<T, u8>(b) {
        return Ok(Magnitude::ZERO);
    }
    let (before, after) =
        if sum < T::LEAST_SAFE_SUM { (T::one(), T::SCALE_UP) } else { (T::SCALE_DOWN, T::one()) };
    let sum = scaled_sum(arch, a, b, before, after);
    if !sum.is_finite() {
        return Err(NonFinite);
    }
    Ok(Magnitude::new(sum.widen()) / Magnitude::new((before * after).widen()).squared())
}

vectorised! {
    /// Σ ((a·`before` − b·`before`)·`after`)².
    fn scaled_sum<'a, T>(v, a: &'a [T], b: &'a [T], before: T, after: T) -> T {
        let (before, after) = (v.splat(before), v.splat(after));
        let mut sums = [v.zero(); 2];
        for (&a, &b) in v.view(a).iter().zip(v.view(b)) {
            let difference = v.mul(v.sub(v.mul(a, before), v.mul(b, before)), after);
            sums = [sums[1], v.mul_add(difference, difference, sums[0])];
        }
        v.total(v.add(sums[0], sums[1]))
    }
}

vectorised! {
    /// Adds each row's squared distance from `point` to its entry of `totals`.
    pub(super) fn add_distances_to<'a, T>(
        v, tile: Tile<'a, T>, point: &'a [T], totals: &'a mut [Magnitude],
    ) -> Result<(), NonFinite> {
        const ROWS: usize = 5;
        let point = &point[..tile.width];
        for (group, totals) in totals.chunks_mut(ROWS).enumerate() {
            let rows = rows_from(&tile, group * ROWS);
            let fetch = tile.upcoming.group::<ROWS>(group * ROWS, v.view(point).len());
            let sums = block::<T, S, ROWS, 1, 1, _>(v, rows, [point], fetch);
            for (i, total) in totals.iter_mut().enumerate() {
                *total += accept_or_rescale(tile.arch, sums[i][0], rows[i], point)?;
            }
        }
        Ok(())
    }
}

vectorised! {
    /// As [`add_distances_to`], in `f64`. `spare` is working memory for one row.
    pub(super) fn add_wide_distances_to<'a, T>(
        v, tile: Tile<'a, T>, point: &'a [f64], spare: &'a mut [f64], totals: &'a mut [Magnitude],
    ) -> Result<(), NonFinite> {
        const ROWS: usize = 5;
        let (v, point, spare) = (v.wide(), &point[..tile.width], &mut spare[..tile.width]);
        let centre = v.view(point);
        for (group, totals) in totals.chunks_mut(ROWS).enumerate() {
            let rows = rows_from::<T, ROWS>(&tile, group * ROWS);
            let fetch = tile.upcoming.group::<ROWS>(group * ROWS, centre.len());
            let mut sums = [v.zero(); ROWS];
            for (c, &centre) in centre.iter().enumerate() {
                fetch.all(c);
                for i in 0..ROWS {
                    let difference = v.sub(v.widened(rows[i], c), centre);
                    sums[i] = v.mul_add(difference, difference, sums[i]);
                }
            }
            for (i, total) in totals.iter_mut().enumerate() {
                let sum = v.total(sums[i]);
                if !is_safe(sum) {
                    spare.iter_mut().zip(rows[i]).for_each(|(wide, value)| *wide = value.widen());
                }
                *total += accept_or_rescale(tile.arch, sum, spare, point)?;
            }
        }
        Ok(())
    }
}
