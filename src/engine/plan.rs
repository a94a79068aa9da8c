//! A rule's result that is not stored, and can be worked out again from the rows.

use std::sync::Arc;

use super::distance::add_wide_distances_to;
use super::input::Input;
use super::middle::Cuts;
use super::place::{Place, Sink};
use super::provider::{Held, Provider};
use super::scratch::{Buffer, Scratch};
use super::source::{Source, Tiling};
use super::tile::{Tile, stride};
use super::trail::{Recipe, Trail};
use super::transform::TileTransform;
use super::{kept, point, trim, units};
use crate::error::Error;
use crate::floats::{Magnitude, Real};
use crate::passes::Fault;
use crate::reader::{RowReader, Selection};
use crate::{compiled, memory};

/// How a result follows from its rows, column by column. It takes no memory that grows with their
/// length, unless the rule has a state or took many steps.
///
/// Each method takes the reader on which the rule ran.
pub struct Plan<T> {
    rows: Vec<usize>,
    transforms: Vec<Arc<TileTransform>>,
    trail: Trail<T>,
    scratch: Scratch,
}

/// The methods that run passes, compiled in this crate alone.
#[derive(Clone, Copy)]
#[allow(clippy::type_complexity)]
struct Compiled<T> {
    send: fn(&Plan<T>, &dyn RowReader<T>, &Sink<T>) -> Result<(), Fault>,
    read: fn(&Plan<T>, &dyn RowReader<T>, usize, &mut [T]) -> Result<(), Fault>,
    influence: fn(&Plan<T>, &dyn RowReader<T>) -> Result<Vec<f64>, Fault>,
    distances: fn(Selection<T>) -> Result<Vec<Magnitude>, Fault>,
}

static COMPILED: (Compiled<f32>, Compiled<f64>) = (Compiled::NEW, Compiled::NEW);

impl<T: Real> Compiled<T> {
    const NEW: Self = Self { send, read, influence, distances };

    fn get() -> Self {
        compiled::instance(&COMPILED)
    }
}

impl<T: Real> Plan<T> {
    /// The result of a provider that kept its trail, on these `rows` of a reader.
    pub(crate) fn new(provider: Provider<T>, rows: &[usize]) -> Self {
        let Held::Trail(mut trail) = provider.point else { unreachable!("the point is stored") };
        let Source { transforms, scratch, .. } = provider.source;
        // A result that is one of the rows needs no other to be read again.
        let rows = match (&mut trail.recipes[..], &transforms[..]) {
            ([Recipe::Row(index)], []) => &rows[std::mem::take(index)..][..1],
            _ => rows,
        };
        Self { rows: rows.into(), transforms, trail, scratch: scratch.clone() }
    }

    /// Hands all of the result to `sink`.
    pub(crate) fn send(&self, reader: &dyn RowReader<T>, sink: &Sink<T>) -> Result<(), Fault> {
        (Compiled::get().send)(self, reader, sink)
    }

    /// Fills `out` with the result from the column `first` on.
    ///
    /// # Errors
    ///
    /// If the reader fails, or memory runs out.
    pub fn read(
        &self,
        reader: &dyn RowReader<T>,
        first: usize,
        out: &mut [T],
    ) -> Result<(), Error> {
        (Compiled::get().read)(self, reader, first, out).map_err(Fault::on_finite_rows)
    }

    /// Each row's weight in the result, averaged over the columns. What clipping takes from the rows
    /// goes to nobody, so these may sum to less than 1. Equal values share their weight.
    ///
    /// # Errors
    ///
    /// If the reader fails, or memory runs out.
    pub fn influence(&self, reader: &dyn RowReader<T>) -> Result<Vec<f64>, Error> {
        (Compiled::get().influence)(self, reader).map_err(Fault::on_finite_rows)
    }

    /// Each row's distance to the last one, in `f64`. It is infinite just for the faulty rows.
    ///
    /// # Errors
    ///
    /// If the reader fails or has a row that is not finite, or memory runs out.
    pub fn distances_to_last_row(reader: &dyn RowReader<T>) -> Result<Vec<f64>, Error> {
        let n = reader.shape().0;
        let rows = &memory::collect((0..n).filter(|&row| !reader.is_faulty(row)))?;
        let squares = (Compiled::get().distances)(Selection { reader, rows });
        let mut distances = memory::filled(f64::INFINITY, n - 1)?;
        for (&row, square) in rows.iter().zip(squares.map_err(Fault::on_finite_rows)?) {
            distances[row] = square.sqrt().to_f64().min(f64::MAX);
        }
        Ok(distances)
    }

    fn source<'a>(&'a self, reader: &'a dyn RowReader<T>) -> Source<'a, T> {
        let rows = Input::Read(Selection { reader, rows: &self.rows });
        let mut source = Source::new(rows, &self.scratch);
        self.transforms.iter().for_each(|transform| source.apply(transform.clone()));
        source
    }
}

fn send<T: Real>(plan: &Plan<T>, reader: &dyn RowReader<T>, sink: &Sink<T>) -> Result<(), Fault> {
    let source = plan.source(reader);
    let tiling = match &plan.trail.recipes[..] {
        [] => Tiling::WIDE,
        [only] => point::tiling_alone(only.point(), &source),
        [first, ..] => point::tiling(first.point(), source.n),
    };
    let place = Place::Replayed(&plan.trail, Some(sink));
    source.fold(tiling, place, &|| Ok(()), &|(), _, _, _| Ok(())).map(drop)
}

fn read<T: Real>(
    plan: &Plan<T>,
    reader: &dyn RowReader<T>,
    first: usize,
    mut out: &mut [T],
) -> Result<(), Fault> {
    let (columns, place) = (first..first + out.len(), Place::Replayed(&plan.trail, None));
    plan.source(reader).visit_chunk(columns, Tiling::NARROW, place, &mut |tile, values, _| {
        let values = &values[..tile.width - tile.padding];
        out.split_off_mut(..values.len()).unwrap_or_default().copy_from_slice(values);
        Ok(())
    })
}

fn distances<T: Real>(rows: Selection<T>) -> Result<Vec<Magnitude>, Fault> {
    let scratch = Scratch::default();
    let source = Source::new(Input::Read(rows), &scratch);
    source.sum(units::TILING, Place::Nowhere, source.n - 1, |totals, tile, _, buffer| {
        let (last, spare) = buffer.take::<f64>(2 * tile.width)?.split_at_mut(tile.width);
        last.iter_mut().zip(tile.row(tile.n - 1)).for_each(|(wide, value)| *wide = value.widen());
        Ok(add_wide_distances_to(tile.arch, tile, last, spare, totals)?)
    })
}

fn influence<T: Real>(plan: &Plan<T>, reader: &dyn RowReader<T>) -> Result<Vec<f64>, Fault> {
    let source = plan.source(reader);
    let mut weights = memory::filled(0.0, source.n)?;
    for recipe in &plan.trail.recipes {
        let (own, left) = weights_in(recipe, &source)?;
        weights.iter_mut().zip(own).for_each(|(weight, own)| *weight = *weight * left + own);
    }
    let mut transforms = plan.transforms.iter();
    let weights = transforms.try_rfold(weights, |weights, step| step.weights_before(&weights))?;
    let mut all = memory::filled(0.0, reader.shape().0)?;
    // The last step of `gm` may overshoot by a rounding error.
    plan.rows.iter().zip(weights).for_each(|(&row, weight)| all[row] = weight.max(0.0));
    Ok(all)
}

/// The weights that a recipe gives to the rows, and to the point before it.
fn weights_in<T: Real>(recipe: &Recipe, source: &Source<T>) -> Result<(Vec<f64>, f64), Fault> {
    let (n, ones) = (source.n, memory::filled(1.0, source.n)?);
    let mut weights = memory::filled(0.0, n)?;
    match recipe {
        Recipe::Start => {}
        Recipe::Row(index) => weights[*index] = 1.0,
        Recipe::Mean(chosen) => chosen.iter().for_each(|&i| weights[i] = 1.0 / chosen.len() as f64),
        Recipe::TrimmedMean(trimmed) => {
            let ranks = *trimmed..n - trimmed;
            let counts =
                source.sum(units::TILING, Place::Nowhere, n, |totals, tile, _, buffer| {
                    kept::count(tile, ranks.clone(), totals, buffer)
                })?;
            let all = ranks.len() as f64 * source.d().max(1) as f64;
            weights.iter_mut().zip(counts).for_each(|(weight, own)| *weight = own.to_f64() / all);
        }
        Recipe::MiddleMass(masses, cut) => {
            weights = mean_shares(source, Cuts::at_both_ends(masses, *cut), values)?;
        }
        Recipe::MeanNearMedian(keep) => {
            let cuts = Cuts { masses: &ones, from: 0.0, to: *keep as f64 };
            weights = mean_shares(source, cuts, gaps_to_median)?;
        }
        Recipe::WeightedMean(roots, own) => {
            let total = roots.iter().map(|root| root * root).sum::<f64>() + own.unwrap_or(0.0);
            weights.iter_mut().zip(roots).for_each(|(weight, root)| *weight = root * root / total);
        }
        Recipe::Step(own) | Recipe::MeanOfUnits(_, own, _) => weights.clone_from(own),
        Recipe::StepAlongUnits(units, along, length) => {
            for (i, &row) in units.lengths.iter().enumerate().filter(|(_, row)| !row.is_zero()) {
                weights[i] = (*length * along[i] / row).to_f64();
            }
        }
    }
    let left = 1.0 - weights.iter().sum::<f64>();
    Ok((weights, left))
}

/// What the rows are ranked by in each column.
type Keys<T> = for<'b> fn(Tile<'b, T>, &'b mut Buffer) -> Result<Tile<'b, f64>, Fault>;

/// Each row's share in what the `cuts` keep of a column, averaged over the columns.
fn mean_shares<T: Real>(source: &Source<T>, cuts: Cuts, keys: Keys<T>) -> Result<Vec<f64>, Fault> {
    let totals =
        source.sum(units::TILING, Place::Nowhere, source.n, |totals, tile, _, buffer| {
            let [for_keys, work] = buffer.split();
            let (shares, _) = cuts.shares(keys(tile, for_keys)?, work)?;
            for (i, total) in totals.iter_mut().enumerate() {
                // Eight sums side by side let the compiler use vector instructions.
                let (groups, rest) = shares.row(i)[..tile.width - tile.padding].as_chunks::<8>();
                let add =
                    |sums: [f64; 8], group: &[f64; 8]| std::array::from_fn(|k| sums[k] + group[k]);
                *total +=
                    Magnitude::new(groups.iter().fold([0.0; 8], add).iter().chain(rest).sum());
            }
            Ok(())
        })?;
    Ok(memory::collect(totals.iter().map(|total| total.to_f64() / source.d().max(1) as f64))?)
}

fn values<'b, T: Real>(tile: Tile<'b, T>, buffer: &'b mut Buffer) -> Result<Tile<'b, f64>, Fault> {
    Ok(tile.widen(buffer)?)
}

/// Half of each value's distance to its column's median, which cannot overflow.
fn gaps_to_median<'b, T: Real>(
    tile: Tile<'b, T>,
    buffer: &'b mut Buffer,
) -> Result<Tile<'b, f64>, Fault> {
    let [copy, work] = buffer.split();
    let (wide, medians) = tile.widen_mut(copy, 1)?;
    let (packed, medians) =
        (Tile::packed(tile.arch, wide, tile.width, None), &mut medians[..tile.width]);
    trim::trimmed_mean(packed, (tile.n - 1) / 2, medians, work)?;
    for row in wide.chunks_mut(stride::<f64>(tile.width)) {
        row.iter_mut().zip(&*medians).for_each(|(x, median)| *x = (*x / 2.0 - median / 2.0).abs());
    }
    Ok(Tile::packed(tile.arch, wide, tile.width, None))
}
