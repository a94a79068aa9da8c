//! The trimmed mean of rows in half precision, sorted before they are widened.
//!
//! A vector holds twice as many halves as `f32` values, and only the ranks that are kept have to be
//! widened. Both formats have a sign and then a magnitude. So with the magnitude of each negative
//! value inverted, they are in the order of 16-bit integers, with infinities and NaN at the ends.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::cast;
use pulp::Simd;

use super::columns::{Average, Columns, with_size};
use super::network::{MAX_BLOCK, Order, Unrolled, Wires, unroll};
use super::scratch::Buffer;
use super::tile::{HalfTile, stride};
use super::widen::widen_halves;
use crate::floats::{Real, vectorised};
use crate::passes::{Fault, NonFinite};
use crate::reader::Half;

/// Writes the mean of the ranks `kept` of each column to `out`. There are at most [`MAX_BLOCK`]
/// rows, and the bits are those that the widened rows would give.
pub(super) fn average_ranks<T: Real>(
    tile: HalfTile,
    kept: Range<usize>,
    out: &mut [T],
    buffer: &mut Buffer,
) -> Result<(), Fault> {
    let ([for_halves, for_values], width) = (buffer.split(), out.len());
    let size = Columns::new(tile.rows.len()).length();
    let (padding, ranks) = for_halves.take((1 + kept.len()) * width)?.split_at_mut(width);
    padding.fill(largest(tile.format));
    // The kernel has no use for a float type, so one instance serves.
    let unused = PhantomData::<f32>;
    with_size!(size, N => sort::<_, N>(tile.arch, tile, padding, kept.clone(), ranks, unused))?;

    let mut rows: [&[u16]; MAX_BLOCK] = [&[]; MAX_BLOCK];
    rows.iter_mut().zip(ranks.chunks_exact(width)).for_each(|(row, rank)| *row = rank);
    let values = for_values.take(kept.len() * stride::<T>(width))?;
    widen_halves(tile.arch, tile.format, &rows[..kept.len()], 0..width, values);
    average(tile.arch, values, out);
    Ok(())
}

/// The bits of the largest finite value.
fn largest(format: Half) -> u16 {
    match format {
        Half::Bf16 => 0x7f7f,
        Half::F16 => 0x7bff,
    }
}

vectorised! {
    /// Sorts the rows, filled up to N with `padding`, and writes a row of `ranks` for each one that
    /// is `kept`.
    fn sort<'a, T, const N>(
        v,
        tile: HalfTile<'a>,
        padding: &'a [u16],
        kept: Range<usize>,
        ranks: &'a mut [u16],
        _float: PhantomData<T>,
    ) -> Result<(), NonFinite> {
        let simd = v.instructions();
        let padding = bytemuck::cast_slice::<_, S::i16s>(padding);
        let count = padding.len();
        let fetch = tile.upcoming.group::<N>(0, count);
        let mut given = [padding; N];
        for (own, row) in given.iter_mut().zip(tile.rows) {
            *own = bytemuck::cast_slice(&row[tile.start..][..size_of_val(padding) / 2]);
        }
        // With constant indices alone, the compiler sees that these all have one length.
        let mut rows = [padding; MAX_BLOCK];
        unroll!(I in 0..N, from [0] => { rows[I] = &given[I][..count] });
        let ranks = bytemuck::cast_slice_mut::<_, S::i16s>(ranks);
        let zero = simd.splat_i16s(0);
        let mut ends = Ends::<S> { rows: &rows, c: 0, column: [zero; MAX_BLOCK] };
        let (mut least, mut greatest) = (zero, zero);
        for c in 0..count {
            fetch.all(c);
            ends.c = c;
            Unrolled::<N, false>::run(Keys(simd), &mut ends);
            least = simd.min_i16s(least, ends.column[0]);
            greatest = simd.max_i16s(greatest, ends.column[N - 1]);
            for (rank, &key) in ends.column[kept.clone()].iter().enumerate() {
                ranks[rank * count + c] = flip::<S>(key);
            }
        }
        let (limit, extremes) = (largest(tile.format) as i16, [flip::<S>(least), greatest]);
        let is_finite = |bits: &i16| bits & i16::MAX <= limit;
        if bytemuck::cast_slice(&extremes).iter().all(is_finite) { Ok(()) } else { Err(NonFinite) }
    }
}

/// Turns halves into keys, and keys back into halves.
#[inline(always)]
fn flip<S: Simd>(vector: S::i16s) -> S::i16s {
    let mut vector = [vector];
    for lane in bytemuck::cast_slice_mut::<_, i16>(&mut vector) {
        *lane ^= (*lane >> 15) & i16::MAX;
    }
    vector[0]
}

#[derive(Clone, Copy)]
struct Keys<S>(S);

impl<S: Simd> Order for Keys<S> {
    type Vector = S::i16s;
    const HAS_LANES: bool = size_of::<S::i16s>() > size_of::<i16>();

    #[inline(always)]
    fn ordered(self, a: S::i16s, b: S::i16s) -> [S::i16s; 2] {
        let (simd, least) = (self.0, self.0.min_i16s(a, b));
        if const { size_of::<S::i16s>() < 64 } {
            return [least, simd.max_i16s(a, b)];
        }
        // With AVX-512 this is one instruction too, and Intel's processors can run it beside `min`.
        let [a, b, low]: [S::u32s; 3] = [cast(a), cast(b), cast(least)];
        [least, cast(simd.xor_u32s(simd.xor_u32s(a, b), low))]
    }
}

/// The ends of a network that reads vector `c` of the rows, and writes a column of keys.
struct Ends<'a, S: Simd> {
    rows: &'a [&'a [S::i16s]; MAX_BLOCK],
    c: usize,
    column: [S::i16s; MAX_BLOCK],
}

impl<S: Simd> Wires<S::i16s> for Ends<'_, S> {
    #[inline(always)]
    fn load(&mut self, wire: usize) -> S::i16s {
        flip::<S>(self.rows[wire][self.c])
    }

    #[inline(always)]
    fn store(&mut self, rank: usize, key: S::i16s) {
        self.column[rank] = key;
    }
}

vectorised! {
    /// Averages packed rows whose columns are sorted.
    fn average<'a, T>(v, ranks: &'a [T], out: &'a mut [T]) -> () {
        let (ranks, stride) = (v.view(ranks), v.view(&ranks[..stride::<T>(out.len())]).len());
        let count = ranks.len() / stride;
        let average = Average::of(v, count);
        for (c, out) in v.view_mut(out).iter_mut().enumerate() {
            *out = average.of_sorted(&ranks[c..=c + (count - 1) * stride], stride);
        }
    }
}
