//! The search for clients whose floats are faulty, and for infinities that are meant.

use std::slice;

use super::{Floats, Table, TableRows, device_rows};
use crate::error::{Result, require_few};
use crate::parallel;
use crate::view::{Working, any, any_block};

impl Table<'_> {
    /// Finds the entries that are passed through, and then every faulty client.
    pub(crate) fn screen<T: Working>(&mut self) -> Result<()> {
        let clients = Vec::from_iter(self.kept());
        let found = self.pass_masks::<T>(&clients)?;
        self.blame(&clients, found);
        require_few(&self.faults, self.options.f)
    }

    /// As [`screen`](Self::screen), but a NaN or an infinity is left for the rows' user to find.
    pub(crate) fn screen_misfits<T: Working>(&mut self) -> Result<()> {
        let clients = Vec::from_iter(self.kept());
        let mut found = self.pass_masks::<T>(&clients)?;
        for (&client, entries) in clients.iter().zip(&mut found) {
            entries.retain(|&entry| self.floats[entry].cells[client].is_err());
        }
        self.blame(&clients, found);
        require_few(&self.faults, self.options.f)
    }

    /// An infinity that n − f clients share is meant, as in a mask for attention. Returns what
    /// [`not_finite`](Self::not_finite) found in the `clients` that are kept.
    fn pass_masks<T: Working>(&mut self, clients: &[usize]) -> Result<Vec<Vec<usize>>> {
        let (found, least) = (self.not_finite::<T>(clients)?, self.n - self.options.f);
        let mut counts = vec![self.faults.len(); self.floats.len()];
        found.iter().flatten().for_each(|&entry| counts[entry] += 1);
        for (floats, count) in self.floats.iter_mut().zip(counts) {
            if self.has_several
                && floats.entry.factors.is_none()
                && count >= least
                && let Some(values) = floats.agreed(least)?
                && values.any(|value: T| !value.is_finite())?
            {
                floats.passed = Some(values);
            }
        }
        Ok(found)
    }

    /// Notes what is wrong with each client that a rule has dropped.
    pub(crate) fn name_faults<T: Working>(&mut self, dropped: &[usize]) -> Result<()> {
        let is_new = |client: &usize| !self.faults.contains_key(client);
        let clients = Vec::from_iter(dropped.iter().copied().filter(is_new));
        let found = self.not_finite::<T>(&clients)?;
        self.blame(&clients, found);
        Ok(())
    }

    /// For each of `clients`, the entries in which it has values that no rule takes.
    fn not_finite<T: Working>(&self, clients: &[usize]) -> Result<Vec<Vec<usize>>> {
        if let Some(accelerator) =
            self.accelerator.filter(|_| !clients.is_empty() && self.width() > 0)
        {
            let entries = device_rows(accelerator, &self.floats, true)?.survey(clients, 0)?;
            let is_faulty = |place: usize, entry: usize| {
                entries[entry][place].is_not_finite || self.floats[entry].misfits(clients[place])
            };
            let found =
                |place| (0..entries.len()).filter(|&entry| is_faulty(place, entry)).collect();
            return Ok((0..clients.len()).map(found).collect());
        }
        let (progress, work) = (&self.options.progress, clients.len().saturating_mul(self.width()));
        if !clients.is_empty() {
            progress.begin_pass(work);
        }
        parallel::map(clients.len(), work, &|place| {
            let (mut found, mut values) = (Vec::new(), Vec::new());
            for (index, floats) in self.floats.iter().enumerate() {
                let rows = TableRows::for_rule(self, slice::from_ref(floats));
                let is_faulty = any_block(floats.entry.width, |block| {
                    values.resize(block.len(), T::zero());
                    rows.fill(clients[place], block.start, &mut values)?;
                    progress.advance(block.len())?;
                    Ok(any(&values, |value| !value.is_finite()))
                });
                found.extend(is_faulty?.then_some(index));
            }
            Ok(found)
        })
    }

    /// Blames each client for the first of its entries that is not passed through.
    fn blame(&mut self, clients: &[usize], found: Vec<Vec<usize>>) {
        for (&client, entries) in clients.iter().zip(found) {
            let mut entries = entries.into_iter().map(|entry| &self.floats[entry]);
            if let Some(Floats { entry, cells, .. }) = entries.find(|own| own.passed.is_none()) {
                let cause = cells[client].as_ref().err().map(|&cause| cause.into());
                self.faults.insert(client, cause.unwrap_or_else(|| entry.not_finite()));
            }
        }
    }
}
