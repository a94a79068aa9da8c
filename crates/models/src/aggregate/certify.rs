//! The certificate of an aggregate of models.

use std::collections::HashMap;

use byzopt::Certificate;
use byzopt::stream::{certify_last_row, certify_on_device};

use super::solution::{FloatsAndResult, IntegerRows, Solution};
use crate::error::{Error, Result, zeros};
use crate::node::{Content, Failure, Key, Node, at, other_shape};
use crate::structure::{Structure, Tree};
use crate::table::{Table, device_rows};
use crate::values::{Cell, UNDECLARED};
use crate::view::{Working, any};

impl Table<'_> {
    /// Measures a result of [`aggregate`](Self::aggregate) against every choice of f hostile clients.
    /// It measures the floats, or the integers of an update that has none.
    ///
    /// # Errors
    ///
    /// As for [`byzopt::certify`], and if a file fails.
    pub fn certify<T: Working>(
        &self,
        solution: &Solution<T>,
        kappa: Option<f64>,
    ) -> Result<Certificate> {
        let (weights, f) = (self.options.weights.as_ref(), self.options.f);
        Ok(match (self.width(), self.accelerator) {
            (1.., Some(accelerator)) => {
                let mut rows = device_rows(accelerator, &self.floats, false)?;
                certify_on_device(&mut *rows, &self.unreadable(&self.floats), f, kappa)?
            }
            (0, _) => certify_last_row(&IntegerRows::new(self, true), weights, f, kappa)?,
            _ => certify_last_row(&FloatsAndResult(self, solution), weights, f, kappa)?,
        })
    }

    /// Takes `update`, which a rule of the user's made, in place of a `solution` that is a row.
    pub(crate) fn adopt<N: Node, T: Working>(
        &mut self,
        structure: &Structure<N>,
        update: N,
        solution: &mut Solution<T>,
    ) -> Result<()> {
        let row = solution.row.as_deref_mut().expect("the caller has given a row");
        let mut cells = Vec::from_iter(structure.arrays.iter().map(|_| None));
        collect(structure, &structure.tree, update, &mut Vec::new(), &mut cells)?;
        let not_finite = |at: &str| refusal(format!("is NaN or infinite{at}"));
        for floats in self.floats.iter().filter(|floats| floats.passed.is_none()) {
            let (entry, Some(cell)) = (floats.entry, &cells[floats.entry.index]) else { continue };
            if cell.dtype.parts() > entry.dtype.parts() {
                return Err(refusal(format!("has complex numbers{}", entry.at)));
            }
            let out = &mut row[floats.columns.clone()];
            cell.view_as(entry.dtype).read(0, out)?;
            if any(out, |value| !value.is_finite()) {
                return Err(not_finite(&entry.at));
            }
        }
        // Integers are measured as floats, so a rule's fractions count.
        for integers in self.integers.iter_mut().filter(|_| row.is_empty()) {
            let (entry, Some(cell)) = (integers.entry, &cells[integers.entry.index]) else {
                continue;
            };
            if cell.dtype.parts() > 1 {
                return Err(refusal(format!("has complex numbers{}", entry.at)));
            }
            let values = integers.adopted.insert(zeros(entry.width)?);
            cell.view().read(0, values)?;
            if any(values, |value| !value.is_finite()) {
                return Err(not_finite(&entry.at));
            }
        }
        Ok(())
    }
}

fn refusal(cause: String) -> Error {
    Error::Invalid(format!("the output of the rule {cause}"))
}

/// Reads each array that `tree` has from `node`.
fn collect<N: Node>(
    structure: &Structure<N>,
    tree: &Tree<N>,
    node: N,
    path: &mut Vec<Key>,
    cells: &mut [Option<Cell<N::Bytes>>],
) -> Result<()> {
    let place = at::<N>(path);
    let placed = |cause: String| refusal(cause + &place);
    let failed = |failure: Failure| failure.cause().map_or_else(|error| error, placed);
    let content = node.content().map_err(failed)?;
    match tree {
        Tree::Container(_, items) => {
            let is_container = matches!(content, Content::Container(_));
            let children = if is_container { node.children().map_err(failed)? } else { Vec::new() };
            let mut children: HashMap<_, _> =
                children.into_iter().map(|(key, child)| (key.spelling, child)).collect();
            for (key, tree) in items {
                path.push(key.clone());
                let missing = || refusal(format!("has no {} {}", N::NOUN, N::show_path(path)));
                let child = children.remove(&key.spelling).ok_or_else(missing)?;
                collect(structure, tree, child, path, cells)?;
                path.pop();
            }
        }
        &Tree::Array(index) => {
            let numbers = match content {
                Content::Numbers(numbers) => Some(numbers),
                Content::Container(_) => node.as_numbers().map_err(failed)?,
                Content::Other { description, .. } => {
                    return Err(placed(format!("has {description}")));
                }
            };
            let numbers = numbers.ok_or_else(|| placed("is not one array".into()))?;
            let array = &structure.arrays[index];
            if numbers.shape != array.shape {
                return Err(placed(other_shape::<N>(&numbers.shape, &array.shape)));
            }
            let cell = Cell::new(numbers.dtype, array.count(), node.read().map_err(failed)?);
            cells[index] = Some(cell.ok_or_else(|| placed(UNDECLARED.into()))?);
        }
        Tree::Other(..) => {}
    }
    Ok(())
}
