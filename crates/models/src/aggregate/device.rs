//! The steps of an aggregation that read all floats, on a GPU.

use byzopt::{Aggregator, Context};

use super::Run;
use super::repair::{Watch, watches};
use crate::accelerator::{Accelerator, Flags};
use crate::error::Result;
use crate::table::{Floats, Table, device_rows};
use crate::view::Working;

impl Table<'_> {
    /// Runs each rule on its entries. The suspects that it returns all need repair.
    pub(super) fn run_on_device<T: Working>(
        &self,
        accelerator: &dyn Accelerator,
        aggregators: &mut [&mut Aggregator<T>],
        context: &Context,
    ) -> Result<Run<T>> {
        let mut reports = Vec::new();
        for part in self.parts() {
            let rule = part[0].rule;
            reports.push((
                rule,
                self.run_part_on(accelerator, aggregators[rule], context, (part, true))?,
            ));
        }
        let dropped = reports.first().map_or(&[][..], |(_, report)| &report.dropped);
        let suspects = self.in_need_of_repair(accelerator, dropped)?;
        Ok(Run { reports, plans: Vec::new(), suspects })
    }

    /// Runs one rule on some `entries`, which are `relative` to their base or not.
    pub(super) fn run_part_on<T: Working>(
        &self,
        accelerator: &dyn Accelerator,
        aggregator: &mut Aggregator<T>,
        context: &Context,
        (entries, relative): (&[Floats], bool),
    ) -> Result<byzopt::Report> {
        let (mut rows, faulty) =
            (device_rows(accelerator, entries, relative)?, self.unreadable(entries));
        let report =
            aggregator.aggregate_on(&mut *rows, &faulty, context, self.options.keeps_state)?;
        if relative && entries.iter().any(|floats| floats.base.is_some()) {
            rows.add_base()?;
        }
        Ok(report)
    }

    fn in_need_of_repair(
        &self,
        accelerator: &dyn Accelerator,
        dropped: &[usize],
    ) -> Result<Vec<usize>> {
        let watches = watches(self);
        if watches.iter().all(|watch| matches!(watch, Watch::Nothing)) {
            return Ok(Vec::new());
        }
        let kept = Vec::from_iter(self.kept().filter(|client| !dropped.contains(client)));
        let f = self.options.f - (self.n - kept.len());
        let entries = device_rows(accelerator, &self.floats, false)?.survey(&kept, f)?;
        let needs_repair = |&place: &usize| {
            let (clients, result): (_, Flags) =
                (&entries[place][..kept.len()], entries[place][kept.len()]);
            let is_signed = clients.iter().filter(|own| own.is_negative).count() > f;
            !is_signed
                && match watches[self.floats[place].entry.index] {
                    Watch::Nothing => false,
                    Watch::Negative => result.is_negative,
                    Watch::FarTooSmall => result.is_far_too_small,
                }
        };
        Ok((0..self.floats.len()).filter(needs_repair).collect())
    }
}
