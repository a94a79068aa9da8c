//! The table's floats on a GPU: whether they are there, and their rows.

use std::collections::{BTreeMap, BTreeSet};

use byzopt::device::Uncovered;
use byzopt_formats::Dtype;

use super::{Floats, Table};
use crate::accelerator::{Accelerator, DeviceEntry, DeviceRows, DeviceValues};
use crate::error::{Result, zeros};
use crate::view::View;
use crate::vote::commonest;

impl<'a> Table<'a> {
    /// The device to aggregate on, and the others that hold values. None if all are on the host.
    ///
    /// A client is on the device that has most of its floats. More than f have to be on the one that
    /// is chosen, so that an honest one is.
    ///
    /// # Errors
    ///
    /// [`Uncovered`] if there is no such device, or the call needs more than a device offers. The
    /// updates then have to be read again, as copies on the host.
    pub fn devices(&self) -> Result<Option<(usize, Vec<usize>)>> {
        let (mut all, mut counts) =
            (BTreeSet::new(), vec![BTreeMap::<usize, usize>::new(); self.n]);
        for floats in &self.floats {
            all.extend(floats.base.as_ref().and_then(View::resident).map(|own| own.device()));
            for (cell, counts) in floats.cells.iter().zip(&mut counts) {
                if let Some(own) = cell.as_ref().ok().and_then(View::resident) {
                    all.insert(own.device());
                    *counts.entry(own.device()).or_default() += floats.entry.width;
                }
            }
        }
        if all.is_empty() {
            return Ok(None);
        }
        let places = counts.into_iter().filter_map(|counts| {
            counts.into_iter().find(|(_, count)| 2 * count > self.width()).map(|(device, _)| device)
        });
        let is_plain =
            |floats: &Floats| matches!(floats.entry.dtype, Dtype::F32 | Dtype::Bf16 | Dtype::F16);
        let options = self.options;
        let is_covered = self.floats.iter().all(is_plain)
            && !(options.lora || options.explain || options.weights.is_some());
        let chosen = commonest(places).filter(|&(_, clients)| is_covered && clients > options.f);
        let (device, _) = chosen.ok_or_else(Uncovered::error)?;
        Ok(Some((device, all.into_iter().filter(|&other| other != device).collect())))
    }

    /// Has the floats aggregated on one of the [`devices`](Self::devices). They then go neither to a
    /// row nor to a store.
    pub fn run_on(&mut self, accelerator: &'a dyn Accelerator) {
        self.accelerator = Some(accelerator);
    }

    /// Whether the floats are aggregated on a device.
    pub fn is_on_device(&self) -> bool {
        self.accelerator.is_some()
    }

    /// The clients that are faulty, or whose values do not fit one of these `entries`.
    pub(crate) fn unreadable(&self, entries: &[Floats]) -> Vec<usize> {
        let misfits = |client: usize| entries.iter().any(|floats| floats.misfits(client));
        (0..self.n).filter(|client| self.faults.contains_key(client) || misfits(*client)).collect()
    }
}

impl Floats<'_> {
    pub(crate) fn misfits(&self, client: usize) -> bool {
        self.passed.is_none() && self.cells[client].is_err()
    }
}

/// These `entries` as the clients sent them, or as their rule sees them if they are `relative`.
/// Values that do not fit read as zeros, so their clients have to be left out.
pub(crate) fn device_rows(
    accelerator: &dyn Accelerator,
    entries: &[Floats],
    relative: bool,
) -> Result<Box<dyn DeviceRows>> {
    let entries = entries.iter().map(|floats| {
        let values = |view| values(Option::filter(view, |_| floats.passed.is_none()));
        let clients = floats.cells.iter().map(|cell| values(cell.as_ref().ok()));
        Ok(DeviceEntry {
            columns: floats.columns.clone(),
            base: values(floats.base.as_ref().filter(|_| relative))?,
            clients: clients.collect::<Result<_>>()?,
        })
    });
    accelerator.rows(entries.collect::<Result<_>>()?)
}

fn values<'a>(view: Option<&View<'a>>) -> Result<DeviceValues<'a>> {
    let Some(view) = view else { return Ok(DeviceValues::Zeros) };
    if let Some(resident) = view.resident() {
        return Ok(DeviceValues::Resident(resident));
    }
    let mut copy = zeros(view.length)?;
    view.read(0, &mut copy).map(|()| DeviceValues::Copied(copy))
}
