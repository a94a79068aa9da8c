//! The loop of every pass: it cuts the columns into chunks and tiles, and visits each tile.

use std::ops::Range;

use super::mix::Mix;
use super::scale::scale;
use super::scratch::{Buffer, Scratch};
use super::tile::{MAX_WIDTH, Tile, line_width, stride};
use crate::error::Error;
use crate::floats::{Magnitude, Real, add_up};
use crate::passes::{Fault, Pairs, Transform};
use crate::rows::Rows;
use crate::{memory, parallel};

/// The most chunks, or jobs for a thread, that a pass is cut into.
const MAX_CHUNKS: usize = 64;

/// The caller's rows and the transforms so far, from which each pass makes its tiles.
pub(crate) struct Source<'a, T> {
    pub(super) rows: &'a Rows<'a, T>,
    transforms: Vec<TileTransform>,
    /// The number of rows after the transforms.
    pub(crate) n: usize,
    pub(super) scratch: &'a Scratch,
}

/// A [`Transform`], prepared to run on tiles.
enum TileTransform {
    Mix(Mix),
    Scale(Vec<(usize, f64)>),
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
}

impl Tiling {
    /// Tiles that stay in the first-level cache, for kernels that do little with each value.
    pub(super) const NARROW: Self = Self { tile_bytes: 32 << 10, cost: 2, max_chunks: MAX_CHUNKS };
    /// Tiles that stay in the second-level cache.
    pub(super) const WIDE: Self = Self { tile_bytes: 256 << 10, ..Self::NARROW };
    /// The widest tiles, for kernels that see to the cache themselves.
    pub(super) const WIDEST: Self = Self { tile_bytes: usize::MAX, ..Self::NARROW };
}

impl<'a, T: Real> Source<'a, T> {
    pub(crate) fn new(rows: &'a Rows<'a, T>, scratch: &'a Scratch) -> Self {
        Self { rows, transforms: Vec::new(), n: rows.n(), scratch }
    }

    pub(super) fn push(&mut self, transform: Transform) -> Result<(), Error> {
        let (n, transform) = match transform {
            Transform::Mix { groups, size } => {
                (groups.len().div_ceil(size), TileTransform::Mix(Mix::new(groups, size, self.n)?))
            }
            Transform::Scale(factors) => (factors.len(), TileTransform::Scale(factors)),
        };
        self.n = n;
        self.transforms.push(transform);
        Ok(())
    }

    pub(super) fn d(&self) -> usize {
        self.rows.d()
    }

    /// The caller's rows, if no transform has changed them.
    pub(crate) fn untransformed(&self) -> Option<&Rows<'a, T>> {
        self.transforms.is_empty().then_some(self.rows)
    }

    /// Adapts `tiling` to a pass over all pairs of rows, in which each chunk fills a table.
    pub(super) fn with_tables(&self, tiling: Tiling) -> Result<Tiling, Error> {
        let n = self.n;
        Pairs::limit_rows(n)?;
        // Together the tables stay below a sixteenth of the input.
        let affordable = self.d() * size_of::<T>() / (8 * n * size_of::<Magnitude>());
        Ok(Tiling { cost: n.div_ceil(4), max_chunks: tiling.max_chunks.min(affordable), ..tiling })
    }

    /// Calls `visit` on every tile, with the same columns of `out` (which has d values, or none),
    /// a buffer, and the state of the tile's chunk. Returns those states in column order.
    ///
    /// The last tile, and its part of `out`, is padded with zeros to a whole line. The closures are
    /// trait objects, so that this is compiled once for each kind of state.
    #[inline(never)]
    pub(super) fn fold<State: Send>(
        &self,
        tiling: Tiling,
        mut out: &mut [T],
        start: &(dyn Fn() -> Result<State, Error> + Sync),
        visit: &SharedVisitor<T, State>,
    ) -> Result<Vec<State>, Fault> {
        let (n, d, line) = (self.rows.n(), self.d(), line_width::<T>());
        let lines = (tiling.tile_bytes / (n * line * size_of::<T>())).max(8);
        let width = (lines / 8 * 8).saturating_mul(line).min(MAX_WIDTH);
        let work = (n * d).saturating_mul(tiling.cost);
        let count = (work / parallel::GRAIN).clamp(1, tiling.max_chunks.max(1));
        let span = d.div_ceil(count).next_multiple_of(width).max(width);

        let chunks = (0..d.max(1)).step_by(span).map(|first| {
            let columns = first..d.min(first + span);
            (out.split_off_mut(..columns.len()).unwrap_or_default(), columns)
        });
        let states = parallel::map(chunks.collect(), work, |(out, columns)| {
            let mut state = start()?;
            self.visit_chunk(columns, width, out, &mut |tile, out, buffer| {
                visit(&mut state, tile, out, buffer)
            })?;
            Ok(state)
        });
        states.into_iter().collect()
    }

    /// A [`fold`](Self::fold) in which `add` adds each tile's share to `count` totals.
    pub(super) fn sum(
        &self,
        tiling: Tiling,
        out: &mut [T],
        count: usize,
        add: impl Fn(&mut [Magnitude], Tile<T>, &mut [T], &mut Buffer) -> Result<(), Fault> + Sync,
    ) -> Result<Vec<Magnitude>, Fault> {
        let zeros = || memory::filled(Magnitude::ZERO, count);
        let parts = self
            .fold(tiling, out, &zeros, &|totals, tile, out, buffer| add(totals, tile, out, buffer));
        parts.map(add_up)
    }

    /// A copy of some columns, which must exist, row after row.
    pub(super) fn window(&self, columns: Range<usize>) -> Result<Vec<T>, Error> {
        self.scratch.with_buffers(|buffers| {
            let tile = self.tile(columns.clone(), self.tile_buffers(&mut buffers.tiles))?;
            let mut values = memory::with_capacity(tile.n * columns.len())?;
            (0..tile.n).for_each(|i| values.extend(&tile.row(i)[..columns.len()]));
            Ok(values)
        })
    }

    fn tile_buffers<'b>(&self, tiles: &'b mut Vec<Buffer>) -> &'b mut [Buffer] {
        tiles.resize_with(tiles.len().max(self.transforms.len() + 1), Buffer::default);
        tiles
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

    fn visit_chunk(
        &self,
        columns: Range<usize>,
        width: usize,
        mut out: &mut [T],
        visit: &mut Visitor<T>,
    ) -> Result<(), Fault> {
        let line = line_width::<T>();
        let whole = columns.end - columns.len() % line;
        self.scratch.with_buffers(|buffers| {
            let tiles = self.tile_buffers(&mut buffers.tiles);
            for first in (columns.start..whole).step_by(width) {
                let window = first..whole.min(first + width);
                let out = out.split_off_mut(..window.len()).unwrap_or_default();
                visit(self.tile(window, tiles)?, out, &mut buffers.work)?;
            }
            if whole < columns.end {
                let mut padded = [T::zero(); line_width::<f32>()];
                padded[..out.len()].copy_from_slice(out);
                let tile = self.tile(whole..columns.end, tiles)?;
                visit(tile, &mut padded[..line], &mut buffers.work)?;
                out.copy_from_slice(&padded[..out.len()]);
            }
            Ok(())
        })
    }

    fn tile<'t>(
        &'t self,
        window: Range<usize>,
        buffers: &'t mut [Buffer],
    ) -> Result<Tile<'t, T>, Error> {
        let (gathered, transformed) = buffers.split_at_mut(1);
        let tile = self.untransformed_tile(window, &mut gathered[0])?;
        let mut steps = self.transforms.iter().zip(transformed);
        steps.try_fold(tile, |tile, (step, buffer)| match step {
            TileTransform::Mix(mix) => mix.apply(tile, buffer),
            TileTransform::Scale(factors) => scale(tile, factors, buffer),
        })
    }

    /// Borrows the window if it is whole lines of one segment, and copies it otherwise.
    fn untransformed_tile<'t>(
        &'t self,
        window: Range<usize>,
        buffer: &'t mut Buffer,
    ) -> Result<Tile<'t, T>, Error> {
        let arch = self.scratch.arch;
        let width = window.len().next_multiple_of(line_width::<T>());
        let stride = stride::<T>(width);
        let mut spans = self.rows.spans(window.clone()).peekable();
        if let Some((rows, part)) = spans.next_if(|(_, part)| part.len() == width) {
            return Ok(Tile::borrowed(arch, rows, part.start, width));
        }
        let values = buffer.take(self.rows.n() * stride)?;
        if window.len() < width {
            values.fill(T::zero());
        }
        let mut column = 0;
        for (rows, part) in spans {
            for (target, row) in values.chunks_exact_mut(stride).zip(rows) {
                target[column..][..part.len()].copy_from_slice(&row[part.clone()]);
            }
            column += part.len();
        }
        Ok(Tile::packed(arch, values, width, None))
    }
}

type Visitor<'v, T> = dyn FnMut(Tile<T>, &mut [T], &mut Buffer) -> Result<(), Fault> + 'v;

type SharedVisitor<'v, T, State> =
    dyn Fn(&mut State, Tile<T>, &mut [T], &mut Buffer) -> Result<(), Fault> + Sync + 'v;
