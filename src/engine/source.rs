//! The loop of every pass: it cuts the columns into chunks and tiles, and visits each tile.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::input::{Input, Window};
use super::place::Place;
use super::scratch::{Buffer, Buffers, Scratch};
use super::tile::{MAX_WIDTH, Tile, line_width};
use super::transform::{TileTransform, apply_all};
use crate::error::Error;
use crate::floats::{LINE, Magnitude, Real, add_up};
use crate::passes::{Fault, Pairs, Transform};
use crate::rows::Rows;
use crate::{memory, parallel};

/// The most chunks, or jobs for a thread, that a pass is cut into.
const MAX_CHUNKS: usize = 64;

/// A point that is not stored is worked out, and goes to a sink, in runs of at least so many windows
/// and columns. For rows in memory a run then stays in the cache, and for files it is worth a write.
const BATCH_WINDOWS: usize = 2;
const LEAST_BATCH_COLUMNS: usize = 1 << 14;

/// The caller's rows and the transforms so far, from which each pass makes its tiles.
pub(crate) struct Source<'a, T> {
    pub(super) rows: Input<'a, T>,
    pub(super) transforms: Vec<Arc<TileTransform>>,
    /// The number of rows after the transforms.
    pub(crate) n: usize,
    pub(super) scratch: &'a Scratch,
}

/// How a pass is cut up. It decides the order in which distances are summed, and so their last
/// bits.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// The size that a tile should not exceed.
    pub(super) tile_bytes: usize,
    /// The work for one value, relative to reading it.
    pub(super) cost: usize,
    pub(super) max_chunks: usize,
    /// Whether the kernel takes rows in half precision as they are.
    pub(super) takes_halves: bool,
}

impl Tiling {
    /// Tiles that stay in the first-level cache, for kernels that do little with each value.
    pub(super) const NARROW: Self =
        Self { tile_bytes: 32 << 10, cost: 2, max_chunks: MAX_CHUNKS, takes_halves: false };
    /// Tiles that stay in the second-level cache.
    pub(super) const WIDE: Self = Self { tile_bytes: 256 << 10, ..Self::NARROW };
    /// The widest tiles, for kernels that see to the cache themselves.
    pub(super) const WIDEST: Self = Self { tile_bytes: usize::MAX, ..Self::NARROW };
}

impl<'a, T: Real> Source<'a, T> {
    pub(crate) fn new(rows: Input<'a, T>, scratch: &'a Scratch) -> Self {
        Self { rows, transforms: Vec::new(), n: rows.n(), scratch }
    }

    pub(super) fn push(&mut self, transform: Transform) -> Result<(), Error> {
        let transform = TileTransform::new(transform, self.n, self.d())?;
        self.apply(Arc::new(transform));
        Ok(())
    }

    pub(super) fn apply(&mut self, transform: Arc<TileTransform>) {
        self.n = transform.rows_after();
        self.transforms.push(transform);
    }

    pub(super) fn d(&self) -> usize {
        self.rows.d()
    }

    /// The caller's rows, if they are in memory and no transform has changed them.
    pub(crate) fn untransformed(&self) -> Option<&Rows<'a, T>> {
        match self.rows {
            Input::Borrowed(rows) if self.transforms.is_empty() => Some(rows),
            _ => None,
        }
    }

    /// Adapts `tiling` to a pass over all pairs of rows, in which each chunk fills a table.
    pub(super) fn with_tables(&self, tiling: Tiling) -> Result<Tiling, Error> {
        let n = self.n;
        Pairs::limit_rows(n)?;
        // Together the tables stay below a sixteenth of the input.
        let affordable = self.d() * size_of::<T>() / (8 * n * size_of::<Magnitude>());
        Ok(Tiling { cost: n.div_ceil(4), max_chunks: tiling.max_chunks.min(affordable), ..tiling })
    }

    /// The columns in a tile.
    pub(super) fn width(&self, tiling: Tiling) -> usize {
        let lines = (tiling.tile_bytes / (self.rows.n() * LINE)).max(8);
        (lines / 8 * 8).saturating_mul(line_width::<T>()).min(MAX_WIDTH)
    }

    /// Calls `visit` on every tile, with the same columns of the point (or none, if it is nowhere),
    /// a buffer, and the state of the tile's chunk. Returns those states in column order.
    ///
    /// The last tile, and its part of the point, is padded with zeros to a whole line. The closures are
    /// trait objects, so that this is compiled once for each kind of state.
    #[inline(never)]
    pub(super) fn fold<State: Send>(
        &self,
        tiling: Tiling,
        mut point: Place<T>,
        start: &(dyn Fn() -> Result<State, Error> + Sync),
        visit: &SharedVisitor<T, State>,
    ) -> Result<Vec<State>, Fault> {
        let (n, d, width) = (self.rows.n(), self.d(), self.width(tiling));
        let work = (n * d).saturating_mul(tiling.cost);
        let count = (work / parallel::GRAIN).clamp(1, tiling.max_chunks.max(1));
        let span = d.div_ceil(count).next_multiple_of(width).max(width);

        let chunks = (0..d.max(1)).step_by(span).map(|first| {
            let columns = first..d.min(first + span);
            (point.split_off(columns.len()), columns)
        });
        let has_failed = AtomicBool::new(false);
        let states = parallel::map(chunks.collect(), work, |(point, columns)| {
            let mut state = start()?;
            // Once one chunk has failed, the others' states are of no use.
            if !has_failed.load(Ordering::Relaxed) {
                self.visit_chunk(columns, tiling, point, &mut |tile, out, buffer| {
                    visit(&mut state, tile, out, buffer)
                })
                .inspect_err(|_| has_failed.store(true, Ordering::Relaxed))?;
            }
            Ok(state)
        });
        states.into_iter().collect()
    }

    /// A [`fold`](Self::fold) in which `add` adds each tile's share to `count` totals.
    pub(super) fn sum(
        &self,
        tiling: Tiling,
        point: Place<T>,
        count: usize,
        add: impl Fn(&mut [Magnitude], Tile<T>, &mut [T], &mut Buffer) -> Result<(), Fault> + Sync,
    ) -> Result<Vec<Magnitude>, Fault> {
        let zeros = || memory::filled(Magnitude::ZERO, count);
        let parts = self.fold(tiling, point, &zeros, &|totals, tile, out, buffer| {
            add(totals, tile, out, buffer)
        });
        parts.map(add_up)
    }

    /// A copy of some columns, which must exist, row after row.
    pub(super) fn window(&self, columns: Range<usize>) -> Result<Vec<T>, Error> {
        self.scratch.with_buffers(|buffers| {
            let width = columns.len().next_multiple_of(line_width::<T>());
            let (window, _) = self.rows.load(columns.clone(), width, &mut buffers.window)?;
            let mut values = memory::with_capacity(self.n * columns.len())?;
            let copied =
                self.with_tile(&window, columns.clone(), false, &mut buffers.tiles, &mut |tile| {
                    (0..tile.n).for_each(|i| values.extend(&tile.row(i)[..columns.len()]));
                    Ok(())
                });
            copied.map(|()| values).map_err(Fault::on_finite_rows)
        })
    }

    /// A copy of all values, row after row.
    pub(crate) fn to_flat(&self) -> Result<Vec<T>, Error> {
        let (n, d) = (self.n, self.d());
        let mut values = memory::filled(T::zero(), n * d)?;
        let mut rows = memory::collect(values.chunks_mut(d.max(1)))?;
        let mut chunks = Vec::new();
        let span = d.div_ceil(MAX_CHUNKS).next_multiple_of(MAX_WIDTH).max(MAX_WIDTH);
        for first in (0..d).step_by(span) {
            let columns = first..d.min(first + span);
            let parts = rows.iter_mut().filter_map(|row| row.split_off_mut(..columns.len()));
            chunks.push((memory::collect(parts)?, columns));
        }
        let copied = parallel::map(chunks, n * d, |(mut parts, columns)| {
            for first in columns.clone().step_by(MAX_WIDTH) {
                let width = MAX_WIDTH.min(columns.end - first);
                let window = self.window(first..first + width)?;
                for (part, row) in parts.iter_mut().zip(window.chunks(width)) {
                    part[first - columns.start..][..width].copy_from_slice(row);
                }
            }
            Ok(())
        });
        copied.into_iter().collect::<Result<(), Error>>()?;
        Ok(values)
    }

    /// Visits the tiles of `columns` on this thread. `point` begins at their first.
    pub(super) fn visit_chunk(
        &self,
        columns: Range<usize>,
        tiling: Tiling,
        point: Place<T>,
        visit: &mut Visitor<T>,
    ) -> Result<(), Fault> {
        let width = self.width(tiling);
        let (mut stored, replay, sink) = match point {
            Place::Nowhere => (&mut [][..], None, None),
            Place::Stored(values) => (values, None, None),
            Place::Replayed(point, sink) => (&mut [][..], Some(point), sink),
        };
        let window_columns = self.rows.window_columns().next_multiple_of(width);
        let batch = LEAST_BATCH_COLUMNS.next_multiple_of(BATCH_WINDOWS * window_columns);
        self.scratch.with_buffers(|Buffers { tiles, work, window, point }| {
            for batch in runs(columns, batch) {
                let values = match replay {
                    Some(_) => point.take(batch.len())?,
                    None => stored.split_off_mut(..batch.len()).unwrap_or_default(),
                };
                let (mut rest, mut first) = (&mut *values, batch.start);
                while first < batch.end {
                    let (window, length) = self.rows.load(first..batch.end, width, window)?;
                    let columns = first..first + length;
                    let values = rest.split_off_mut(..length).unwrap_or_default();
                    each_tile(columns, width, values, |columns, out| {
                        self.with_tile(
                            &window,
                            columns.clone(),
                            tiling.takes_halves,
                            tiles,
                            &mut |tile| {
                                if let Some(point) = replay {
                                    point.replay(columns.start, tile, out, work)?;
                                }
                                visit(tile, out, work)
                            },
                        )
                    })?;
                    first += length;
                }
                sink.map_or(Ok(()), |sink| sink(batch.start, values))?;
            }
            Ok(())
        })
    }

    /// Gives `visit` the transformed rows in these columns of the window.
    fn with_tile(
        &self,
        window: &Window<T>,
        columns: Range<usize>,
        keeps_halves: bool,
        buffers: &mut Vec<Buffer>,
        visit: &mut dyn FnMut(Tile<T>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        buffers.resize_with(buffers.len().max(self.transforms.len() + 1), Buffer::default);
        let (gathered, transformed) = buffers.split_at_mut(1);
        let mut tile =
            window.tile(self.scratch.arch, columns.clone(), keeps_halves, &mut gathered[0])?;
        tile.padding = tile.width - columns.len();
        apply_all(&self.transforms, tile, transformed, visit)
    }
}

/// `columns` in runs of this `length`, and a shorter last one.
fn runs(columns: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    columns.clone().step_by(length).map(move |first| first..columns.end.min(first + length))
}

/// Calls `visit` with the columns of each tile, and with its part of `values`, if there are any.
fn each_tile<T: Real>(
    columns: Range<usize>,
    width: usize,
    mut values: &mut [T],
    mut visit: impl FnMut(Range<usize>, &mut [T]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let line = line_width::<T>();
    let whole = columns.end - columns.len() % line;
    for tile in runs(columns.start..whole, width) {
        visit(tile.clone(), values.split_off_mut(..tile.len()).unwrap_or_default())?;
    }
    if whole < columns.end {
        let mut padded = [T::zero(); line_width::<f32>()];
        padded[..values.len()].copy_from_slice(values);
        visit(whole..columns.end, &mut padded[..line])?;
        values.copy_from_slice(&padded[..values.len()]);
    }
    Ok(())
}

type Visitor<'v, T> = dyn FnMut(Tile<T>, &mut [T], &mut Buffer) -> Result<(), Fault> + 'v;

type SharedVisitor<'v, T, State> =
    dyn Fn(&mut State, Tile<T>, &mut [T], &mut Buffer) -> Result<(), Fault> + Sync + 'v;
