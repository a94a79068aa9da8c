//! One client's values of one entry, and whether they fit the entry's dtype.

use byzopt_formats::{Dtype, Kind};

use crate::error::Result;
use crate::view::{Holder, View, any_block};

/// What is wrong with values that [`Cell::new`] does not take.
pub(crate) const UNDECLARED: &str = "holds other data than it declares";

/// The values, and the dtype that their client gave them.
pub(crate) struct Cell<B> {
    pub(crate) dtype: Dtype,
    /// Counting a complex value twice.
    length: usize,
    holder: B,
}

/// Why values cannot take a dtype.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Misfit {
    Kind(Kind),
    Overflow,
}

impl<B: Holder> Cell<B> {
    /// None unless `holder` has `count` values.
    pub(crate) fn new(dtype: Dtype, count: usize, holder: B) -> Option<Self> {
        let length = count.checked_mul(dtype.parts())?;
        holder.source().holds(dtype.part(), length).then_some(Self { dtype, length, holder })
    }

    pub(crate) fn view(&self) -> View<'_> {
        View::new(self.holder.source(), self.dtype.part(), self.length)
    }

    /// The values as those of an entry of this dtype, which they must fit.
    pub(crate) fn view_as(&self, standard: Dtype) -> View<'_> {
        if standard.parts() > self.dtype.parts() { self.view().spread() } else { self.view() }
    }

    /// NaN and infinities fit every float here: the rules find them without another pass.
    pub(crate) fn misfit(&self, standard: Dtype) -> Result<Option<Misfit>> {
        if standard.holds(self.dtype) {
            Ok(None)
        } else {
            misfit(self.dtype, self.view(), standard)
        }
    }

    pub(crate) fn is_finite(&self) -> Result<bool> {
        Ok(self.dtype.is_whole() || !self.view().any(|x: f64| !x.is_finite())?)
    }
}

fn misfit(own: Dtype, values: View, standard: Dtype) -> Result<Option<Misfit>> {
    let may_have_fraction = standard.is_whole() && !own.is_whole();
    if own.parts() > standard.parts() || may_have_fraction && values.any(|x: f64| x.trunc() != x)? {
        return Ok(Some(Misfit::Kind(own.kind())));
    }
    let overflows = if standard.is_whole() {
        let range = standard.range();
        any_block(values.length, |block| {
            values.with_bytes(block, |bytes| {
                let mut overflows = false;
                values.part.each_integer(bytes, |value| overflows |= !range.contains(&value));
                overflows
            })
        })?
    } else {
        let largest = standard.largest();
        values.any(|x: f64| x.abs() > largest && x.is_finite())?
    };
    Ok(overflows.then_some(Misfit::Overflow))
}
