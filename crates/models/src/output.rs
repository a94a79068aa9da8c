//! The result as a tree, from which the command writes a file and Python builds an object.

use std::ops::Range;

use byzopt_formats::Dtype;

use crate::error::{Result, room_for};
use crate::structure::{Places, Structure, Tree};
use crate::table::{Integers, Table};
use crate::values::Working;

/// One place of the result.
pub struct Output<'a, N> {
    /// What to take the outward form from, such as the class and the device: the node of the
    /// server's model, or else those of the clients that were kept. Some of these may be hostile.
    pub examples: Vec<&'a N>,
    /// What is there.
    pub value: Value<'a, N>,
}

/// What the result has at one place.
pub enum Value<'a, N> {
    /// Its items, in their order.
    Container(Vec<Output<'a, N>>),
    /// An array whose values, or their parts, are these columns of the row as they stand.
    #[allow(missing_docs)]
    Columns { dtype: Dtype, shape: &'a [usize], columns: Range<usize> },
    /// Any other array. It `is_passed` if it is just what most clients sent.
    #[allow(missing_docs)]
    Bytes { dtype: Dtype, shape: &'a [usize], bytes: Vec<u8>, is_passed: bool },
    /// The value of this node, which is not a number.
    Other(&'a N),
}

impl<N> Structure<N> {
    /// The update whose floats are `row`, rounded to each entry's dtype.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn output<T: Working>(&self, table: &Table<T>, row: &[T]) -> Result<Output<'_, N>> {
        let mut values = Vec::from_iter(self.arrays.iter().map(|_| None));
        for floats in &table.floats {
            let (dtype, shape) = (floats.entry.dtype, &self.arrays[floats.entry.index].shape[..]);
            let (columns, is_passed) = (floats.columns.clone(), floats.passed.is_some());
            let value = if dtype.part() == T::DTYPE && !is_passed {
                Value::Columns { dtype, shape, columns }
            } else {
                let mut bytes = room_for(columns.len() * dtype.part().size())?;
                dtype.encode(floats.passed.unwrap_or(&row[columns]), &mut bytes);
                Value::Bytes { dtype, shape, bytes, is_passed }
            };
            values[floats.entry.index] = Some(value);
        }
        for Integers { entry, median, .. } in &table.integers {
            let (dtype, shape) = (entry.dtype, &self.arrays[entry.index].shape[..]);
            let mut bytes = room_for(median.bytes.len())?;
            bytes.extend(&median.bytes);
            values[entry.index] = Some(Value::Bytes { dtype, shape, bytes, is_passed: false });
        }
        let examples: Vec<usize> =
            if self.has_like { vec![self.n] } else { table.kept().collect() };
        Ok(self.assemble(&self.tree, &examples, &mut values))
    }

    fn assemble<'a>(
        &'a self,
        tree: &'a Tree<N>,
        examples: &[usize],
        values: &mut [Option<Value<'a, N>>],
    ) -> Output<'a, N> {
        let at = |places: &'a Places<N>| {
            examples.iter().filter_map(|&client| places[client].as_ref()).collect()
        };
        let (examples, value) = match tree {
            Tree::Container(places, items) => {
                let items = items.iter().map(|(_, item)| self.assemble(item, examples, values));
                (at(places), Some(Value::Container(items.collect())))
            }
            &Tree::Array(index) => {
                let node = |&client: &usize| Some(&self.arrays[index].places[client].as_ref()?.0);
                (examples.iter().filter_map(node).collect(), values[index].take())
            }
            Tree::Other(places, winner) => (at(places), places[*winner].as_ref().map(Value::Other)),
        };
        Output { examples, value: value.expect("the table is of this structure") }
    }
}
