//! The certificate of an aggregate of models.

use std::collections::HashMap;

use byzopt::{Certificate, Rows};

use crate::error::{Error, Result, room_for};
use crate::node::{Content, Failure, Key, Node, at, other_shape};
use crate::structure::{Structure, Tree};
use crate::table::Table;
use crate::values::{Cell, UNDECLARED, Working};

impl<T: Working> Table<'_, T> {
    /// Measures `output`, a result of [`aggregate`](Self::aggregate), against every choice of f
    /// hostile clients. It measures the floats, or the integers of an update that has none.
    ///
    /// # Errors
    ///
    /// As for [`byzopt::certify`].
    pub fn certify(&self, output: &[T], kappa: Option<f64>) -> Result<Certificate> {
        if self.width() > 0 {
            return Ok(byzopt::certify(&self.rows(&self.floats)?, output, self.f, kappa)?);
        }
        let width: usize = self.integers.iter().map(|integers| integers.entry.width).sum();
        // A column of zeros lets a client be marked as faulty even if there are no values at all.
        let (mut rows, mut output) = (room_for::<f64>(self.n * (width + 1))?, room_for(width + 1)?);
        for client in 0..self.n {
            if !self.faults.contains_key(&client) {
                for (dtype, bytes) in self.integers.iter().map(|integers| integers.cells[client]) {
                    dtype.decode(bytes, &mut rows);
                }
                rows.push(0.0);
            }
            rows.resize((client + 1) * (width + 1), f64::NAN);
        }
        for integers in &self.integers {
            match &integers.adopted {
                Some(values) => output.extend(values),
                None => integers.entry.dtype.decode(&integers.median.bytes, &mut output),
            }
        }
        output.push(0.0);
        Ok(byzopt::certify(&Rows::from_flat(&rows, self.n)?, &output, self.f, kappa)?)
    }

    /// Takes `update`, which a rule of the user's made, in place of the result in `out`.
    ///
    /// # Errors
    ///
    /// If it lacks an entry of the standard `structure`, or has another shape.
    pub fn adopt<N: Node>(
        &mut self,
        structure: &Structure<N>,
        update: N,
        out: &mut [T],
    ) -> Result<()> {
        let mut cells = Vec::from_iter(structure.arrays.iter().map(|_| None));
        collect(structure, &structure.tree, update, &mut Vec::new(), &mut cells)?;
        for floats in self.floats.iter().filter(|floats| floats.passed.is_none()) {
            let Some(cell) = &mut cells[floats.entry.index] else { continue };
            if cell.dtype.parts() > floats.entry.dtype.parts() {
                return Err(refusal(format!("has complex numbers{}", floats.entry.at)));
            }
            cell.convert::<T>(floats.entry.dtype)?;
            out[floats.columns.clone()].copy_from_slice(cell.floats());
        }
        // Integers are measured as floats, so a rule's fractions count.
        for integers in &mut self.integers {
            let Some(cell) = &mut cells[integers.entry.index] else { continue };
            cell.convert::<f64>(cell.dtype)?;
            integers.adopted = Some(cell.floats().to_vec());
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
            let cell = Cell::new(numbers.dtype, array.count(), node.read().map_err(failed)?)?;
            cells[index] = Some(cell.ok_or_else(|| placed(UNDECLARED.into()))?);
        }
        Tree::Other(..) => {}
    }
    Ok(())
}
