//! The vote on one entry's dtype.

use byzopt_formats::Dtype;

use super::cell::{Cell, Misfit};
use crate::error::Result;
use crate::structure::Places;
use crate::view::Holder;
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
pub(super) fn choose<B: Holder>(
    sent: &[Option<Sent<B>>],
    f: usize,
    like: Option<Dtype>,
    count: usize,
) -> Result<Standard> {
    let (n, dtypes) = (sent.len(), Vec::from_iter(sent.iter().flatten().map(|sent| sent.0)));
    let misfits_in = |dtype| -> Result<Places<Misfit>> {
        let misfit = |sent: &Option<Sent<B>>| match sent {
            Some((_, Some(cell))) => cell.misfit(dtype),
            Some((_, None)) => Ok(Some(Misfit::Overflow)),
            None => Ok(None),
        };
        sent.iter().map(misfit).collect()
    };
    let of_majority = commonest(&dtypes).filter(|(_, votes)| 2 * votes > n).map(|vote| *vote.0);
    let narrowest = || Dtype::narrowest(&dtypes, n - f);
    let mut dtype = like.or(of_majority).unwrap_or_else(narrowest);
    let mut misfits = misfits_in(dtype)?;
    if like.is_none() && of_majority.is_some() && misfits.iter().flatten().count() > f {
        dtype = narrowest();
        misfits = misfits_in(dtype)?;
    }

    // Averaging turns a counter into floats, and clients answer with integers again. So integers
    // may stand for floats. But one client, or f, may not send them in place of narrow weights:
    // those are the codes of a quantised model, which mean nothing without their scale.
    let whole = dtypes.iter().filter(|dtype| dtype.is_whole()).count();
    if !dtype.is_whole() && dtype.part() != Dtype::F64 && whole <= f.max(1) && count > 1 {
        let cells = || sent.iter().map(|sent| sent.and_then(|sent| sent.1));
        let floats = || cells().flatten().filter(|cell| !cell.dtype.is_whole());
        for (cell, misfit) in cells().zip(&mut misfits) {
            let Some(codes) = cell.filter(|cell| cell.dtype.is_whole()) else { continue };
            let mut sharing = 0;
            for other in floats() {
                sharing += usize::from(sharing <= f && codes.view().equals(&other.view())?);
            }
            if sharing <= f {
                *misfit = Some(Misfit::Kind(codes.dtype.kind()));
            }
        }
    }
    let takes_median = dtype.is_whole() || (2 * whole > dtypes.len() && dtype.parts() == 1);
    Ok(Standard { dtype, takes_median, misfits })
}
