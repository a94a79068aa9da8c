//! The vote on one entry's dtype.

use std::ops::Deref;

use byzopt_formats::Dtype;

use super::cell::{Cell, Misfit};
use crate::structure::Places;
use crate::vote::commonest;

/// What a client sent for the entry: its dtype, and its values unless they overflow even that.
pub(super) type Sent<'a, B> = (Dtype, Option<&'a Cell<B>>);

pub(super) struct Standard {
    pub(super) dtype: Dtype,
    /// Whether the entry counts something, and so bypasses the rules.
    pub(super) takes_median: bool,
    /// For each client whose values cannot take that dtype, the reason.
    pub(super) misfits: Places<Misfit>,
}

/// `sent` has a place for each of the n clients, which is empty for a faulty one. `like` is the
/// dtype in the server's model, and `count` the entry's number of values.
pub(super) fn choose<B: Deref<Target = [u8]>>(
    sent: &[Option<Sent<B>>],
    f: usize,
    like: Option<Dtype>,
    count: usize,
) -> Standard {
    let (n, dtypes) = (sent.len(), Vec::from_iter(sent.iter().flatten().map(|sent| sent.0)));
    let with_misfits = |dtype| {
        let misfit =
            |(_, cell): Sent<B>| cell.map_or(Some(Misfit::Overflow), |cell| cell.misfit(dtype));
        (dtype, Vec::from_iter(sent.iter().map(|sent| sent.and_then(misfit))))
    };
    let of_majority = || {
        let (&dtype, _) = commonest(&dtypes).filter(|(_, votes)| 2 * votes > n)?;
        Some(with_misfits(dtype)).filter(|(_, misfits)| misfits.iter().flatten().count() <= f)
    };
    let narrowest = || with_misfits(Dtype::narrowest(&dtypes, n - f));
    let (dtype, mut misfits) =
        like.map(with_misfits).or_else(of_majority).unwrap_or_else(narrowest);

    // Averaging turns a counter into floats, and clients answer with integers again. So integers
    // may stand for floats. But one client, or f, may not send them in place of narrow weights:
    // those are the codes of a quantised model, which mean nothing without their scale.
    let whole = dtypes.iter().filter(|dtype| dtype.is_whole()).count();
    if !dtype.is_whole() && dtype.part() != Dtype::F64 && whole <= f.max(1) && count > 1 {
        let cells = || sent.iter().map(|sent| sent.and_then(|sent| sent.1));
        let floats = || cells().flatten().filter(|cell| !cell.dtype.is_whole());
        let is_shared =
            |cell: &Cell<B>| floats().filter(|other| cell.has_values_of(other)).nth(f).is_some();
        for (cell, misfit) in cells().zip(&mut misfits) {
            if let Some(codes) = cell.filter(|cell| cell.dtype.is_whole() && !is_shared(cell)) {
                *misfit = Some(Misfit::Kind(codes.dtype.kind()));
            }
        }
    }
    let takes_median = dtype.is_whole() || (2 * whole > dtypes.len() && dtype.parts() == 1);
    Standard { dtype, takes_median, misfits }
}
