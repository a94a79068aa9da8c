//! Rows that are read a window at a time, because they are of another type or not in memory.

use crate::error::{Error, require_majority};
use crate::floats::{Real, all_finite};
use crate::passes::Fault;
use crate::rows::Rows;
use crate::{memory, parallel};

/// The columns that the scan for NaN and infinity reads at a time.
const SCAN_WINDOW: usize = 1 << 15;

/// n rows of d values that can be read in any order, again and again, from several threads.
///
/// [`Aggregator::aggregate_from`](crate::Aggregator::aggregate_from) runs any rule on them, and
/// holds only a window of columns for each thread. The result has the same bits as for the same
/// values in [`Rows`]. With the feature `half`, `Rows` of `f16` or `bf16` are a reader of `f32`.
///
/// ```
/// use byzopt::{Aggregator, Context, Rows};
/// use half::bf16;
///
/// let updates = [1.0, 2.0, 4.0, 1e30].map(bf16::from_f32);
/// let (rows, mut out) = (Rows::from_flat(&updates, 4)?, [0.0]);
/// "cwtm".parse::<Aggregator<f32>>()?.aggregate_from(&rows, &Context::new(1), &mut out)?;
/// assert_eq!(out, [3.0]);
/// # Ok::<(), byzopt::Error>(())
/// ```
pub trait RowReader<T>: Sync {
    /// The number of rows n, and their length d.
    fn shape(&self) -> (usize, usize);

    /// Fills `out` with the values of `row` from the column `first` on. They must be the same each
    /// time that they are read.
    ///
    /// # Errors
    ///
    /// Any error ends the call and is passed on; [`Error::Custom`] carries your own type.
    fn read(&self, row: usize, first: usize, out: &mut [T]) -> Result<(), Error>;

    /// Whether this row is known to be faulty. It is then dropped unread, and uses up one of f.
    fn is_faulty(&self, row: usize) -> bool {
        let _ = row;
        false
    }

    /// How many columns are worth reading at once, if each read has a cost of its own.
    fn preferred_columns(&self) -> usize {
        0
    }

    /// The values of `row` from the column `first` on, as far as they lie in one piece. They are
    /// then used in place of [`read`](Self::read), without a copy in the type of the rows.
    #[doc(hidden)]
    fn lend(&self, row: usize, first: usize) -> Option<Lent<'_, T>> {
        let _ = (row, first);
        None
    }

    /// As [`read`](Self::read), for values that are [`Lent::Unread`].
    #[doc(hidden)]
    fn read_halves(&self, row: usize, first: usize, out: &mut [u16]) -> Result<(), Error> {
        let _ = (row, first, out);
        Err(Error::Invalid("this reader has no values in half precision".into()))
    }
}

/// Values as a reader has them.
pub enum Lent<'a, T> {
    /// In memory, in the type of the rows.
    Own(&'a [T]),
    /// In memory in half precision, as their bits.
    Halves(Half, &'a [u16]),
    /// So many in half precision, which have to be read.
    Unread(Half, usize),
}

/// A format of 16 bits.
#[derive(Clone, Copy, PartialEq)]
pub enum Half {
    /// The upper half of an `f32`.
    Bf16,
    /// IEEE 754's binary16.
    F16,
}

impl<T: Real> RowReader<T> for Rows<'_, T> {
    fn shape(&self) -> (usize, usize) {
        (self.n(), self.d())
    }

    fn read(&self, row: usize, first: usize, out: &mut [T]) -> Result<(), Error> {
        self.convert(row, first, out, |values, out| out.copy_from_slice(values))
    }

    fn lend(&self, row: usize, first: usize) -> Option<Lent<'_, T>> {
        self.piece(row, first).map(Lent::Own)
    }
}

/// Some rows of a reader, by their indices in ascending order.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a, T> {
    pub(crate) reader: &'a dyn RowReader<T>,
    pub(crate) rows: &'a [usize],
}

/// Runs `job` on the sound ones of the first `n` rows of `reader`, and tells it which are dropped.
///
/// A job that `notices` each NaN and infinity is tried at once, so that clean rows are read no more
/// often than it needs. Otherwise, and if it fails so, the rows are scanned first.
pub(crate) fn on_sound_rows<T: Real, R: Send>(
    reader: &dyn RowReader<T>,
    n: usize,
    f: usize,
    notices: bool,
    mut job: impl FnMut(Selection<T>, &[usize]) -> Result<R, Fault> + Send,
) -> Result<R, Error> {
    require_majority(n, f)?;
    let mut attempt = |is_faulty: &[bool]| {
        let (rows, dropped) = kept_and_dropped(is_faulty, f)?;
        job(Selection { reader, rows: &rows }, &dropped)
    };
    let work = n.saturating_mul(reader.shape().1);
    parallel::on_pool(work, || {
        if notices {
            match attempt(&memory::collect((0..n).map(|row| reader.is_faulty(row)))?) {
                Err(Fault::NonFinite) => {}
                outcome => return outcome.map_err(Fault::on_finite_rows),
            }
        }
        let found = parallel::map(memory::collect(0..n)?, work, |row| scan(reader, row));
        attempt(&found.into_iter().collect::<Result<Vec<_>, _>>()?).map_err(Fault::on_finite_rows)
    })
}

/// The indices of the sound rows, and of the faulty ones, which may be at most `f`.
pub(crate) fn kept_and_dropped(
    is_faulty: &[bool],
    f: usize,
) -> Result<(Vec<usize>, Vec<usize>), Error> {
    let those = |faulty| memory::collect((0..is_faulty.len()).filter(|&i| is_faulty[i] == faulty));
    match those(true)? {
        rows if rows.len() > f => Err(Error::TooManyFaulty { rows, f }),
        dropped => Ok((those(false)?, dropped)),
    }
}

/// Whether a row is known to be faulty, or holds a NaN or an infinity.
fn scan<T: Real>(reader: &dyn RowReader<T>, row: usize) -> Result<bool, Error> {
    if reader.is_faulty(row) {
        return Ok(true);
    }
    let d = reader.shape().1;
    let mut window = memory::filled(T::zero(), d.min(SCAN_WINDOW))?;
    for first in (0..d).step_by(SCAN_WINDOW) {
        let window = &mut window[..SCAN_WINDOW.min(d - first)];
        reader.read(row, first, window)?;
        if !all_finite(window) {
            return Ok(true);
        }
    }
    Ok(false)
}
