//! Making LoRA factors of the aggregated products again, one layer at a time.

use std::sync::{Mutex, PoisonError};

use super::solution::Solution;
use crate::error::{Result, zeros};
use crate::store::{Store, put_floats};
use crate::table::{Floats, Table};
use crate::values::Factors;
use crate::view::{BLOCK, Working};
use crate::{lora, parallel};

impl Table<'_> {
    /// Returns the share of the products' squared norm that the factors lack.
    pub(super) fn store_factors<T: Working>(
        &self,
        solution: &Solution<T>,
        store: &dyn Store,
    ) -> Result<f64> {
        let (progress, mut lost, mut whole) = (&self.options.progress, 0.0_f64, 0.0_f64);
        progress.begin_pass(self.width());
        for Floats { entry, columns, .. } in &self.floats {
            let Some(Factors { rows, rank, slot }) = entry.factors else { continue };
            let mut product = zeros::<T>(entry.width)?;
            let blocks = Vec::from_iter(product.chunks_mut(BLOCK).map(Mutex::new));
            parallel::map(blocks.len(), self.n * entry.width, &|index| {
                let mut block = blocks[index].lock().unwrap_or_else(PoisonError::into_inner);
                solution.read(self, columns.start + index * BLOCK, &mut block)?;
                progress.advance(block.len())
            })?;
            let cut = lora::truncate(&product, rows, rank)?;
            put_floats(store, (entry.index, entry.dtype), 0, &cut.right)?;
            put_floats(store, (slot, entry.dtype), 0, &cut.left)?;
            (lost, whole) = (lost.hypot(cut.lost_norm), whole.hypot(cut.norm));
        }
        Ok(if whole > 0.0 { (lost / whole).powi(2).min(1.0) } else { 0.0 })
    }
}
