//! The squared distances between a few long rows, from the products of each tile.
//!
//! Distances that the products cannot give are measured while the tile is still in the cache, so
//! this is one pass on any rows.

use super::centre::{Centred, central_row};
use super::differences::{add_listed, add_pairs};
use super::place::Place;
use super::scratch::Buffer;
use super::source::{Source, Tiling};
use super::strips;
use super::tile::Tile;
use crate::error::Error;
use crate::floats::{Magnitude, Real, add_up};
use crate::memory;
use crate::passes::{Fault, Pairs, entries_before, trusted_distance};

/// Products are wasted on rows that cluster far from the centre. After such a tile, so many do
/// without them.
const PAUSE: usize = 15;

/// No sum of tiles' squared distances below this can overflow.
const MOST_SUMMED: f64 = 1e280;

pub(super) fn by_products_of_each_tile<T: Real>(source: &Source<T>) -> Result<Pairs, Fault> {
    let takes_halves = source.transforms.is_empty();
    let tiling = source.with_tables(Tiling { takes_halves, ..Tiling::WIDE })?;
    let (n, centre) = (source.n, central_row(source)?);
    let start = || Chunk::new(n, centre);
    let chunks = source
        .fold(tiling, Place::Nowhere, &start, &|chunk, tile, _, buffer| chunk.add(tile, buffer))?;
    Ok(Pairs::new(n, add_up(chunks.into_iter().map(Chunk::into_triangle).collect())))
}

/// The distances so far. Each is the sum of its entries in two tables.
struct Chunk {
    n: usize,
    centre: usize,
    /// What the products gave. This table has the other rows in their order, and then the centre.
    multiplied: Vec<f64>,
    /// What subtraction gave.
    subtracted: Vec<Magnitude>,
    /// How many more tiles to measure by subtraction alone.
    without_products: usize,
}

impl Chunk {
    fn new(n: usize, centre: usize) -> Result<Self, Error> {
        let multiplied = memory::filled(0.0, entries_before(n))?;
        let subtracted = memory::filled(Magnitude::ZERO, entries_before(n))?;
        Ok(Self { n, centre, multiplied, subtracted, without_products: 0 })
    }

    /// The later and the earlier row of the entry (`i`, `j`) of `multiplied`.
    fn rows_of(&self, i: usize, j: usize) -> (usize, usize) {
        let row = |place: usize| match place + 1 == self.n {
            true => self.centre,
            false => place + usize::from(place >= self.centre),
        };
        (row(i).max(row(j)), row(i).min(row(j)))
    }

    fn into_triangle(mut self) -> Vec<Magnitude> {
        let places = (0..self.n).flat_map(|i| (0..i).map(move |j| (i, j)));
        for ((i, j), &square) in places.zip(&self.multiplied) {
            let (later, earlier) = self.rows_of(i, j);
            self.subtracted[entries_before(later) + earlier] += Magnitude::new(square);
        }
        self.subtracted
    }

    fn add<T: Real>(&mut self, tile: Tile<T>, buffer: &mut Buffer) -> Result<(), Fault> {
        let [for_rows, for_products] = buffer.split();
        if self.without_products > 0 {
            self.without_products -= 1;
            return Ok(add_pairs(tile.without_halves(for_rows)?, &mut self.subtracted)?);
        }
        let centred = Centred { tile, centre: tile.row_without_halves(self.centre, for_rows)? };
        let products = strips::products(centred, Some(self.centre), for_products)?;
        let doubtful = self.add_trusted(tile, products);
        if doubtful.is_empty() {
            return Ok(());
        } else if doubtful.len() > self.subtracted.len() / 5 {
            self.without_products = PAUSE;
        }
        let mut distances = vec![Magnitude::ZERO; doubtful.len()];
        add_listed(tile.arch, tile.without_halves(for_rows)?, &doubtful, &mut distances)?;
        for (&(i, j), distance) in doubtful.iter().zip(distances) {
            self.subtracted[entries_before(i) + j] += distance;
        }
        Ok(())
    }

    /// Adds the distances that the `products` of the other rows give, and lists the pairs that are
    /// left.
    fn add_trusted<T: Real>(&mut self, tile: Tile<T>, products: &[T]) -> Vec<(usize, usize)> {
        let least_safe = T::LEAST_SAFE_SUM.widen() * tile.width as f64;
        let (mut squares, mut doubtful) = ([0.0; strips::MOST_ROWS], Vec::new());
        let of_centre = [T::zero(); strips::MOST_ROWS];
        for i in 0..self.n {
            let own = if i + 1 < self.n { &products[entries_before(i + 1)..] } else { &of_centre };
            squares[i] = own[i].widen();
            let distances = squares[..i].iter().zip(own).map(|(other, product)| {
                let size = squares[i] + other;
                let square = size - 2.0 * product.widen();
                let is_trusted = trusted_distance(square, size, least_safe).is_some();
                (square, is_trusted & (square < MOST_SUMMED))
            });
            // This loop has no branch, so it compiles to vector instructions.
            let (entries, mut are_trusted) = (&mut self.multiplied[entries_before(i)..], true);
            for (entry, (square, is_trusted)) in entries.iter_mut().zip(distances.clone()) {
                *entry += if is_trusted { square } else { 0.0 };
                are_trusted &= is_trusted;
            }
            if are_trusted {
                continue;
            }
            for (j, (square, is_trusted)) in distances.enumerate() {
                let (later, earlier) = self.rows_of(i, j);
                // Colluding attackers send copies.
                if !(is_trusted || square == 0.0 && tile.are_copies(later, earlier)) {
                    doubtful.push((later, earlier));
                }
            }
        }
        doubtful
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::Rows;
    use crate::engine::scratch::Scratch;

    const N: usize = 19;
    const D: usize = 40_003;

    fn measured(data: &[Vec<f32>]) -> Result<Pairs, Fault> {
        let (rows, scratch) = (Rows::from_slices(data).unwrap(), Scratch::default());
        by_products_of_each_tile(&Source::new((&rows).into(), &scratch))
    }

    fn noise() -> Vec<Vec<f32>> {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        (0..N).map(|_| (0..D).map(|_| rng.random_range(-1.0..1.0)).collect()).collect()
    }

    #[test]
    fn any_row_may_be_the_centre_and_rows_may_change_from_tile_to_tile() {
        for centre in [0, 1, 9, N - 2, N - 1] {
            let mut data = noise();
            data[centre].fill(0.0);
            // A cluster far off, then copies, and then values whose squares overflow.
            data[10..].iter_mut().flat_map(|row| &mut row[3000..5000]).for_each(|x| *x += 1e3);
            data[4] = [&data[3][..30_000], &data[4][30_000..]].concat();
            data[5] = data[3].clone();
            data[6][D - 2] = f32::MAX;
            let (rows, scratch) = (Rows::from_slices(&data).unwrap(), Scratch::default());
            assert_eq!(central_row(&Source::new((&rows).into(), &scratch)).unwrap(), centre);

            let found = measured(&data).unwrap();
            for (i, j) in (0..N).flat_map(|i| (0..i).map(move |j| (i, j))) {
                let square = |(a, b): (&f32, &f32)| (f64::from(*a) - f64::from(*b)).powi(2);
                let expected = Magnitude::new(data[i].iter().zip(&data[j]).map(square).sum());
                let found = found.get(i, j);
                assert!(found.max(expected) <= found.min(expected) * 1.000_004, "{i}, {j}");
            }
        }
    }

    #[test]
    fn a_bad_value_shows_in_any_row_and_in_copies() {
        let clean = noise();
        for (i, column) in (0..N).zip([0, 1024, 20_000, D - 1].into_iter().cycle()) {
            let mut data = clean.clone();
            data[i][column] = [f32::NAN, f32::INFINITY][i % 2];
            assert!(matches!(measured(&data), Err(Fault::NonFinite)));
            assert!(matches!(measured(&vec![data[i].clone(); N]), Err(Fault::NonFinite)));
        }
    }
}
